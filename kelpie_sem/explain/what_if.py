"""What an edit of the user's own choosing would do to a prediction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kelpie_sem.errors import KelpieError
from kelpie_sem.explain.explanation import Outcome
from kelpie_sem.explain.outcomes import outcome_of, reconciled
from kelpie_sem.explain.trials import Judge
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Row
from kelpie_sem.relevance.edits import NO_EDIT, Edit
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.relevance.question import Mode, Question


@dataclass(frozen=True)
class WhatIf:
    """`before` is the model's own ranking, and `after` an estimate, which is None if a fact is about neither end."""

    before: Outcome
    after: Outcome | None
    chance_of_first: float | None = None  # after real retraining with the edit


def edit_of(kg: KnowledgeGraph, row: Row, without: Iterable[Sequence[str]], given: Iterable[Sequence[str]]) -> Edit:
    removed, added = (tuple(sorted(set(map(kg.fact, triples)))) for triples in (without, given))
    for fact in removed:
        if fact not in kg.stated:
            raise KelpieError(f"{kg.triple(fact).written} cannot be left out: it is not a training fact.")
    for fact in added:
        if fact in kg.stated or fact == row.fact:
            why = "it is the prediction itself" if fact == row.fact else "the graph states it"
            raise KelpieError(f"{kg.triple(fact).written} cannot be supposed: {why}.")
    return Edit(removed, added)


def what_if(engine: RelevanceEngine, judge: Judge, row: Row, edit: Edit, is_faithful: bool) -> WhatIf:
    (real,) = engine.standings([Question(row)])
    before = outcome_of(engine.kg, real)
    if edit == NO_EDIT:
        return WhatIf(before, before)
    mode = Mode.NECESSARY if real.rank == 1 else Mode.IMPROVE
    ((trial,),) = judge.trials([Question(row, mode)], [[edit]])
    if not trial.is_estimated:
        return WhatIf(before, None)
    confidence = trial.confidence if is_faithful else None
    after = reconciled(outcome_of(engine.kg, trial.effects[0].after), confidence, mode.lowers)
    return WhatIf(before, after, confidence if confidence is None or not mode.lowers else 1 - confidence)
