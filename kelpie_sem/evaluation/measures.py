"""What a protocol yields."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

import numpy as np

from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.printing import Printable

_RESAMPLES = 2000


class Condition(StrEnum):
    """What was done before a value was measured."""

    EXPLANATION = "explanation"
    NO_EDIT = "no_edit"  # a control
    RANDOM = "random"  # a control: as many facts, drawn at random
    NET = "net"  # the explanation less no edit


@dataclass(frozen=True)
class Measure:
    """The value of a metric, with a 95% bootstrap interval over the predictions if it is a mean of `items`.

    A value that is undefined is None, and so is the item of an explanation that does not count.
    """

    metric: str
    value: float | None
    interval: tuple[float, float] | None = None
    condition: Condition = Condition.EXPLANATION
    filter: str | None = None
    items: tuple[float | None, ...] = field(default=(), repr=False)


def mean_of(
    metric: str, items: Sequence[float | None] | np.ndarray, weights: np.ndarray | None = None, **labels: Any
) -> Measure:
    values = np.array(items, dtype=float)
    counted = ~np.isnan(values)
    if not counted.any():
        return Measure(metric, None, **labels)
    kept = values[counted]
    sizes = np.ones(len(kept)) if weights is None else weights[counted]
    random = np.random.default_rng(0)
    draws = (random.integers(len(kept), size=len(kept)) for _ in range(_RESAMPLES))
    low, high = np.percentile([kept[draw] @ sizes[draw] / sizes[draw].sum() for draw in draws], [2.5, 97.5]).tolist()
    each = tuple(None if np.isnan(value) else value for value in values.tolist())
    return Measure(metric, float(np.average(kept, weights=sizes)), (low, high), items=each, **labels)


@dataclass(frozen=True)
class Evaluation(Printable):
    """The measures of each protocol that was run on some explanations, and the settings of the run."""

    explanations: Sequence[Explanation] = field(repr=False)
    measures: dict[str, list[Measure]]
    settings: dict[str, Any]
    exchanges: Sequence[Exchange] = field(default=(), repr=False)
    seconds: dict[str, float] = field(default_factory=dict, compare=False)  # for each protocol
    graph: str = field(default="", compare=False)  # its name

    def measure(self, protocol: str, metric: str, condition: str = "explanation", filter: str = "fixed") -> Measure:
        for measure in self.measures[protocol]:
            if (measure.metric, measure.condition) == (metric, condition) and measure.filter in {None, filter}:
                return measure
        raise KeyError((protocol, metric, condition))


@dataclass(frozen=True)
class Exchange:
    """One question to LP-DIXIT's verifier. `reply` is None if the call failed; `correct` is model-labelled."""

    explanation: int  # its position
    informed: bool  # whether the prompt holds the explanation
    prompt: str
    reply: str | None
    correct: bool | None
    probability: float | None = None
