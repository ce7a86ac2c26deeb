"""Conversion entities: those that a sufficient explanation should win over to the same answer."""

import numpy as np

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Row
from kelpie_sem.kg.roles import reciprocal
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import rank_rows

MOST_FACTS = 200


def draw_conversions(kg: KnowledgeGraph, model: Model, row: Row, wanted: int, random: np.random.Generator) -> list[int]:
    """Draw uniformly from the entities for which the answer is unknown, possible and not yet first."""
    entities = np.arange(len(kg.entities))
    fits = (entities != row.entity) & (kg.stated.degrees <= MOST_FACTS)
    fits[kg.known.answers(row.answer, reciprocal(row.role))] = False
    if kg.to_one[row.role]:
        fits &= kg.known.answer_counts(entities, row.role) == 0
    order = random.permutation(entities[fits])
    found: list[int] = []
    start, size = 0, wanted + 2
    while len(found) < wanted and start < len(order):
        some = order[start : start + size]
        rows = np.stack([some, np.full_like(some, row.role), np.full_like(some, row.answer)], 1)
        found += some[rank_rows(model, rows, kg.known)[0] > 1].tolist()
        start, size = start + size, 2 * size
    return found[:wanted]
