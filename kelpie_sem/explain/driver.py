"""Running many searches in step, so that each call of the engine serves them all."""

from collections.abc import Sequence

from ..progress import Advance
from ..relevance.edits import Edit
from ..relevance.engine import RelevanceEngine
from .case import Case, Found, Search, Trial


def run_searches(
    engine: RelevanceEngine, cases: Sequence[Case], searches: Sequence[Search], advance: Advance
) -> list[Found]:
    results: dict[int, Found] = {}
    answered: dict[int, list[Trial] | None] = dict.fromkeys(range(len(cases)))
    while answered:
        wanted: dict[int, list[Edit]] = {}
        for i, trials in answered.items():
            try:
                wanted[i] = next(searches[i]) if trials is None else searches[i].send(trials)
            except StopIteration as stop:
                results[i] = stop.value
                advance(1)
        requests = {i: cases[i].requests(edits) for i, edits in wanted.items()}
        effects = iter(engine.effects([request for own in requests.values() for request in own]))
        answered = {}
        for i, own in requests.items():
            by_edit = zip(*(next(effects) for _ in own), strict=True)
            answered[i] = [cases[i].trial(edit, each) for edit, each in zip(wanted[i], by_edit, strict=True)]
    return [results[i] for i in range(len(cases))]
