"""A study's measures, read from its records alone, each tested against the first method's."""

import itertools
import math
from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from kelpie_sem.evaluation.significance import paired_p
from kelpie_sem.records.store import RecordStore
from kelpie_sem.report.conclusions import HEADLINES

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
    p: float | None = None  # against the first method
    p_by_control: float | None = None  # of a protocol's headline: against its random control,
    p_by_method: dict[str, float | None] = field(default_factory=dict)  # and against each other method

    @property
    def is_headline(self) -> bool:
        return self.metric == HEADLINES[self.protocol] and self.filter != "edited"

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
    _test_headlines([(result, own) for _, result, own in found if result.is_headline])
    return [result for _, result, _ in found]


def _test_headlines(headlines: Sequence[tuple[Result, Mapping[Hashable, float]]]) -> None:
    for (result, own), (other, theirs) in itertools.permutations(headlines, 2):
        are_comparable = all(
            getattr(result, name) == getattr(other, name) for name in ("graph", "model", "mode", "protocol")
        )
        if not are_comparable or result.condition != "explanation":
            continue
        if other.condition == "explanation":
            result.p_by_method[other.method] = paired_p(own, theirs)
        elif (other.method, other.condition) == (result.method, "random"):
            result.p_by_control = paired_p(own, theirs)
