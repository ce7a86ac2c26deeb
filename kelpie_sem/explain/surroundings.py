"""Choosing the little of the graph that an explanation carries for its reader."""

from collections.abc import Collection

import numpy as np
import torch

from kelpie_sem.explain.explanation import Surroundings
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.kg.roles import ends, reciprocal
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import on

_OTHER_FACTS = 4
_ANALOGOUS = 3
_MOST_COMPARED = 2000  # of the entities that have the answer


def surroundings_of(kg: KnowledgeGraph, network: Model, row: Row, cited: Collection[Fact]) -> Surroundings:
    """Of the asker's other facts, those that lead to a neighbour of the answer come first."""
    own = kg.stated.rows_about(row.entity)
    near_answer = set(kg.stated.rows_about(row.answer)[:, 2].tolist())
    ordered = sorted(own.tolist(), key=lambda each: each[2] not in near_answer)
    first_few = dict.fromkeys(Row(*each).fact for each in ordered[: 2 * (len(cited) + _OTHER_FACTS)])
    others = [fact for fact in first_few if fact not in cited and fact != row.fact][:_OTHER_FACTS]
    shown = {end for fact in (row.fact, *cited, *others) for end in ends(fact)}
    return Surroundings(
        other_facts=tuple(map(kg.triple, others)),
        linked_to_answer=tuple(kg.entities[end] for end in sorted(shown & near_answer)),
        analogous=tuple(kg.triple(row._replace(entity=peer).fact) for peer in _nearest_peers(kg, network, row)),
    )


def _nearest_peers(kg: KnowledgeGraph, network: Model, row: Row) -> list[int]:
    """Return the entities that are stated to have the answer, and whose vectors are most like the asker's."""
    peers = kg.stated.answers(row.answer, reciprocal(row.role))
    peers = peers[peers != row.entity][:: 1 + len(peers) // _MOST_COMPARED]
    if not len(peers):
        return []
    vectors = network.entities.index_select(0, on(network, peers))
    likeness = (vectors @ network.entities[row.entity] / torch.linalg.vector_norm(vectors, dim=1)).cpu().numpy()
    return [int(peers[i]) for i in np.argsort(-likeness, kind="stable")[:_ANALOGOUS] if likeness[i] > 0]
