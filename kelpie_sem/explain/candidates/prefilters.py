"""Pre-Filters: which of a subject's facts are worth the engine's time.

Each gives every entity a cost, lower being more promising, and a fact is as good as its other end.
"""

import threading
from collections.abc import Sequence
from functools import cached_property

import numpy as np
lazy from scipy.sparse import csr_array
lazy from scipy.sparse.csgraph import dijkstra

from kelpie_sem.kg.index import Fact, Row, as_array
from kelpie_sem.semantics.reasoner import Reasoner
from kelpie_sem.semantics.semantic_score import Floats, SemanticScore

PREFILTERS = ("semantic", "topology", "type", "rules", "none")

# Added to each edge: it orders equal costs by hop count, and keeps a free edge from reading as no edge.
_HOP = 2.0**-24
_ROWS_AT_ONCE = 2**20


class PreFilter:
    """ "topology" is the distance to the answer, and "semantic" the same with edges that are cheaper the more
    alike their ends' classes are. Both go round the subject. "type" compares the relations that entities use.
    """

    def __init__(self, reasoner: Reasoner, kind: str, semantic_score: str = "exact") -> None:
        self.kind = kind
        self._reasoner = reasoner
        self._kg = reasoner.kg
        self._semantic_score = semantic_score
        self._searching = threading.Lock()

    def keep(self, row: Row, facts: Sequence[Fact], most: int) -> list[Fact]:
        """Return the best of the facts."""
        if self.kind == "none" or len(facts) <= most:
            return list(facts)
        return self.ordered(row, facts)[:most]

    def ordered(self, row: Row, facts: Sequence[Fact]) -> list[Fact]:
        """Ties keep their order, and self-loops come last."""
        s, _, o = as_array(facts).T
        other_ends = np.where(s == row.entity, o, s)
        order = np.lexsort((self.costs(row)[other_ends], s == o))
        return [facts[i] for i in order.tolist()]

    def costs(self, row: Row) -> Floats:
        if self.kind == "none":
            return np.zeros(len(self._kg.entities))
        if self.kind == "type":
            return np.asarray(-(self._profiles @ self._profiles[[row.answer]].toarray()[0]).round(12))

        with self._searching:  # the ways out of the asker are closed for this search alone
            graph = self._graph
            ways_out = graph.data[graph.indptr[row.entity] : graph.indptr[row.entity + 1]]
            when_open = ways_out.copy()
            try:
                ways_out[:] = np.inf
                return np.asarray(dijkstra(graph, indices=[row.answer])[0])
            finally:
                ways_out[:] = when_open

    @cached_property
    def _graph(self) -> csr_array:
        is_semantic = self.kind == "semantic" and bool(self._reasoner.types)
        shelf = self._reasoner.shelf.within(self._semantic_score if is_semantic else None)
        edges = shelf.arrays("edges", lambda: self._edges(is_semantic))
        return csr_array(tuple(edges), shape=(len(self._kg.entities),) * 2)

    def _edges(self, is_semantic: bool) -> list[np.ndarray]:
        """Return their costs, their ends, and where each entity's start."""
        stated = self._kg.stated
        score = SemanticScore(self._reasoner, self._semantic_score)
        # Each row is an edge, so two facts between the same entities are two.
        ends, costs = np.empty(stated.starts[-1], np.int32), np.empty(stated.starts[-1])
        starts = np.repeat(np.arange(stated.entity_count, dtype=np.int32), stated.degrees)
        for first in range(0, len(ends), _ROWS_AT_ONCE):
            some = slice(first, first + _ROWS_AT_ONCE)
            ends[some] = stated.answers_at(some)
            costs[some] = 1 - score.entities(starts[some], ends[some]) + _HOP if is_semantic else 1
        return [costs, ends, stated.starts.astype(np.int32)]

    @cached_property
    def _profiles(self) -> csr_array:
        """Each entity's facts by role, as a unit vector."""
        rows = self._kg.stated.rows
        counts = csr_array((np.ones(len(rows)), rows[:, :2].T))
        return csr_array(counts.multiply(counts.power(2).sum(axis=1)[:, None] ** -0.5))
