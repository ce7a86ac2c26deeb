"""Asking a model for new links, for answers to a query, and for the ranks of given triples."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

from kelpie_sem.errors import check_range
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Row, as_array
from kelpie_sem.kg.roles import Side
from kelpie_sem.memory import exhaustion_as_error
from kelpie_sem.models.scoring.evidence import Evidence
from kelpie_sem.models.scoring.ranking import rank_rows, top_answers
from kelpie_sem.models.trained import TrainedModel, check_model
from kelpie_sem.predict.chances import Chances
from kelpie_sem.predict.new_links import MOST_LINKS, LinkFinder
from kelpie_sem.predict.prediction import Prediction, Predictions
from kelpie_sem.predict.scope import Rejected, Scope, members_of, note_if_reversed, rejected_facts
from kelpie_sem.progress import progress
from kelpie_sem.reasons.finder import MOST_REASONS, ReasonFinder
from kelpie_sem.reasons.reason import Sufficiency
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.relevance.post_training.estimator import PostTraining
from kelpie_sem.relevance.question import Question
from kelpie_sem.rules.restrictions import Restrictions
from kelpie_sem.semantics.reasoner import Reasoner, reasoner_for

_AT_ONCE = 128


class Predictor:
    """A term is a full IRI, a prefixed name, a local name or a label. `side` says which end is predicted.

    Each prediction gets at most so many `reasons`. `rejected` links, given as triples or as a file, are left out.
    """

    def __init__(self, kg: KnowledgeGraph, model: TrainedModel, *, reasoner: Reasoner | None = None) -> None:
        check_model(model, kg)
        self.kg = kg
        self.model = model
        self.reasoner = reasoner_for(kg, reasoner)
        self._evidence = Evidence(kg, model.network)
        self._chances = Chances(self.reasoner, model.calibration, self._evidence)
        self._finder = LinkFinder(self.reasoner, model, self._evidence)
        self._engine = RelevanceEngine(kg, model.network, PostTraining(kg, model.network))

    @exhaustion_as_error()
    def new_links(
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
    ) -> Predictions:
        """Return the links that the graph most probably lacks, of one relation, about one entity, or of all.

        Those that restate a fact or are entailed are only counted. With `obvious`, they are listed instead.
        """
        check_range(1, MOST_LINKS, top=number)
        self._finder.check_can_filter(min_probability)
        scope = Scope.of(self.reasoner, relation, about, among, rejected, side)
        found = self._finder.find(scope, number)
        if obvious:
            facts, left_out = [*found.entailed, *found.restating], {}
        else:
            facts = [link.fact for link in found.open if (link.probability or 0) >= (min_probability or 0)]
            left_out = {"restating": len(found.restating), "entailed": len(found.entailed)}
        rows = [Row.of(fact, scope.asks_for_subject(fact)) for fact in facts[:number]]
        predictions = self._described(rows, *rank_rows(self.model.network, as_array(rows), self.kg.known), reasons)
        if not self._finder.has_probabilities:
            predictions = [replace(each, probability=None) for each in predictions]
        return Predictions(_at_least(min_probability, predictions), left_out)

    def top(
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
    ) -> Predictions:
        """Return the best answers that are not known yet, from all entities or those of the class `among`."""
        check_range(1, top=number)
        self._finder.check_can_filter(min_probability)
        kg = self.kg
        asker, role = kg.query(entity, relation, side)
        note_if_reversed(self.reasoner, self._evidence.traits, asker, role)
        allowed = None if among is None else members_of(self.reasoner, among)
        unwanted = rejected_facts(kg, rejected)
        found = top_answers(self.model.network, asker, role, kg.known, number + len(unwanted), allowed)
        found = [each for each in found if Row(asker, role, each[0]).fact not in unwanted][:number]
        rows = [Row(asker, role, answer) for answer, _, _ in found]
        ranks, scores = [rank for _, _, rank in found], [score for _, score, _ in found]
        return Predictions(_at_least(min_probability, self._described(rows, ranks, scores, reasons)))

    def rank(
        self, triples: Iterable[Sequence[str]], side: str = Side.OBJECT, *, among: str | None = None, reasons: int = 0
    ) -> Predictions:
        """Return the filtered rank of each triple, in the order given, against all entities or those `among`."""
        given = self.kg.rows(triples, side)
        rows = [each for each in given if isinstance(each, Row)]
        allowed = None if among is None else members_of(self.reasoner, among)
        ranks, scores = rank_rows(self.model.network, as_array(rows), self.kg.known, among=allowed)
        ranked = iter(self._described(rows, ranks, scores, reasons))
        return Predictions(
            next(ranked) if isinstance(each, Row) else Prediction(each.triple, note=each.reason) for each in given
        )

    def _described(
        self, rows: list[Row], ranks: Iterable[int], scores: Iterable[float], reasons: int
    ) -> list[Prediction]:
        check_range(0, MOST_REASONS, reasons=reasons)
        verdicts = [None] * len(rows)
        if calibration := self.model.calibration:
            verdicts = calibration.classify(self.model.network, as_array(row.fact for row in rows)).tolist()
        predictions = [
            replace(each, rank=int(rank), score=float(score), plausible=verdict)
            for each, rank, score, verdict in zip(self._judged(rows, reasons), ranks, scores, verdicts, strict=True)
        ]
        triples = [each.triple for each in predictions]
        for each in predictions:
            triples += [*each.entailment.proof.facts, *each.entailment.proof.axioms] if each.entailment else []
        terms = {term for each in predictions for reason in each.because for term in reason.terms()}
        labels = self.reasoner.label.all(terms.union(*triples))
        return [replace(each, labels=labels, note=self.model.caveat) for each in predictions]

    def _judged(self, rows: list[Row], reasons: int) -> Iterator[Prediction]:
        finder = ReasonFinder(self.reasoner, self.model, self._engine, self._evidence.miner, reasons)
        with progress("Finding the reasons" if reasons else "Weighing the evidence", len(rows)) as advance:
            for start in range(0, len(rows), _AT_ONCE):
                some = rows[start : start + _AT_ONCE]
                entailments = map(self.reasoner.judge, some)
                judged = [
                    Prediction(each.triple, probability=chance, entailment=each, side=Side.of(row.role))
                    for row, each, chance in zip(some, entailments, self._chances.of(some), strict=True)
                ]
                if reasons:
                    found = finder.find(list(map(Question, some)), [Restrictions()] * len(some))
                    judged = [
                        replace(each, because=because, is_popular=enough.verdict is Sufficiency.POPULAR)
                        for each, (because, enough) in zip(judged, found, strict=True)
                    ]
                yield from judged
                advance(len(some))


def _at_least(probability: float | None, predictions: list[Prediction]) -> list[Prediction]:
    return [each for each in predictions if (each.probability or 0) >= (probability or 0)]
