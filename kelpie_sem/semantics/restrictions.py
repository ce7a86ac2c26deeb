"""How restrictions stand to one another and to the named classes."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING

from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import is_blank
from kelpie_sem.semantics.atoms import Property
from kelpie_sem.semantics.expressions import ONLY, SOME, VALUE, Restriction
from kelpie_sem.semantics.hierarchy import Hierarchy
from kelpie_sem.semantics.literals import Node

if TYPE_CHECKING:
    from kelpie_sem.semantics.schema import Schema


def classes_that_matter(schema: Schema) -> set[str]:
    """Return the classes from which a named class, a link or a contradiction may follow."""
    parts: dict[str, list[str]] = defaultdict(list)
    for name, members, _ in schema.intersections:
        parts[name] += members
    for each in schema.restrictions:
        if each.kind != VALUE and isinstance(each.filler, str):
            parts[each.name].append(each.filler)
    waiting = [name for name in schema.class_names() if not is_blank(name)]
    waiting += [name for members, _ in schema.disjoint for name in members]
    waiting += [name for name, _, _ in (*schema.keys, *schema.enumerations)]
    waiting += [each.name for each in schema.restrictions if each.kind != SOME]
    found = set()
    while waiting:
        if (name := waiting.pop()) not in found:
            found.add(name)
            waiting += [*schema.classes.children.get(name, ()), *parts.get(name, ())]
    return found


def relate_restrictions(
    restrictions: Sequence[Restriction], mattering: set[str], classes: Hierarchy[str], properties: Hierarchy[Property]
) -> set[str]:
    """Put "some child is a Girl" under "some relative is a Person", and so on. Return those that were put under one.

    These are the rules scm-svf, scm-avf and scm-hv of OWL 2 RL. Restrictions nest, so they run until nothing is new.
    """
    uppers: dict[tuple[str, Property], dict[Node | None, list[Restriction]]] = defaultdict(lambda: defaultdict(list))
    for each in restrictions:
        if each.name in mattering and each.kind in {SOME, ONLY, VALUE}:
            uppers[each.kind, each.prop][each.filler].append(each)

    def implied(lower: Restriction) -> Iterator[tuple[Restriction, list[Triple]]]:
        is_only = lower.kind == ONLY
        props = properties.below(lower.prop) if is_only else properties.above(lower.prop)
        tables = [uppers[lower.kind, prop] for prop in props if (lower.kind, prop) in uppers]
        fillers: list[Node | None] = [lower.filler]
        if tables and lower.kind != VALUE and isinstance(lower.filler, str):
            fillers = [*classes.above(lower.filler), None]
        for upper in (upper for table in tables for filler in fillers for upper in table.get(filler, ())):
            if upper.name != lower.name and upper.name not in classes.parents.get(lower.name, ()):
                axioms = properties.why(upper.prop, lower.prop) if is_only else properties.why(lower.prop, upper.prop)
                if upper.filler not in {lower.filler, None}:
                    axioms += classes.why(str(lower.filler), str(upper.filler))
                yield upper, [lower.axiom, *axioms, upper.axiom]

    related: set[str] = set()
    while found := [(lower, *each) for lower in restrictions for each in implied(lower)]:
        for lower, upper, axioms in found:
            classes.add(lower.name, upper.name, tuple(axioms))
            related.add(lower.name)
    return related
