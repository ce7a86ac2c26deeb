"""The Explainer: predictions go in, explanations come out."""

import logging
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from kelpie_sem.errors import KelpieError, check_range
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.explain.inquiry import Inquiry
from kelpie_sem.explain.options import Options
from kelpie_sem.explain.trials import Judge
from kelpie_sem.explain.what_if import WhatIf, edit_of, what_if
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Row
from kelpie_sem.kg.roles import Side
from kelpie_sem.kg.terms import Triple
from kelpie_sem.models.trained import TrainedModel, check_model
from kelpie_sem.predict.new_links import MOST_LINKS, LinkFinder
from kelpie_sem.predict.pending import Pending, Unanswerable, asked_about
from kelpie_sem.predict.sampling import sample_test_facts
from kelpie_sem.predict.scope import Rejected, Scope, best_answers
from kelpie_sem.predict.showcase import Suggestion, suggestions
from kelpie_sem.printing import Tabular
from kelpie_sem.relevance.confidence import EVEN
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.relevance.estimator import Estimator
from kelpie_sem.relevance.question import Mode
from kelpie_sem.semantics.reasoner import Reasoner, reasoner_for

_log = logging.getLogger(__name__)


class Explainer:
    """Explains the predictions of one model on one graph. The further keywords are those of `Options`.

    `estimator` says what edits would do; by default it is post-training. A term is a full IRI, a prefixed name,
    a local name or a label. `side` says which end was predicted. Threads may share an explainer.

    Each `select_` method chooses the predictions of its `explain_` twin, for `stream` to explain. Both take the same
    keywords to narrow the choice.
    """

    def __init__(
        self,
        kg: KnowledgeGraph,
        model: TrainedModel,
        *,
        reasoner: Reasoner | str | None = None,
        estimator: Estimator | None = None,
        **keywords: Any,
    ) -> None:
        self.options = Options(**keywords)
        check_model(model, kg)
        self.kg = kg
        self.model = model
        self.reasoner = reasoner_for(kg, reasoner)
        self._given_estimator = estimator
        self._inquiry = Inquiry(self.reasoner, model, self.options, estimator)
        self.method = self._inquiry.method

    @property
    def engine(self) -> RelevanceEngine:
        return self._inquiry.engine

    @property
    def judge(self) -> Judge:
        return self._inquiry.judge

    def with_options(self, **keywords: Any) -> Explainer:
        """Return an explainer that differs in these options, such as `exclude_relations`, to ask again."""
        options = vars(self.options.updated(**keywords))
        return Explainer(self.kg, self.model, reasoner=self.reasoner, estimator=self._given_estimator, **options)

    def explain(self, triple: Sequence[str], side: str = Side.OBJECT) -> Explanation:
        return self.explain_rows([self.kg.row(triple, side)])[0]

    def explain_all(self, triples: Iterable[Sequence[str]], side: str = Side.OBJECT) -> Tabular[Explanation]:
        """Explain many triples, much faster than one by one. One with an unknown term gets a note and no rank."""
        return Tabular(self.select_all(triples, side).whole())

    def explain_query(
        self, entity: str, relation: str, side: str = Side.OBJECT, *, among: str | None = None
    ) -> Explanation:
        """Explain the best new answer to (entity, relation, ?), or to (?, relation, entity) for the subject."""
        return self.explain_answers(entity, relation, 1, side, among=among)[0]

    def explain_answers(
        self, entity: str, relation: str, number: int, side: str = Side.OBJECT, **narrowing: Any
    ) -> Tabular[Explanation]:
        """Explain the best few new answers to a query, out of all entities or those of the class `among`."""
        return Tabular(self.select_answers(entity, relation, number, side, **narrowing).whole())

    def explain_top(self, number: int = 5, side: str = Side.OBJECT, **narrowing: Any) -> Tabular[Explanation]:
        """Explain the best of `Predictor.new_links`, spread over relations. By default, none that is likely false.

        In the mode "improve" they are links that the model does not rank first, however likely.
        """
        return Tabular(self.select_top(number, side, **narrowing).whole())

    def explain_rows(self, rows: Sequence[Row], also_known: Sequence[frozenset[int]] = ()) -> Tabular[Explanation]:
        """Explain predictions that are given by ids, each with further answers to leave out of its ranking."""
        asked = map(Suggestion, rows, also_known, strict=True) if also_known else map(Suggestion, rows)
        return Tabular(self._pending(list(asked)).whole())

    def select_all(self, triples: Iterable[Sequence[str]], side: str = Side.OBJECT) -> Pending[Explanation]:
        return self._pending(asked_about(self.kg, triples, side, Suggestion))

    def select_answers(
        self,
        entity: str,
        relation: str,
        number: int,
        side: str = Side.OBJECT,
        *,
        among: str | None = None,
        rejected: Rejected = (),
    ) -> Pending[Explanation]:
        check_range(1, number=number)
        asker, role = self.kg.query(entity, relation, side)
        scope = Scope.of(self.reasoner, among=among, rejected=rejected)
        rows = best_answers(self.reasoner, self._inquiry.evidence, asker, role, scope, number + 1)
        also_known = frozenset(row.answer for row in rows[:number] if row.answer == asker)
        if also_known:
            _log.info("One of the model's best answers is %s itself, which is left out of the ranking.", entity)
        if not (rows := [row for row in rows if row.answer != asker][:number]):
            raise KelpieError(f"Every entity is a known answer to this query about {entity} already.")
        return self._pending([Suggestion(row, also_known) for row in rows])

    def select_top(
        self,
        number: int = 5,
        side: str = Side.OBJECT,
        *,
        relation: str | None = None,
        about: str | None = None,
        among: str | None = None,
        min_probability: float | None = None,
        rejected: Rejected = (),
    ) -> Pending[Explanation]:
        check_range(1, MOST_LINKS, number=number)
        finder = LinkFinder(self.reasoner, self.model, self._inquiry.evidence)
        finder.check_can_filter(min_probability)
        scope = Scope.of(self.reasoner, relation, about, among, rejected, side)
        first = self.options.chosen_mode is not Mode.IMPROVE
        least = min_probability if min_probability is not None else EVEN if first else 0
        suitable = tuple(each for each in range(len(self.kg.relations)) if self.method.suits(self.reasoner, each))
        links = finder.find(replace(scope, preferred=suitable), number).open
        return self._pending(suggestions(self.reasoner, self.model.network, links, scope, number, least, first))

    def what_if(
        self,
        triple: Sequence[str],
        without: Iterable[Sequence[str]] = (),
        given: Iterable[Sequence[str]] = (),
        side: str = Side.OBJECT,
    ) -> WhatIf:
        """Estimate where the answer would stand `without` some stated facts, and `given` some new ones."""
        row = self.kg.row(triple, side)
        return what_if(self.engine, self.judge, row, edit_of(self.kg, row, without, given), self.model.is_faithful)

    def sample(self, number: int, side: str = Side.OBJECT, *, relation: str | None = None) -> list[Triple]:
        """Draw test facts that suit the mode: ranked first, or not first for "improve"."""
        first = self.options.chosen_mode is not Mode.IMPROVE
        network, seed = self.model.network, self.options.seed
        return sample_test_facts(self.kg, network, number, side, first=first, seed=seed, relation=relation)

    def _pending(self, asked: Sequence[Suggestion | Unanswerable]) -> Pending[Explanation]:
        if any(isinstance(each, Suggestion) and each.row.answer == self._inquiry.foil for each in asked):
            raise KelpieError(f"--rather-than needs another answer than the predicted one, {self.options.rather_than}.")
        return Pending(asked, self._inquiry)
