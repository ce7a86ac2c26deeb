"""What the mimics of one entity learn from: the fact sets T of Rossi et al. (2022), side by side."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kelpie_sem.kg.index import FactIndex, Ids, Row, as_array
from kelpie_sem.models.base import Model
from kelpie_sem.relevance.edits import Edit

_LEAST_OWN_FACTS = 0.05  # of a neighbour, so that one which is known through the entity alone still counts a little


class TrainingSet(NamedTuple):
    """The rows that any mimic of the entity has, sorted by role, and how much each row weighs for each mimic."""

    entity: int
    roles: Ids  # (rows,)
    answers: Ids  # (rows,); the entity itself stands for the mimic
    weights: NDArray[np.float32]  # (rows, mimics); 0 where a mimic lacks the row
    has_facts: NDArray[np.bool_]  # (mimics,)

    @property
    def mimic_count(self) -> int:
        return len(self.has_facts)


def training_set(
    network: Model, stated: FactIndex, entity: int, edits: Sequence[Edit], discount_echoes: bool
) -> TrainingSet:
    """Return the training set of one mimic for each edit."""
    stride = len(network.entities)  # a row's code is role * stride + answer, which sorts by role
    changes = [
        (row.role * stride + row.answer, mimic, weight)
        for mimic, edit in enumerate(edits)
        for facts, weight in ((edit.removed, 0), (edit.added, 1))
        for fact in facts
        for row in (Row.of(fact), Row.of(fact, reciprocal=True))
        if row.entity == entity
    ]
    changed_codes, changed_mimics, new_weights = as_array(changes).T
    _, stated_roles, neighbours = stated.rows_about(entity).T
    has_stated_facts = [not edit.cleared for edit in edits]
    stated_codes = stated_roles * stride + neighbours if any(has_stated_facts) else changed_codes[:0]

    codes = np.union1d(stated_codes, changed_codes)
    weights = np.zeros((len(codes), len(edits)), dtype=np.float32)
    weights[codes.searchsorted(stated_codes)] = has_stated_facts
    weights[codes.searchsorted(changed_codes), changed_mimics] = new_weights
    roles, answers = np.divmod(codes, stride)
    has_facts = weights.sum(0) > 0
    if discount_echoes:
        weights *= _independence(stated, neighbours, answers)[:, None]
    found = TrainingSet(entity, roles, answers, weights, has_facts)
    return _with_axioms(network, found, network.axiom_weights.derived_fact) if network.axiom_weights else found


def _independence(stated: FactIndex, neighbours: Ids, answers: Ids) -> np.ndarray:
    """Return the share of each answer's facts that it does not have with the entity.

    A neighbour that is known through the entity alone only echoes the entity's old vector. Frozen, it would
    hold the mimic in place, which it cannot do when the model is really retrained.
    """
    neighbours = np.sort(neighbours)
    shared = neighbours.searchsorted(answers, "right") - neighbours.searchsorted(answers)
    degrees = stated.degrees[answers]
    return np.asarray((degrees - shared + _LEAST_OWN_FACTS) / degrees)


def _with_axioms(network: Model, plain: TrainingSet, derived_weight: float) -> TrainingSet:
    """Add what training adds: the rows that the facts derive, which come and go with them, and the types."""
    guidance = network.guidance
    stride = len(network.entities)
    rows = np.stack([np.full_like(plain.roles, plain.entity), plain.roles, plain.answers], 1)
    rows, sources, factors = guidance.with_derived(rows, derived_weight)
    fact_codes = rows[:, 1] * stride + rows[:, 2]
    fact_weights = plain.weights[sources] * factors[:, None]

    typed, classes = guidance.types.cpu().numpy().T
    own_types = slice(*typed.searchsorted([plain.entity, plain.entity + 1]))
    type_codes = network.type_role * stride + classes[own_types]
    type_weights = guidance.type_weights[own_types, None].expand(-1, plain.mimic_count).cpu().numpy()

    codes, lines = np.unique(np.concatenate([fact_codes, type_codes]), return_inverse=True)
    weights = np.zeros((len(codes), plain.mimic_count), dtype=np.float32)
    np.add.at(weights, lines, np.concatenate([fact_weights, type_weights]))
    roles, answers = np.divmod(codes, stride)
    return plain._replace(roles=roles, answers=answers, weights=weights)
