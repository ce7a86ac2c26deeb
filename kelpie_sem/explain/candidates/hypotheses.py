"""IMAGINE's triple builder (Barile, d'Amato and Fanizzi, 2024): facts that the subject might have."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np

from kelpie_sem.kg.index import Fact, Row, distinct
from kelpie_sem.semantics.reasoner import Reasoner
from kelpie_sem.semantics.semantic_score import Floats


class TripleBuilder:
    """An entity may take any kind of link that some entity of its classes has, to any entity of the classes
    at the other end. The kinds of link are the simulation quotient of the whole graph.
    """

    def __init__(self, reasoner: Reasoner) -> None:
        self._reasoner = reasoner
        self._kg = reasoner.kg
        self._blocks = reasoner.types.blocks
        entities, roles, answers = self._kg.stated.rows.T
        self._quotient = distinct(np.stack([self._blocks[entities], roles, self._blocks[answers]], 1))

    def propose(self, row: Row, costs: Floats) -> Iterator[Fact]:
        """Yield hypotheses about the row's entity, those with the cheapest other end first.

        None is the prediction, a self-loop, known, entailed or contradicted. Held-out facts count as known,
        so that no hypothesis puts a test fact into training.
        """
        roles_to = defaultdict(list)
        for _, role, block in self._quotient[self._quotient[:, 0] == self._blocks[row.entity]].tolist():
            roles_to[block].append(role)
        others = np.flatnonzero(np.isin(self._blocks, list(roles_to)))
        others = others[others != row.entity]
        for other in map(int, others[np.argsort(costs[others], kind="stable")]):
            for role in roles_to[self._blocks[other]]:
                hypothesis = Row(row.entity, role, other)
                is_new = hypothesis != row and hypothesis.fact not in self._kg.known
                if is_new and self._reasoner.status(hypothesis) == "open":
                    yield hypothesis.fact
