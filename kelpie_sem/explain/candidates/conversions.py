"""Conversion entities: those that a sufficient explanation should win over to the same answer."""

from collections.abc import Sequence

import numpy as np

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import rank_rows

MOST_FACTS = 200


def draw_conversions(kg: KnowledgeGraph, model: Model, row: Row, wanted: int, random: np.random.Generator) -> list[int]:
    """Draw uniformly from the entities for which the answer is unknown, possible and not yet first."""
    entities = np.arange(len(kg.entities))
    fits = (entities != row.entity) & (kg.stated.degrees <= MOST_FACTS)
    fits[kg.known.answers(row.answer, row.role ^ 1)] = False
    if kg.to_one[row.role]:
        fits &= kg.known.answer_counts(entities, row.role) == 0
    order, found = random.permutation(entities[fits]), list[int]()
    start, size = 0, wanted + 2
    while len(found) < wanted and start < len(order):
        some = order[start : start + size]
        rows = np.stack([some, np.full_like(some, row.role), np.full_like(some, row.answer)], 1)
        found += some[rank_rows(model, rows, kg.known)[0] > 1].tolist()
        start, size = start + size, 2 * size
    return found[:wanted]


def copied(facts: Sequence[Fact], row: Row, entity: int) -> tuple[Fact, ...]:
    """Return the facts with the entity in the subject's place. Criage also cites facts of the answer alone;
    there it takes the answer's place.
    """
    copies = []
    for s, relation, o in facts:
        replaced = row.entity if row.entity in (s, o) else row.answer
        copies.append((entity if s == replaced else s, relation, entity if o == replaced else o))
    return tuple(copies)
