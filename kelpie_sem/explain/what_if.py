"""What an edit of the user's own choosing would do to a prediction."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from kelpie_sem.errors import KelpieError
from kelpie_sem.explain.explanation import Outcome
from kelpie_sem.explain.outcomes import outcome_of, reconciled
from kelpie_sem.explain.trials import Judge, Trial
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Row
from kelpie_sem.relevance.edits import NO_EDIT, Edit
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.relevance.question import Mode, Question


@dataclass(frozen=True)
class Forecast:
    """Where the answer is expected to stand after real retraining."""

    outcome: Outcome
    chance_of_first: float | None


@dataclass(frozen=True)
class WhatIf:
    """Retraining alone may move an answer, so the edit's effect is the difference between the two forecasts.

    There are none without an edit, or if one of its facts is about neither end.
    """

    in_model: Outcome
    unedited: Forecast | None = None
    edited: Forecast | None = None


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
    in_model = outcome_of(engine.kg, real)
    if edit == NO_EDIT or not all(engine.estimator.sees(row, fact) for fact in edit.facts):
        return WhatIf(in_model)
    mode = Mode.NECESSARY if real.rank == 1 else Mode.IMPROVE

    def forecast(trial: Trial) -> Forecast:
        outcome = outcome_of(engine.kg, trial.effects[0].after)
        if not is_faithful:
            return Forecast(outcome, None)
        chance = 1 - trial.confidence if mode.lowers else trial.confidence
        return Forecast(reconciled(outcome, trial.confidence, mode.lowers), chance)

    (trials,) = judge.trials([Question(row, mode)], [[NO_EDIT, edit]])
    return WhatIf(in_model, *map(forecast, trials))
