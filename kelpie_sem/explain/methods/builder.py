"""Kelpie's builder (Rossi et al., 2022): try every item, then ever larger combinations of the best."""

import itertools
import math
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import dataclass, field
from statistics import fmean

import numpy as np

from kelpie_sem.explain.methods.base import Found, Search
from kelpie_sem.explain.trials import Trial
from kelpie_sem.relevance.confidence import IN_REACH
from kelpie_sem.relevance.edits import Edit

WINDOW = 10  # the recent relevances that decide whether to leave a size

_ALL_AT_ONCE = 4  # so few items have so few combinations that one call of the engine for all is the cheapest
# Combinations sent to the engine together: with the unedited mimic, a width that suits vector instructions.
# Those that are never visited do not count as calls.
_AHEAD = 15
_ALWAYS_SEARCHED = 8  # items
_MOST_COMBINED = 40  # items; it binds only without a Pre-Filter, where a hub has billions of combinations

Combination = tuple[int, ...]  # positions among the items


@dataclass
class Builder:
    """One search over the combinations of items, each item being a fact or the facts under a quotient triple."""

    items: Sequence[Edit]
    threshold: float = math.inf
    chance: Callable[[], float] = lambda: 1.0  # draws a number from 0 to 1
    largest: int = 4  # items in a combination
    max_facts: int | None = None
    is_allowed: Callable[[Edit], bool] = lambda _edit: True
    most_visits: int | None = None  # at each size
    may_give_up: bool = False  # if even the best items together do little

    _tried: dict[Combination, Trial] = field(default_factory=dict, init=False)
    _visited: list[Trial] = field(default_factory=list, init=False)

    def search(self) -> Search:
        """End at the first candidate whose relevance passes the threshold, or else with the most relevant one."""
        positions = range(len(self.items))
        first_sizes = range(1, self.largest + 1) if len(self.items) <= _ALL_AT_ONCE else [1]
        yield from self._try([each for size in first_sizes for each in itertools.combinations(positions, size)])
        self._visited += [self._tried[(position,)] for position in positions]
        singles = np.array([trial.relevance for trial in self._visited])

        has_passed = bool(singles.max() > self.threshold)
        is_hopeless = not has_passed and self.may_give_up and (yield from self._is_hopeless(singles))
        for size in range(2, min(self.largest, len(self.items)) + 1):
            if has_passed or is_hopeless:
                break
            has_passed = yield from self._visit(self._combinations(singles, size))
        return Found(sorted(self._visited, key=lambda trial: (-trial.relevance, len(trial.facts))))

    def _is_hopeless(self, singles: np.ndarray) -> Generator[list[Edit], list[Trial], bool]:
        if len(self.items) <= _ALWAYS_SEARCHED:
            return False
        best = tuple(sorted(np.argsort(-singles, kind="stable")[: self.largest].tolist()))
        yield from self._try([best])
        return self._tried[best].confidence < IN_REACH

    def _combinations(self, singles: np.ndarray, size: int) -> Iterator[Combination]:
        """Yield the allowed combinations of a size, by the sum of their items' own relevances, highest first."""
        best_items = sorted(np.argsort(-singles, kind="stable")[:_MOST_COMBINED].tolist())
        table = np.array(list(itertools.combinations(best_items, size)))  # (combinations, size)
        if self.max_facts:
            fact_counts = np.array([len(item.facts) for item in self.items])
            table = table[fact_counts[table].sum(1) <= self.max_facts]
        ordered = (tuple(each.tolist()) for each in table[np.argsort(-singles[table].sum(1), kind="stable")])
        return itertools.islice((each for each in ordered if self.is_allowed(self._edit(each))), self.most_visits)

    def _visit(self, queue: Iterator[Combination]) -> Generator[list[Edit], list[Trial], bool]:
        """Visit combinations until one passes the threshold, or chance says to leave. Tell which it was."""
        relevances: list[float] = []
        while upcoming := list(itertools.islice(queue, max(_AHEAD, len(relevances) // 2))):
            yield from self._try(upcoming)
            for combination in upcoming:
                trial = self._tried[combination]
                self._visited.append(trial)
                relevances.append(trial.relevance)
                if trial.relevance > self.threshold:
                    return True
                if self.chance() < leaving_probability(relevances):
                    return False
        return False

    def _try(self, combinations: list[Combination]) -> Generator[list[Edit], list[Trial]]:
        if new := [each for each in combinations if each not in self._tried]:
            trials = yield [self._edit(each) for each in new]
            self._tried.update(zip(new, trials, strict=True))

    def _edit(self, combination: Combination) -> Edit:
        return Edit.joining([self.items[position] for position in combination])


def leaving_probability(relevances: Sequence[float]) -> float:
    """Return the chance of leaving a size after these visits: high when the recent ones fall far short."""
    if len(relevances) <= WINDOW:
        return 0.0
    top = max(relevances)
    if top <= 0:
        return 1.0
    return 0.0 if relevances[-1] >= top else 1 - fmean(relevances[-WINDOW:]) / top
