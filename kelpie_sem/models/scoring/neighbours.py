"""The entities and relations most like a given one, by their vectors and by the ontology."""

import warnings
from functools import cache, cached_property

import numpy as np
lazy from scipy.cluster.vq import kmeans2

from kelpie_sem.kg.index import Ids
from kelpie_sem.kg.roles import role_of
from kelpie_sem.models.base import Model
from kelpie_sem.semantics.reasoner import Reasoner
from kelpie_sem.semantics.semantic_score import SEMANTIC_WEIGHT, Floats, SemanticScore

SIMILARITIES = ("euclidean", "cosine", "semantic")


class Neighbours:
    """`similarity` is "euclidean" (CrossE), "cosine", or "semantic" (SemanticCrossE's semantic cosine).

    With several `clusters`, an entity is compared only with those of its own k-means cluster.
    """

    def __init__(
        self, reasoner: Reasoner, model: Model, similarity: str, score: str = "exact", clusters: int = 1, seed: int = 0
    ) -> None:
        self._similarity = similarity
        self._clusters = clusters
        self._seed = seed
        self._semantic = SemanticScore(reasoner, score)
        # numpy multiplies a matrix by one vector twice as fast as torch does.
        self.entity_vectors = model.entities[: len(reasoner.kg.entities)].cpu().numpy()
        forward_roles = role_of(np.arange(len(reasoner.kg.relations)))
        self.relation_vectors = model.relations.cpu().numpy()[forward_roles, : model.entities.shape[1]]
        self._norms = np.linalg.norm(self.entity_vectors, axis=1)
        self.relations = cache(self._relations)

    def entities(self, entity: int, most: int) -> list[tuple[int, float]]:
        """Return the nearest other entities with their similarity, the nearest first."""
        among = np.arange(len(self.entity_vectors))
        vectors, norms = self.entity_vectors, self._norms
        if self._clusters > 1:
            among = np.flatnonzero(self._cluster_of == self._cluster_of[entity])
            vectors, norms = vectors[among], norms[among]
        values = self._compare(self.entity_vectors[entity], vectors, norms)
        if self._similarity == "semantic":
            values = blend(self._semantic.with_all(entity)[among], values)
        return _nearest(among, values, entity, most)

    def _relations(self, relation: int, most: int) -> list[tuple[int, float]]:
        among = np.arange(len(self.relation_vectors))
        values = self._compare(
            self.relation_vectors[relation], self.relation_vectors, np.linalg.norm(self.relation_vectors, axis=1)
        )
        if self._similarity == "semantic":
            values = blend(np.array([self._semantic.relations(relation, other) for other in among.tolist()]), values)
        return _nearest(among, values, relation, most)

    def _compare(self, vector: np.ndarray, vectors: np.ndarray, norms: np.ndarray) -> Floats:
        dots = vectors @ vector
        if self._similarity == "euclidean":
            values = -np.sqrt((norms**2 - 2 * dots + vector @ vector).clip(min=0))
        else:
            values = dots / (norms * np.linalg.norm(vector)).clip(min=np.finfo(dots.dtype).tiny)
        return np.asarray(values, dtype=np.float64)

    @cached_property
    def _cluster_of(self) -> Ids:
        points = self.entity_vectors
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # that a cluster is empty, which does no harm
            _, labels = kmeans2(points, min(self._clusters, len(points)), minit="points", rng=self._seed)
        return labels.astype(np.int64)


def blend(semantic: Floats, cosine: Floats) -> Floats:
    return SEMANTIC_WEIGHT * semantic + (1 - SEMANTIC_WEIGHT) * cosine


def _nearest(among: Ids, values: Floats, itself: int, most: int) -> list[tuple[int, float]]:
    if len(values) > most + 1:
        close = values >= np.partition(values, -most - 1)[-most - 1]
        among, values = among[close], values[close]
    order = np.argsort(-values, kind="stable")
    return [(int(among[i]), float(values[i])) for i in order if among[i] != itself][:most]
