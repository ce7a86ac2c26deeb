"""What the mimics of one entity learn from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..kg.index import FactIndex, Ids, Row
from .edits import Edit


class Lesson(NamedTuple):
    """The rows that any mimic of the entity has, sorted by role, and how much each row weighs for each mimic."""

    entity: int
    roles: Ids  # (rows,)
    answers: Ids  # (rows,); the entity itself stands for the mimic
    weights: NDArray[np.float32]  # (rows, mimics)


def lesson_of(stated: FactIndex, entity: int, edits: Sequence[Edit]) -> Lesson:
    count = stated.entity_count
    changes = [
        (row.role * count + row.answer, mimic, weight)
        for mimic, edit in enumerate(edits)
        for facts, weight in ((edit.removed, 0), (edit.added, 1))
        for fact in facts
        for row in (Row.of(fact), Row.of(fact, reciprocal=True))
        if row.entity == entity
    ]
    changed, mimics, values = np.array(changes, dtype=np.int64).reshape(-1, 3).T
    rows = stated.rows_about(entity)
    own = rows[:, 1] * count + rows[:, 2]
    codes = np.union1d(own, changed)
    weights = np.zeros((len(codes), len(edits)), dtype=np.float32)
    weights[codes.searchsorted(own)] = 1
    weights[codes.searchsorted(changed), mimics] = values
    return Lesson(entity, codes // count, codes % count, weights)
