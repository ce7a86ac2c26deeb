"""Asking a model for new links, for answers to a query, and for the ranks of given triples."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kelpie_sem.errors import check_range
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.kg.roles import Side
from kelpie_sem.memory import exhaustion_as_error
from kelpie_sem.models.scoring.evidence import Evidence
from kelpie_sem.models.trained import TrainedModel, check_model
from kelpie_sem.predict.description import Describer, Link
from kelpie_sem.predict.new_links import MOST_LINKS, LinkFinder
from kelpie_sem.predict.pending import AT_ONCE, Pending, asked_about
from kelpie_sem.predict.prediction import Prediction, Predictions
from kelpie_sem.predict.scope import Rejected, Scope, best_answers, members_of
from kelpie_sem.semantics.reasoner import Reasoner, reasoner_for


class Predictor:
    """A term is a full IRI, a prefixed name, a local name or a label. `side` says which end is predicted.

    Each prediction gets at most so many `reasons`. `rejected` links, given as triples or as a file, are left out.
    Each `select_` method takes the arguments of its twin, and chooses the same links for `stream` to describe.
    """

    def __init__(self, kg: KnowledgeGraph, model: TrainedModel, *, reasoner: Reasoner | None = None) -> None:
        check_model(model, kg)
        self.kg = kg
        self.model = model
        self.reasoner = reasoner_for(kg, reasoner)
        self._evidence = Evidence(kg, model.network)
        self._finder = LinkFinder(self.reasoner, model, self._evidence)

    def new_links(self, number: int = 10, **keywords: Any) -> Predictions:
        """Return the links that the graph most probably lacks, of one relation, about one entity, or of all.

        Those that restate a fact or are entailed are only counted. With `obvious`, they are listed instead.
        """
        return _whole(self.select_new_links(number, **keywords))

    def top(self, entity: str, relation: str, number: int = 10, **keywords: Any) -> Predictions:
        """Return the best answers that are not known yet, from all entities or those of the class `among`."""
        return _whole(self.select_top(entity, relation, number, **keywords))

    def rank(self, triples: Iterable[Sequence[str]], side: str = Side.OBJECT, **keywords: Any) -> Predictions:
        """Return the filtered rank of each triple, in the order given, against all entities or those `among`."""
        return _whole(self.select_rank(triples, side, **keywords))

    @exhaustion_as_error()
    def select_new_links(
        self,
        number: int = 10,
        *,
        relation: str | None = None,
        about: str | None = None,
        among: str | None = None,
        min_probability: float | None = None,
        rejected: Rejected = (),
        obvious: bool = False,
        side: str = Side.OBJECT,
        reasons: int = 1,
    ) -> Pending[Prediction]:
        check_range(1, MOST_LINKS, top=number)
        self._finder.check_can_filter(min_probability)
        describer = self._describer(reasons)
        scope = Scope.of(self.reasoner, relation, about, among, rejected, side)
        found = self._finder.find(scope, number)

        def row_of(fact: Fact) -> Row:
            return Row.of(fact, scope.asks_for_subject(fact))

        if obvious:
            has_none = not self._finder.has_probabilities
            links = [Link(row_of(fact), is_weighed=has_none) for fact in (*found.entailed, *found.restating)]
            left_out = {}
        else:
            links = [Link(row_of(fact), True, probability) for fact, probability in found.open]
            left_out = {"restating": len(found.restating), "entailed": len(found.entailed)}
        return Pending(_at_least(min_probability, links[:number], describer), describer, left_out)

    def select_top(
        self,
        entity: str,
        relation: str,
        number: int = 10,
        *,
        among: str | None = None,
        min_probability: float | None = None,
        rejected: Rejected = (),
        side: str = Side.OBJECT,
        reasons: int = 1,
    ) -> Pending[Prediction]:
        check_range(1, top=number)
        self._finder.check_can_filter(min_probability)
        asker, role = self.kg.query(entity, relation, side)
        scope = Scope.of(self.reasoner, among=among, rejected=rejected)
        rows = best_answers(self.reasoner, self._evidence, asker, role, scope, number)
        describer = self._describer(reasons, scope.among)
        return Pending(_at_least(min_probability, list(map(Link, rows)), describer), describer)

    def select_rank(
        self, triples: Iterable[Sequence[str]], side: str = Side.OBJECT, *, among: str | None = None, reasons: int = 0
    ) -> Pending[Prediction]:
        allowed = None if among is None else members_of(self.reasoner, among)
        return Pending(asked_about(self.kg, triples, side, Link), self._describer(reasons, allowed))

    def _describer(self, reasons: int, among: NDArray[np.bool_] | None = None) -> Describer:
        return Describer(self.reasoner, self.model, reasons, among, self._evidence)


def _at_least(least: float | None, links: list[Link], describer: Describer) -> list[Link]:
    if not least:
        return links
    parts = (links[start : start + AT_ONCE] for start in range(0, len(links), AT_ONCE))
    return [link for part in parts for link in describer.weighed(part) if (link.probability or 0) >= least]


def _whole(pending: Pending[Prediction]) -> Predictions:
    return Predictions(pending.whole(), pending.left_out)
