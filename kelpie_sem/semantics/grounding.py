"""Tracing a conclusion back to what the user's files state."""

from typing import NamedTuple

from kelpie_sem.kg.terms import Triple
from kelpie_sem.semantics.atoms import Atom, Edge, Implication, Member, Premise, Premises, Visit
from kelpie_sem.semantics.closure import Cause, Closure


class Grounds(NamedTuple):
    """Stated or supposed `facts`, and `axioms`, in the order in which they are used."""

    facts: list[Atom]
    axioms: list[Triple]


class _Fact(NamedTuple):
    atom: Atom


def grounds_of(closure: Closure, premises: Premises) -> Grounds:
    grounds = Grounds([], [])
    seen: set[Premise | _Fact] = set()
    waiting: list[Premise | _Fact] = list(reversed(premises))
    while waiting:
        premise = waiting.pop()
        if isinstance(premise, Edge):
            premise = premise.forward
        if premise in seen:
            continue
        seen.add(premise)
        if isinstance(premise, _Fact):
            grounds.facts.append(premise.atom)
        elif isinstance(premise, Triple):
            grounds.axioms.append(premise)
        else:
            waiting += reversed(_behind(closure, premise))
    return grounds


def _behind(closure: Closure, premise: Atom | Implication | Visit) -> tuple[Premise | _Fact, ...]:
    if isinstance(premise, Visit):
        return closure.cause_of_visit(premise) or ()
    if isinstance(premise, Implication):
        return () if premise.lower == premise.upper else tuple(closure.rules.schema.properties.why(*premise))
    if isinstance(premise, Edge):
        cause = next((layer.links[premise] for layer in closure.layers() if premise in layer.links), None)
        return (_Fact(premise),) if cause is None else cause
    source, cause, way_up = _source_of(closure, premise)
    return (_Fact(Member(premise.node, source)), *way_up) if cause is None else (*cause, *way_up)


def _source_of(closure: Closure, member: Member) -> tuple[str, Cause, list[Triple]]:
    """Of the sources that need no rule, take the shortest. Else take the earliest, so that no proof is a circle."""
    classes, (node, name) = closure.rules.classes, member
    hierarchy = closure.rules.schema.classes

    def implies(source: str) -> bool:
        return classes.has(classes.implied_by(source), name)

    plain: list[tuple[str, Cause]] = [(source, None) for source in sorted(closure.stated.classes.get(node, ()))]
    for edge in closure.stated.samples(node) if isinstance(node, str) and classes.has_domains else ():
        if classes.has(classes.domain(edge.prop), name):
            plain += [(source, (edge, *axioms)) for source, axioms in classes.domain_sources(edge.prop)]
    if found := [(source, cause, hierarchy.why(source, name)) for source, cause in plain if implies(source)]:
        return min(found, key=lambda each: len(each[2]) + (each[1] is not None))
    gains = (gain for layer in reversed(list(closure.layers())) for gain in layer.gains.get(node, {}).items())
    source, cause = next(gain for gain in gains if implies(gain[0]))
    return source, cause, hierarchy.why(source, name)
