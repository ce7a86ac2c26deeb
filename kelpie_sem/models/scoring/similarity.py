"""How alike two entities or two relations are, by the ontology and by a model's vectors."""

from dataclasses import dataclass

import numpy as np

from kelpie_sem.errors import KelpieError, check_choice, check_range
from kelpie_sem.kg.names import Terms
from kelpie_sem.models.scoring.neighbours import Neighbours, blend
from kelpie_sem.models.trained import TrainedModel, check_model
from kelpie_sem.semantics.reasoner import Reasoner, check_reasoner
from kelpie_sem.semantics.semantic_score import SCORES, SemanticScore


@dataclass(frozen=True)
class Likeness:
    """The semantic score runs from 0 to 1 for entities, and to 2 for relations (domain plus range)."""

    first: str
    second: str
    semantic_score: float
    cosine: float
    semantic_cosine: float


class Similarity:
    """A name is looked up among the entities, and then among the relations."""

    def __init__(self, reasoner: Reasoner, model: TrainedModel, semantic_score: str = "exact") -> None:
        check_reasoner(reasoner)
        check_model(model, reasoner.kg)
        self._kg = reasoner.kg
        self._score = SemanticScore(reasoner, check_choice("semantic score", semantic_score, SCORES))
        self._neighbours = Neighbours(reasoner, model.network, "semantic", semantic_score)

    def between(self, first: str, second: str) -> Likeness:
        terms = self._kg.terms_with(first)
        if terms is not self._kg.terms_with(second):
            raise KelpieError(f"Only one of '{first}' and '{second}' is a relation. Compare two of a kind.")
        return self._likeness(terms, terms.find(first), terms.find(second))

    def nearest(self, name: str, number: int = 10) -> list[Likeness]:
        """Return the others of its kind that have the highest semantic cosine."""
        check_range(1, top=number)
        terms = self._kg.terms_with(name)
        search = self._neighbours.entities if terms is self._kg.entities else self._neighbours.relations
        return [self._likeness(terms, terms.find(name), other) for other, _ in search(terms.find(name), number)]

    def _likeness(self, terms: Terms, first: int, second: int) -> Likeness:
        if terms is self._kg.entities:
            score = float(self._score.entities(np.array([first]), np.array([second]))[0])
            vectors = self._neighbours.entity_vectors
        else:
            score = self._score.relations(first, second)
            vectors = self._neighbours.relation_vectors
        lengths = np.linalg.norm(vectors[first]) * np.linalg.norm(vectors[second])
        cosine = float(np.clip(vectors[first] @ vectors[second] / lengths, -1, 1)) if lengths else 0.0
        semantic_cosine = float(blend(np.array(score), np.array(cosine)))
        return Likeness(terms[first], terms[second], score, cosine, semantic_cosine)
