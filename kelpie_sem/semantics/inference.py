"""From a graph to its closure."""

import operator
from collections.abc import Mapping
from functools import cache, reduce

import numpy as np

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.semantics.assertions import Assertions
from kelpie_sem.semantics.atoms import Member, property_of
from kelpie_sem.semantics.classes import NO_CLASSES, Classes, ClassSet
from kelpie_sem.semantics.closure import Closure
from kelpie_sem.semantics.expressions import THING
from kelpie_sem.semantics.literals import Node
from kelpie_sem.semantics.rules import Rules
from kelpie_sem.semantics.schema import Schema

LEAST_STEPS = 1_000_000  # that may be spent on listing links, and so many more for each fact:
STEPS_A_FACT = 20


def closure_of(kg: KnowledgeGraph, schema: Schema, further: Mapping[str, list[str]]) -> Closure:
    """`further` are classes that another reasoner has found. They have no premises."""
    stated = Assertions(kg, schema)
    classes = Classes(schema, {name for own in (*set(stated.classes.values()), *further.values()) for name in own})
    closure = Closure(Rules(schema, classes), stated, LEAST_STEPS + STEPS_A_FACT * len(kg.facts))
    closure.start(_seeds(kg, stated, classes))
    for name, members, axiom in schema.enumerations:
        closure.add((Member(member, name) for member in members), (axiom,))
    if THING in schema.classes.parents or THING in closure.rules.of_class:
        everything = [*kg.entities.terms, *(s for s, _, _ in kg.types), *(name for name, _ in stated.other_uses())]
        closure.add((Member(name, THING) for name in everything if not schema.expressions.about(name)), ())
    closure.add((Member(individual, name) for individual, names in further.items() for name in names), ())
    return closure


def _seeds(kg: KnowledgeGraph, stated: Assertions, classes: Classes) -> dict[Node, ClassSet]:
    """Return the classes that are asserted, or come from the domain or range of a stated link, closed upwards."""
    bits: dict[Node, ClassSet] = {}
    union = cache(operator.or_)  # so that individuals of the same classes share one set
    if classes.has_domains and len(kg.facts):
        domains = (classes.domain(property_of(kg, role)) for role in range(kg.stated.role_count))
        of_role = np.fromiter(domains, object)
        entities, roles = kg.stated.queries.T
        starts = np.flatnonzero(np.diff(entities, prepend=-1))
        names = map(kg.entities.terms.__getitem__, entities[starts].tolist())
        bits.update(zip(names, np.frompyfunc(union, 2, 1).reduceat(of_role[roles], starts), strict=True))
    above = cache(lambda names: reduce(union, map(classes.above.__getitem__, names), NO_CLASSES))
    asserted = map(above, stated.classes.values())
    if bits:
        asserted = map(
            union, [bits.get(individual, NO_CLASSES) for individual in stated.classes], asserted, strict=True
        )
    bits.update(zip(stated.classes, asserted, strict=True))
    for individual, prop in stated.other_uses() if classes.has_domains else ():
        if domain := classes.domain(prop):
            bits[individual] = union(bits.get(individual, NO_CLASSES), domain)
    return bits
