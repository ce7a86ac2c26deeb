"""The Explainer: predictions go in, explanations come out."""

import logging
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from kelpie_sem.errors import KelpieError, check_at_least
from kelpie_sem.explain.assembly import assemble
from kelpie_sem.explain.candidates.conversions import draw_conversions
from kelpie_sem.explain.case import Case, Found, Search
from kelpie_sem.explain.driver import run_searches
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.explain.options import Options
from kelpie_sem.explain.searches import Searches
from kelpie_sem.kg.graph import KnowledgeGraph, Triple, is_reciprocal
from kelpie_sem.kg.index import Row, as_array, rows_of
from kelpie_sem.models.scoring.ranking import rank_rows, top_answers
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.predict.suggestions import suggest
from kelpie_sem.progress import progress
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.semantics.reasoner import Reasoner
from kelpie_sem.wording import count

_SEARCHES_AT_ONCE = 128
_log = logging.getLogger(__name__)


class Explainer:
    """Explains the predictions of one model on one graph. The keywords are the fields of `Options`.

    A term is a full IRI, a prefixed name, a local name or a label. `side` says which end was predicted.
    """

    def __init__(
        self, kg: KnowledgeGraph, model: TrainedModel, *, reasoner: Reasoner | None = None, **options: Any
    ) -> None:
        self.options = chosen = Options(**options)
        model.check_graph(kg)
        chosen.check_model(model.settings.model, model.network.dot_product)
        self.kg, self.model, self.reasoner = kg, model, reasoner or Reasoner(kg)
        self.engine = RelevanceEngine(
            kg,
            model.network,
            steps=chosen.post_steps,
            exact=chosen.exact,
            filter=chosen.filter,
            mute_echoes=chosen.method == "adaptive",
            seed=chosen.seed,
        )
        self._foil = None if chosen.rather_than is None else kg.entity(chosen.rather_than)
        self._searches = Searches(self.reasoner, model.network, chosen)

    def with_options(self, **options: Any) -> "Explainer":
        """Return an explainer that differs in these options, such as `exclude_relations`, to ask again."""
        return Explainer(self.kg, self.model, reasoner=self.reasoner, **vars(self.options) | options)

    def explain(self, triple: Sequence[str], side: str = "object") -> Explanation:
        return self.explain_rows([self.kg.row(triple, side)])[0]

    def explain_all(self, triples: Iterable[Sequence[str]], side: str = "object") -> list[Explanation]:
        """Explain many triples, much faster than one by one. One with an unknown term gets a note and no rank."""
        given, mode, method = self.kg.rows(triples, side), self.options.goal, self.options.method
        explained = iter(self.explain_rows([each for each in given if isinstance(each, Row)]))
        return [
            next(explained)
            if isinstance(each, Row)
            else Explanation(each.triple, mode, side=side, method=method, notes=(each.reason,))
            for each in given
        ]

    def explain_query(self, entity: str, relation: str, side: str = "object") -> Explanation:
        """Explain the best new answer to (entity, relation, ?), or to (?, relation, entity) for the subject."""
        asker, role = self.kg.query(entity, relation, side)
        answers = [answer for answer, _, _ in top_answers(self.model.network, asker, role, self.kg.known, 2)]
        if not (others := [answer for answer in answers if answer != asker]):
            raise KelpieError(f"Every entity is a known answer to this query about {entity} already.")
        if answers[0] == asker:
            _log.info("The model's first answer is %s itself, which is left out of the ranking.", entity)
        return self.explain_rows([Row(asker, role, others[0])], [frozenset({asker} & {answers[0]})])[0]

    def explain_top(self, number: int = 5, side: str = "object") -> list[Explanation]:
        """Explain the new predictions with the widest margins, spread over relations and subjects.

        In the mode "improve" they are runners-up. Entailed answers count as known here.
        """
        check_at_least(1, number=number)
        place = 2 if self.options.goal == "improve" else 1
        found = suggest(self.reasoner, self.model.network, number, is_reciprocal(side), place, self.options.seed)
        if len(found) < number:
            _log.warning(
                "The model makes only %s of a kind that the graph leaves open.", count(len(found), "new prediction")
            )
        return self.explain_rows([each.row for each in found], [each.also_known for each in found])

    def sample(self, number: int, side: str = "object") -> list[Triple]:
        """Draw test facts that suit the mode: ranked first, or not first for "improve"."""
        check_at_least(1, sample=number)
        kg, wants_first = self.kg, self.options.goal != "improve"
        if not len(kg.test):
            raise KelpieError("A sample is drawn from test facts, and there are none. Give them with --test FILE.")
        facts = np.random.default_rng(self.options.seed).permutation(kg.test)
        drawn: list[Triple] = []
        for start in range(0, len(facts), 256):
            some = facts[start : start + 256]
            rows = np.split(rows_of(some), 2)[is_reciprocal(side)]
            drawn += map(kg.triple, some[(rank_rows(self.model.network, rows, kg.known)[0] == 1) == wants_first])
            if len(drawn) >= number:
                return drawn[:number]
        _log.warning("Only %s of the test facts are %sranked first.", len(drawn), "" if wants_first else "not ")
        return drawn

    def explain_rows(self, rows: list[Row], also_known: Sequence[frozenset[int]] = ()) -> list[Explanation]:
        """Explain predictions that are given by ids, each with further answers to leave out of its ranking."""
        hidden = list(also_known) or [frozenset()] * len(rows)
        ranks, scores = rank_rows(self.model.network, as_array(rows), self.kg.known, hidden)
        explanations = []
        with progress("Explaining", len(rows)) as advance:
            for start in range(0, len(rows), _SEARCHES_AT_ONCE):
                batch = range(start, min(start + _SEARCHES_AT_ONCE, len(rows)))
                cases = [self._case(rows[i], int(ranks[i]), hidden[i]) for i in batch]
                results = run_searches(self.engine, cases, list(map(self._search, cases)), advance)
                for i, case, found in zip(batch, cases, results, strict=True):
                    explanations.append(
                        assemble(self.reasoner, self.options, case, found, int(ranks[i]), float(scores[i]))
                    )
        return explanations

    def _case(self, row: Row, rank: int, also_known: frozenset[int]) -> Case:
        options = self.options
        # Each prediction has a random stream of its own, so its explanation does not depend on its company.
        random = np.random.default_rng([options.seed, *row])
        if self._foil == row.answer:
            raise KelpieError(f"--rather-than needs another answer than the predicted one, {options.rather_than}.")
        case = Case(
            row,
            options.goal,
            random,
            also_known,
            self._foil,
            adaptive=options.method == "adaptive",
            is_faithful=self.model.is_faithful,
            scale=self.model.settings.post_scale,
        )
        if not case.is_faithful:
            case.notes.append(
                f"Post-training does not reproduce this model (its fidelity is {self.model.fidelity:.2f}), so no "
                "explanation of it is accepted."
            )
        if row.fact in self.kg.stated:
            case.notes.append("This triple is already stated in the graph: the model was trained on it.")
        if self._foil is not None:
            rank = int(rank_rows(self.model.network, as_array([row]), self.kg.known, foils=[self._foil])[0][0])
            if (rank == 1) != case.lowers:
                case.notes.append(
                    f"The model {'prefers' if case.lowers else 'does not prefer'} {options.rather_than} to this answer."
                )
        elif rank > 1 and case.mode != "improve":
            case.notes.append(
                f"The model does not rank this answer first: it is number {rank:,}. To learn what would make it "
                "first, use --method imagine."
            )
        elif rank == 1 and case.mode == "improve":
            case.notes.append("The model ranks this answer first already, so there is nothing to improve.")
        if options.uses_classes and not self.reasoner.types:
            case.notes.append("The graph has no classes to use, so all entities count as one kind.")
        return case

    def _search(self, case: Case) -> Search:
        if case.mode == "sufficient":
            wanted = self.options.conversions
            case.conversions = draw_conversions(self.kg, self.model.network, case.row, wanted, case.random)
            if not case.conversions:
                case.notes.append(
                    "There is no conversion entity: every other entity has this answer, or cannot take it."
                )
                return Found()
        return (yield from self._searches.start(case))
