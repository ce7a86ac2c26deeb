"""A study's measures, read from its records alone, each tested against the first method's."""

import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kelpie_sem.records.store import RecordStore

_FLIPS = 10_000
_MEASURES = """
SELECT ?row ?measure ?mode ?protocol ?metric ?condition ?filter ?value ?low ?high ?seconds WHERE {
  ?evaluation kse:row ?row ; kse:mode ?mode ; kse:protocol/kse:name ?protocol ; kse:seconds ?seconds ;
    kse:hasMeasure ?measure .
  ?measure kse:metric/kse:name ?metric ; kse:condition ?condition .
  OPTIONAL { ?measure kse:filter ?filter }
  OPTIONAL { ?measure kse:value ?value }
  OPTIONAL { ?measure kse:lowerBound ?low ; kse:upperBound ?high }
}"""
_ITEMS = """
SELECT ?measure ?prediction ?value WHERE {
  ?measure kse:hasItem [ kse:itemValue ?value ; kse:ofExplanation/kse:explains/kse:statement ?prediction ]
}"""


@dataclass
class Result:
    """One measure of one row."""

    graph: str
    model: str
    method: str
    mode: str
    protocol: str
    metric: str
    condition: str
    filter: str | None
    value: float | None
    low: float | None
    high: float | None
    seconds: float  # for one explanation
    p: float | None = None

    @property
    def key(self) -> tuple[str, str, str]:
        """What tells the measures of one protocol apart."""
        return self.metric, self.condition, self.filter or ""


def results_of(records: Path, rows: Sequence[str]) -> list[Result]:
    """Return every measure in the order of the rows, each with its p-value."""
    store = RecordStore(records, time_limit=math.inf)
    items: dict[str, dict[Hashable, float]] = defaultdict(dict)
    for measure, prediction, value in sorted(store.query(_ITEMS).rows):
        items[measure][prediction] = value
    found = []
    for each in store.query(_MEASURES).dicts():
        row, measure = each.pop("row"), each.pop("measure")
        graph, model, method = row.split("/")
        found.append((rows.index(row), Result(graph, model, method, **each), items[measure]))
    found.sort(key=lambda each: (each[0], each[1].protocol, each[1].key))

    of_first_method: dict[Hashable, Mapping[Hashable, float]] = {}
    for _, result, own in found:
        comparable = (result.graph, result.model, result.mode, result.protocol, result.key)
        if comparable in of_first_method:
            result.p = paired_p(own, of_first_method[comparable])
        else:
            of_first_method[comparable] = own
    return [result for _, result, _ in found]


def paired_p(first: Mapping[Hashable, float], second: Mapping[Hashable, float]) -> float | None:
    """Return the two-sided p-value that the values of the same predictions differ by chance alone."""
    from scipy.stats import monte_carlo_test

    differences = np.array([value - second[prediction] for prediction, value in first.items() if prediction in second])
    if not len(differences):
        return None
    random = np.random.default_rng(0)

    def with_flipped_signs(size: tuple[int, ...]) -> np.ndarray:
        return np.where(random.integers(2, size=size, dtype=np.int8), differences, -differences)

    def distance_from_zero(values: np.ndarray, axis: int) -> np.ndarray:
        return np.abs(values.sum(axis)).round(9)  # rounding must not break a tie

    test = monte_carlo_test(
        differences, with_flipped_signs, distance_from_zero, n_resamples=_FLIPS, alternative="greater"
    )
    return float(test.pvalue)
