"""Running many searches in step, so that each call of the engine serves them all."""

from collections.abc import Sequence

from kelpie_sem.explain.case import Case, Found, Search, Trial
from kelpie_sem.progress import Advance
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.engine import RelevanceEngine


def try_edits(engine: RelevanceEngine, cases: Sequence[Case], edits: Sequence[list[Edit]]) -> list[list[Trial]]:
    """Return the trials of each case's edits, from one call of the engine."""
    requests = [case.requests(own) for case, own in zip(cases, edits, strict=True)]
    effects = iter(engine.effects([request for own in requests for request in own]))
    return [
        list(map(case.trial, own, zip(*[next(effects) for _ in asked], strict=True)))
        for case, own, asked in zip(cases, edits, requests, strict=True)
    ]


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
        tried = try_edits(engine, [cases[i] for i in wanted], list(wanted.values()))
        answered = dict(zip(wanted, tried, strict=True))
    return [results[i] for i in range(len(cases))]
