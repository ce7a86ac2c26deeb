"""The entities and relations most like a given one, by their vectors and by the ontology."""

import warnings
from functools import cached_property

import numpy as np
import torch
from torch import Tensor

from kelpie_sem.kg.index import Ids
from kelpie_sem.kg.roles import role_of
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import on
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
        self._model = model
        self._similarity = similarity
        self._clusters = clusters
        self._seed = seed
        self._semantic = SemanticScore(reasoner, score)
        self.entity_vectors = model.entities[: len(reasoner.kg.entities)]
        forward_roles = on(model, role_of(np.arange(len(reasoner.kg.relations))))
        self.relation_vectors = model.relations[forward_roles, : model.entities.shape[1]]
        self._norms = self.entity_vectors.norm(dim=1)

    def entities(self, entity: int, most: int) -> list[tuple[int, float]]:
        """Return the nearest other entities with their similarity, the nearest first."""
        among = np.arange(len(self.entity_vectors))
        vectors, norms = self.entity_vectors, self._norms
        if self._clusters > 1:
            among = np.flatnonzero(self._cluster_of == self._cluster_of[entity])
            vectors, norms = vectors[on(self._model, among)], norms[on(self._model, among)]
        values = self._compare(self.entity_vectors[entity], vectors, norms)
        if self._similarity == "semantic":
            values = blend(self._semantic.with_all(entity)[among], values)
        return _nearest(among, values, entity, most)

    def relations(self, relation: int, most: int) -> list[tuple[int, float]]:
        among = np.arange(len(self.relation_vectors))
        values = self._compare(
            self.relation_vectors[relation], self.relation_vectors, self.relation_vectors.norm(dim=1)
        )
        if self._similarity == "semantic":
            values = blend(np.array([self._semantic.relations(relation, other) for other in among.tolist()]), values)
        return _nearest(among, values, relation, most)

    def _compare(self, vector: Tensor, vectors: Tensor, norms: Tensor) -> Floats:
        dots = (vector[None] @ vectors.T)[0]
        if self._similarity == "euclidean":
            values = -(norms.square() - 2 * dots + vector.square().sum()).clamp(min=0).sqrt()
        else:
            values = dots / (norms * vector.norm()).clamp(min=torch.finfo(dots.dtype).tiny)
        return np.asarray(values.cpu().numpy(), dtype=np.float64)

    @cached_property
    def _cluster_of(self) -> Ids:
        from scipy.cluster.vq import kmeans2

        points = self.entity_vectors.cpu().numpy()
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
