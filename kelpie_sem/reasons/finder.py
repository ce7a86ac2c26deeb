"""Finding the reasons for many predictions together."""

import itertools
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.kg.roles import other_end, touches
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.reasons.description import reason_of_rule, reasons_of
from kelpie_sem.reasons.reason import Enough, Reason, Sufficiency
from kelpie_sem.reasons.search import Chosen, Kept, ReasonSearch, Step, best_steps
from kelpie_sem.relevance.driver import run_in_step
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.relevance.popularity import AverageAskers
from kelpie_sem.relevance.question import Question
from kelpie_sem.relevance.standings import Effect
from kelpie_sem.relevance.sufficiency import KeptFeatures, log_odds_of_keeping_place, place_to_keep
from kelpie_sem.rules.miner import Miner
from kelpie_sem.rules.restrictions import Restrictions
from kelpie_sem.rules.rule import Walk
from kelpie_sem.semantics.reasoner import Reasoner

MOST_REASONS = 12

_LONGEST_PROOF = 3  # facts, to be cited as a reason
_MOST = 0.5  # a share
_POPULAR_PLACES = 20  # an answer further down is not given to anyone, so it is not popular


class Reasons(NamedTuple):
    because: tuple[Reason, ...]
    enough: Enough


class ReasonFinder:
    """Gives each prediction at most `most` reasons, and says whether they are enough."""

    def __init__(
        self, reasoner: Reasoner, model: TrainedModel, engine: RelevanceEngine, miner: Miner, most: int
    ) -> None:
        self._reasoner = reasoner
        self._kg = reasoner.kg
        self._model = model
        self._engine = engine
        self._miner = miner
        self._most = most
        self._average_askers = AverageAskers(reasoner.kg, model.network)

    def find(self, asked: Sequence[Question], restrictions: Sequence[Restrictions]) -> list[Reasons]:
        """Whatever the questions' mode, filter and foil, the reasons are for the answer's place among all others."""
        if not self._model.is_faithful:
            return [self._unchecked(each.row, own) for each, own in zip(asked, restrictions, strict=True)]
        questions = [Question(each.row, also_known=each.also_known) for each in asked]
        standings = self._engine.standings(questions)
        averages = self._average_askers.standings(questions)
        searches = [
            ReasonSearch(self._miner, question.row, standing.rank, average, self._most, self._proof(question.row, own))
            for question, standing, average, own in zip(questions, standings, averages, restrictions, strict=True)
        ]
        runs = [
            search.run(self._miner.proposals(search.row, own))
            for search, own in zip(searches, restrictions, strict=True)
        ]
        return list(map(self._described, searches, run_in_step(questions, runs, self._keep_only), strict=True))

    def _unchecked(self, row: Row, restrictions: Restrictions) -> Reasons:
        """Mimics say nothing of this model, so the graph's rules alone choose."""
        steps = best_steps(self._miner.proposals(row, restrictions))
        proposals = map(self._miner.recounted, {step.proposal.rule: step.proposal for step in steps}.values())
        telling = list(itertools.islice((each for each in proposals if each.counts.is_telling), self._most))
        because = tuple(replace(reason_of_rule(self._reasoner, row, each), weight=1 / len(telling)) for each in telling)
        facts = tuple(dict.fromkeys(reason.facts[0] for reason in because))
        return Reasons(because, Enough(facts, Sufficiency.BEST_EFFORT if because else Sufficiency.NONE))

    def _keep_only(self, questions: list[Question], wanted: list[list[tuple[Fact, ...]]]) -> list[list[Kept]]:
        edits = [
            [Edit.keeping_only(question.row.entity, facts) for facts in own]
            for question, own in zip(questions, wanted, strict=True)
        ]
        effects = self._engine.effects(questions, edits, unedited=False)
        return [
            list(map(self._kept, itertools.repeat(question.row), own, their_effects))
            for question, own, their_effects in zip(questions, wanted, effects, strict=True)
        ]

    def _kept(self, row: Row, facts: tuple[Fact, ...], effect: Effect) -> Kept:
        features = KeptFeatures.of(self._model.network, self._kg.stated, row, facts, effect)
        return Kept(
            effect.after, log_odds_of_keeping_place(self._model.network, features, is_first=effect.real.rank == 1)
        )

    def _proof(self, row: Row, restrictions: Restrictions) -> Step | None:
        """Return the ontology's proof as a step, if it is a short path of facts that may be cited."""
        entailment = self._reasoner.judge(row)
        if entailment.status != "entailed" or len(entailment.proof.facts) > _LONGEST_PROOF:
            return None
        entities, relations = self._kg.entities.ids, self._kg.relations.ids
        if not all(s in entities and p in relations and o in entities for s, p, o in entailment.proof.facts):
            return None  # it has a type, a value or a blank node, of which the model knows nothing
        walk = _walk_along([self._kg.fact(triple) for triple in entailment.proof.facts], row)
        if walk is None or not restrictions.allow(walk):
            return None
        return Step(self._miner.along(row.role, walk), walk)

    def _described(self, search: ReasonSearch, chosen: Chosen) -> Reasons:
        if chosen.together is None:
            return Reasons((), Enough(verdict=Sufficiency.POPULAR if self._is_popular(search) else Sufficiency.NONE))
        proven = search.proof.proposal.rule if search.proof else None
        because = reasons_of(self._reasoner, search.row, chosen, search.average, proven)
        verdict = Sufficiency.ACCEPTED if chosen.is_enough else Sufficiency.BEST_EFFORT
        facts = tuple(map(self._kg.triple, chosen.kept))
        return Reasons(
            tuple(because), Enough(facts, verdict, chosen.together.confidence, chosen.together.standing.rank)
        )

    def _is_popular(self, search: ReasonSearch) -> bool:
        """Tell whether a typical asker gets the answer about as high, or most askers are stated to have it."""
        place = place_to_keep(search.rank)
        is_usual = self._miner.counter.base_rate_for_peers(search.row) >= _MOST
        return place <= _POPULAR_PLACES and (search.average.rank <= place or is_usual)


def _walk_along(facts: list[Fact], row: Row) -> Walk | None:
    """Return the facts as a path from the asker to the answer, if they are one."""
    stops = [row.entity]
    pattern = []
    while fact := next((each for each in facts if touches(each, stops[-1])), None):
        facts.remove(fact)
        pattern.append(Row.of(fact, reciprocal=fact[0] != stops[-1]).role)
        stops.append(other_end(fact, stops[-1]))
    is_path = not facts and stops[-1] == row.answer and len(set(stops)) == len(stops) > 1
    return Walk(tuple(stops), tuple(pattern)) if is_path else None
