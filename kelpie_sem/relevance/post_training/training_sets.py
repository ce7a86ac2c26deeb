"""What the mimics of one entity learn from."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kelpie_sem.kg.index import FactIndex, Ids, Row, as_array
from kelpie_sem.models.base import Model
from kelpie_sem.relevance.edits import Edit


class Lesson(NamedTuple):
    """The rows that any mimic of the entity has, sorted by role, and how much each row weighs for each mimic."""

    entity: int
    roles: Ids  # (rows,)
    answers: Ids  # (rows,); the entity itself stands for the mimic
    weights: NDArray[np.float32]  # (rows, mimics)
    has_facts: NDArray[np.bool_]  # (mimics,)


def lesson_of(model: Model, stated: FactIndex, entity: int, edits: Sequence[Edit], mute_echoes: bool) -> Lesson:
    count = len(model.entities)
    changes = [
        (row.role * count + row.answer, mimic, weight)
        for mimic, edit in enumerate(edits)
        for facts, weight in ((edit.removed, 0), (edit.added, 1))
        for fact in facts
        for row in (Row.of(fact), Row.of(fact, reciprocal=True))
        if row.entity == entity
    ]
    changed, mimics, values = as_array(changes).T
    rows = stated.rows_about(entity)
    own = rows[:, 1] * count + rows[:, 2]
    codes = np.union1d(own, changed)
    weights = np.zeros((len(codes), len(edits)), dtype=np.float32)
    weights[codes.searchsorted(own)] = 1
    weights[codes.searchsorted(changed), mimics] = values
    lesson = Lesson(entity, codes // count, codes % count, weights, weights.sum(0) > 0)
    if mute_echoes:
        weights *= _independence(stated, rows[:, 2], lesson.answers)[:, None]
    return _with_axioms(model, lesson, model.axiom_weights.derived_fact) if model.axiom_weights else lesson


def _independence(stated: FactIndex, neighbours: Ids, answers: Ids) -> np.ndarray:
    """Return the share of each answer's facts that it does not have with the entity.

    A neighbour that is known through the entity alone only echoes the entity's old vector. Frozen, it would
    hold the mimic in place, which it cannot do when the model is really retrained.
    """
    ordered, degrees = np.sort(neighbours), stated.degrees[answers]
    shared = ordered.searchsorted(answers, "right") - ordered.searchsorted(answers)
    return np.asarray((degrees - shared + 0.05) / degrees)


def _with_axioms(model: Model, lesson: Lesson, derived_weight: float) -> Lesson:
    """Add what training adds: the rows that the facts derive, which come and go with them, and the types."""
    guidance, count = model.guidance, len(model.entities)
    rows = np.stack([np.full_like(lesson.roles, lesson.entity), lesson.roles, lesson.answers], 1)
    rows, sources, factors = guidance.with_derived(rows, derived_weight)
    types = guidance.types.cpu().numpy()
    own = slice(*types[:, 0].searchsorted([lesson.entity, lesson.entity + 1]))
    codes = np.concatenate([rows[:, 1] * count + rows[:, 2], (len(model.relations) - 2) * count + types[own, 1]])
    type_weights = guidance.type_weights[own, None].expand(-1, lesson.weights.shape[1]).cpu().numpy()
    codes, lines = np.unique(codes, return_inverse=True)
    weights = np.zeros((len(codes), lesson.weights.shape[1]), dtype=np.float32)
    np.add.at(weights, lines, np.concatenate([lesson.weights[sources] * factors[:, None], type_weights]))
    return lesson._replace(roles=codes // count, answers=codes % count, weights=weights)
