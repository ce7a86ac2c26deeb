"""Asking a model for answers, and for the ranks of given triples."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from kelpie_sem.errors import check_range
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Row, as_array
from kelpie_sem.kg.terms import Triple
from kelpie_sem.models.scoring.ranking import rank_rows, top_answers
from kelpie_sem.models.trained import TrainedModel, check_model
from kelpie_sem.predict.chances import Chances
from kelpie_sem.semantics.labels import labels_for
from kelpie_sem.semantics.proof import Entailment
from kelpie_sem.semantics.reasoner import Reasoner, reasoner_for


@dataclass(frozen=True)
class Prediction:
    """A triple with its score and filtered rank, and what the ontology says of it.

    `probability` is the chance that the triple is true; a stated one has none. `plausible` is its
    classification by the score alone. Both need a model that was validated. A triple with an unknown
    term has only a `note` that says so.
    """

    triple: Triple
    score: float | None = None
    rank: int | None = None
    probability: float | None = None
    plausible: bool | None = None
    entailment: Entailment | None = None
    note: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)

    def label(self, term: str) -> str:
        return self.labels.get(term, term)


class Predictor:
    """A term is a full IRI, a prefixed name, a local name or a label. `side` says which end is predicted."""

    def __init__(self, kg: KnowledgeGraph, model: TrainedModel, *, reasoner: Reasoner | None = None) -> None:
        check_model(model, kg)
        self.kg = kg
        self.model = model
        self.reasoner = reasoner_for(kg, reasoner)
        self._chances = Chances(self.reasoner, model)

    def top(
        self, entity: str, relation: str, number: int = 10, *, among: str | None = None, side: str = "object"
    ) -> list[Prediction]:
        """Return the best answers that are not known yet, from all entities or those of the class `among`."""
        check_range(1, top=number)
        kg = self.kg
        asker, role = kg.query(entity, relation, side)
        allowed = None if among is None else self.reasoner.members(among)
        found = top_answers(self.model.network, asker, role, kg.known, number, allowed)
        return self._described([(Row(asker, role, answer), score, rank) for answer, score, rank in found])

    def rank(self, triples: Iterable[Sequence[str]], side: str = "object") -> list[Prediction]:
        """Return the filtered rank of each triple, in the order given."""
        given = self.kg.rows(triples, side)
        rows = [each for each in given if isinstance(each, Row)]
        ranks, scores = rank_rows(self.model.network, as_array(rows), self.kg.known)
        ranked = iter(self._described(list(zip(rows, scores.tolist(), ranks.tolist(), strict=True))))
        return [next(ranked) if isinstance(each, Row) else Prediction(each.triple, note=each.reason) for each in given]

    def _described(self, found: list[tuple[Row, float, int]]) -> list[Prediction]:
        entailments = [self.reasoner.judge(row) for row, _, _ in found]
        triples = (triple for each in entailments for triple in (each.triple, *each.proof.facts, *each.proof.axioms))
        labels = labels_for(self.reasoner, {term for triple in triples for term in triple})
        rows = [row for row, _, _ in found]
        chances = self._chances.of(rows)
        verdicts = [None] * len(found)
        if calibration := self.model.calibration:
            verdicts = calibration.classify(self.model.network, as_array(row.fact for row in rows)).tolist()
        return [
            Prediction(entailment.triple, score, rank, chance, verdict, entailment, labels=labels)
            for (_, score, rank), chance, verdict, entailment in zip(found, chances, verdicts, entailments, strict=True)
        ]
