"""The semantic score of entities and of relations (d'Amato, Masella and Fanizzi, 2021)."""

import operator
from functools import cache, lru_cache, reduce

import numpy as np
from numpy.typing import NDArray
from pyroaring import FrozenBitMap

from kelpie_sem.kg.roles import role_of
from kelpie_sem.semantics.atoms import property_of
from kelpie_sem.semantics.classes import ClassSet
from kelpie_sem.semantics.reasoner import Reasoner

SCORES = ("exact", "jaccard")
SEMANTIC_WEIGHT = 0.2  # of the semantic score in the semantic cosine; the rest is the vectors' cosine

Floats = NDArray[np.float64]


class SemanticScore:
    """How alike two sets of classes are, from 0 to 1; 0 if either is empty.

    The exact score compares instances: the entities that have all of one set with those that have all of the
    other. The "jaccard" score compares the classes' names, as the published experiments do.
    """

    def __init__(self, reasoner: Reasoner, score: str = "exact") -> None:
        self._kg, self._types = reasoner.kg, reasoner.types
        self._compared = cache(self._instances) if score == "exact" else lambda classes: classes
        self._of_class = cache(self._instances_of_class)
        self._domain = cache(lambda role: self._types.named_domain(property_of(self._kg, role)))
        self._of_pair = lru_cache(maxsize=2**20)(self._score_of_pair)
        self._with_all_blocks = lru_cache(maxsize=1024)(self._scores_of_block)

    def entities(self, first: np.ndarray, second: np.ndarray) -> Floats:
        """Return the score of each pair of entities. It is worked out once for each pair of blocks."""
        blocks, bits = self._types.blocks, self._types.block_bits
        codes = blocks[first] * len(bits)
        codes += blocks[second]
        if len(bits) ** 2 > len(codes):
            pairs, back = np.unique(codes, return_inverse=True)
            return self._of_pairs(pairs)[back]
        scores = np.zeros(len(bits) ** 2)  # a table of all pairs of blocks spares sorting those of entities
        pairs = np.flatnonzero(np.bincount(codes))
        scores[pairs] = self._of_pairs(pairs)
        return scores[codes]

    def _of_pairs(self, pairs: np.ndarray) -> Floats:
        bits = self._types.block_bits
        a, b = np.divmod(pairs, len(bits))
        pairs, back = np.unique(np.minimum(a, b) * len(bits) + np.maximum(a, b), return_inverse=True)
        return np.array(list(map(self._of_pair, pairs.tolist())), dtype=np.float64)[back]

    def _score_of_pair(self, pair: int) -> float:
        bits = self._types.block_bits
        return self._overlap(bits[pair // len(bits)], bits[pair % len(bits)])

    def with_all(self, entity: int) -> Floats:
        """Return the score of one entity with each entity."""
        blocks = self._types.blocks
        return self._with_all_blocks(blocks[entity])[blocks]

    def relations(self, first: int, second: int) -> float:
        """Return the overlap of the domains plus that of the ranges, from 0 to 2."""
        domains = (self._domain(role_of(relation)) for relation in (first, second))
        ranges = (self._domain(role_of(relation, reciprocal=True)) for relation in (first, second))
        return self._overlap(*domains) + self._overlap(*ranges)

    def _scores_of_block(self, block: int) -> Floats:
        bits = self._types.block_bits
        return np.array([self._overlap(bits[block], other) for other in bits])

    def _overlap(self, first: ClassSet, second: ClassSet) -> float:
        if not first or not second:
            return 0.0
        one, other = self._compared(first), self._compared(second)
        return one.jaccard_index(other) if one or other else 0.0

    def _instances(self, classes: ClassSet) -> FrozenBitMap:
        """Return the entities that are in all the classes."""
        return reduce(operator.and_, map(self._of_class, self._types.lowest(classes)))

    def _instances_of_class(self, name: str) -> FrozenBitMap:
        return FrozenBitMap(np.flatnonzero(self._types.members(name)).tolist())
