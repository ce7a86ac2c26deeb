"""The ontology's rules that conclude a class or a link, indexed by what sets them off."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

from kelpie_sem.kg.terms import Triple
from kelpie_sem.semantics.atoms import Premises, Property
from kelpie_sem.semantics.automata import Automata, Automaton
from kelpie_sem.semantics.classes import Classes
from kelpie_sem.semantics.expressions import ONLY, SOME, THING, VALUE, Restriction
from kelpie_sem.semantics.literals import Datum, Node, is_datatype
from kelpie_sem.semantics.schema import Schema


class PathRule(NamedTuple):
    """Whatever a path of the automaton ends at is in the class `head`, or is linked from its start by the property.

    The path starts at a member of the class `source`, or at `value`, or with neither, at any node of the `datatype`.
    """

    automaton: Automaton
    head: str | Property
    axioms: Premises
    source: str | None = None
    value: Node | None = None
    datatype: str | None = None

    @property
    def starts_anywhere(self) -> bool:
        return self.source is None and self.value is None

    def admits(self, node: Node) -> bool:
        return self.datatype is None or (isinstance(node, Datum) and bool(node.is_of(self.datatype)))


class Conjunction(NamedTuple):
    members: list[str]
    head: str
    axiom: Triple


class Rules:
    """The hierarchies, and domains and ranges of single links, need no rules: `Classes` has them."""

    def __init__(self, schema: Schema, classes: Classes) -> None:
        self.schema = schema
        self.classes = classes
        self.automata = Automata(schema)
        self.paths = [*self._of_restrictions(), *self._of_domains()]
        self.paths += [PathRule(self.automata.defining(prop), prop, ()) for prop in sorted(self.automata.listed)]
        self.values = [each for each in schema.restrictions if each.kind == VALUE]
        self.conjunctions = [
            Conjunction([member for member in members if member != THING] or members, name, axiom)
            for name, members, axiom in schema.intersections
        ]

        self.of_class: dict[str, list[int | Conjunction | Restriction]] = defaultdict(list)  # a path rule by its number
        self._of_property: dict[Property, list[int]] = defaultdict(list)
        for number, rule in enumerate(self.paths):
            if rule.source:
                self.of_class[rule.source].append(number)
            for prop in rule.automaton.first if rule.starts_anywhere else ():
                self._of_property[prop].append(number)
        for restriction in self.values:
            self.of_class[restriction.name].append(restriction)
        for conjunction in self.conjunctions:
            for member in conjunction.members:
                self.of_class[member].append(conjunction)
        self.triggers = classes.set_of(self.of_class)
        self.begun_by = cache(self._begun_by)

    def _begun_by(self, prop: Property) -> list[int]:
        """Return the path rules that start anywhere, and may begin with a link by this property."""
        return [number for upper in self.schema.over(prop) for number in self._of_property.get(upper, ())]

    def _of_restrictions(self) -> Iterator[PathRule]:
        for name, kind, prop, filler, _, axiom in self.schema.restrictions:
            of_values = isinstance(filler, str) and is_datatype(filler)
            if kind == ONLY and isinstance(filler, str) and not of_values:
                yield PathRule(self.automata.of(prop), filler, (axiom,), source=name)
            elif kind in {SOME, VALUE}:
                rule = PathRule(self.automata.of(prop.inverse), name, (axiom,))
                if kind == VALUE:
                    yield rule._replace(value=filler)
                elif not isinstance(filler, Datum):
                    yield rule._replace(datatype=filler) if of_values else rule._replace(source=filler)

    def _of_domains(self) -> Iterator[PathRule]:
        """The domain of a chain needs a rule only where the first link of a path does not give the class anyway."""
        for prop, entries in self.schema.domains.items():
            first = self.automata.of(prop).first
            for name, axiom in entries:
                if not all(self.classes.has(self.classes.domain(step), name) for step in first):
                    yield PathRule(self.automata.of(prop.inverse), name, (axiom,))
