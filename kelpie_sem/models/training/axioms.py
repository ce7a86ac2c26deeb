"""Reading a model's guidance off the reasoner."""

from collections.abc import Iterator

import numpy as np
import torch

from kelpie_sem.kg.index import Ids
from kelpie_sem.kg.roles import reciprocal
from kelpie_sem.kg.vocabulary import is_user_term
from kelpie_sem.models.guidance import AxiomWeights, Guidance
from kelpie_sem.semantics.atoms import property_of
from kelpie_sem.semantics.classes import ClassSet
from kelpie_sem.semantics.reasoner import Reasoner

_POSSIBLE, _OUT_OF_RANGE, _FALSE = range(3)  # the doubts of `Guidance`


def guidance_for(reasoner: Reasoner, weights: AxiomWeights | None) -> tuple[Guidance, list[str]]:
    """Return the tables for reasoned negatives and, given axiom weights, those for axioms, with the classes
    that then get vectors: the asserted ones and all above them.
    """
    tables: dict[str, np.ndarray] = {}
    classes: list[str] = []
    if weights:
        asserted = {name for entity in reasoner.kg.entities.terms for name in reasoner.types.asserted.get(entity, ())}
        classes = sorted(filter(is_user_term, reasoner.schema.classes.above(*asserted)))
        tables |= _axioms(reasoner, classes, weights)
    tables |= _doubts(reasoner, classes, 2 * len(reasoner.kg.relations) + (2 if weights else 0))
    return Guidance({name: torch.from_numpy(table) for name, table in tables.items()}), classes


def _pairs(pairs: object) -> Ids:
    return np.array(pairs, dtype=np.int64).reshape(-1, 2)


def _axioms(reasoner: Reasoner, classes: list[str], weights: AxiomWeights) -> dict[str, np.ndarray]:
    kg, hierarchy = reasoner.kg, reasoner.schema.classes
    ids = {name: len(kg.entities) + i for i, name in enumerate(classes)}
    implying = [set(reasoner.implying_roles(role)) for role in range(2 * len(kg.relations))]
    equivalent_roles = [
        (role, other)
        for role, below in enumerate(implying)
        for other in sorted(below)
        if role != other and role in implying[other]
    ]
    types: dict[tuple[int, int], float] = {}
    for entity, term in enumerate(kg.entities.terms):
        asserted = [name for name in reasoner.types.asserted.get(term, ()) if name in ids]
        if weights.derived_type:
            derived = (other for name in asserted for other in reasoner.types.equivalents(name))
            types |= {(entity, ids[other]): weights.derived_type for other in derived}
        types |= {(entity, ids[name]): 1 for name in asserted}
    edges = [(ids[name], ids[upper]) for name in classes for upper in hierarchy.parents.get(name, ()) if upper in ids]
    return {
        "equivalent_roles": _pairs(equivalent_roles),
        "types": _pairs(sorted(types)),
        "type_weights": np.array([types[pair] for pair in sorted(types)], dtype=np.float32),
        "subclasses": _pairs(sorted(edges)),
    }


def _doubts(reasoner: Reasoner, classes: list[str], role_count: int) -> dict[str, np.ndarray]:
    kg, types = reasoner.kg, reasoner.types
    kind_count = len(types.block_bits) + 1
    doubts = np.zeros((role_count, kind_count), dtype=np.int8)
    by_range: dict[ClassSet, list[int]] = {}
    for role in range(2 * len(kg.relations)):
        allowed = types.named_domain(property_of(kg, reciprocal(role)))
        if allowed not in by_range:
            by_range[allowed] = list(_by_block(reasoner, allowed))
        doubts[role, :-1] = by_range[allowed]
    class_doubts = np.zeros((kind_count, len(classes)), dtype=np.int8)
    for i, name in enumerate(classes):
        by_block = np.array(list(_by_block(reasoner, types.implied_by(name))))
        class_doubts[:-1, i] = np.where(by_block == _FALSE, _FALSE, _POSSIBLE)  # lacking a class is no ground for doubt

    lines = np.zeros(role_count, dtype=np.int64)
    sole = [np.full(len(kg.entities) + len(classes), -1, dtype=np.int32)]
    for role in range(2 * len(kg.relations)):
        if reasoner.schema.functional.keys() & reasoner.schema.properties.above(property_of(kg, role)).keys():
            entities, _, answers = kg.stated.rows[kg.stated.rows[:, 1] == role].T
            is_single = kg.stated.answer_counts(entities, role) == 1
            lines[reciprocal(role)] = len(sole)
            sole.append(sole[0].copy())
            sole[-1][entities[is_single]] = answers[is_single]
    return {
        "kinds": np.pad(types.blocks, (0, len(classes)), constant_values=kind_count - 1),
        "doubts": doubts,
        "class_doubts": class_doubts,
        "sole_lines": lines,
        "sole_askers": np.stack(sole),
    }


def _by_block(reasoner: Reasoner, required: ClassSet) -> Iterator[int]:
    """Yield the doubt that each block is in the required classes. Having no class is no ground for doubt."""
    excluded = reasoner.types.excluded_by(required)
    for bits in reasoner.types.block_bits:
        if not bits or required <= bits:
            yield _POSSIBLE
        else:
            yield _FALSE if bits & excluded else _OUT_OF_RANGE
