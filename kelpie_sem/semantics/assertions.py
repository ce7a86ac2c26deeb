"""What a graph states of its individuals: classes, facts, and links to blank nodes and to literals."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache, cached_property

import numpy as np

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.statements import Value
from kelpie_sem.kg.vocabulary import UNIVERSAL_CLASSES
from kelpie_sem.semantics.atoms import Atom, Edge, Member, Property, property_of, role_for
from kelpie_sem.semantics.expressions import NOTHING
from kelpie_sem.semantics.literals import Datum, Node
from kelpie_sem.semantics.schema import Schema


class Assertions:
    """A property's literals are only read as values once a rule needs them."""

    def __init__(self, kg: KnowledgeGraph, schema: Schema) -> None:
        self._kg = kg
        self._schema = schema
        self._others = cache(self._index_others)
        self.sources = cache(self._sources)
        self.classes: dict[Node, tuple[str, ...]] = {}
        own, with_one_more = self.classes.get, cache(lambda names, name: (*names, name))  # so that tuples are shared
        for individual, _, name in kg.types:
            if name not in UNIVERSAL_CLASSES:
                self.classes[individual] = with_one_more(own(individual, ()), name)
        for individual in schema.impossible:
            self.classes[individual] = with_one_more(own(individual, ()), NOTHING)

    def edges(self, node: Node, prop: Property) -> Iterator[Edge]:
        """Yield the node's links by the property, or by one below it."""
        for source in self.sources(prop):
            for target in self._targets(node, source):
                yield Edge(node, source, target)

    def has(self, atom: Atom) -> bool:
        if isinstance(atom, Member):
            return atom.name in self.classes.get(atom.node, ())
        source, prop, target = atom.forward
        return target in self._targets(source, prop)

    def askers(self, prop: Property) -> Iterator[Node]:
        """Yield the source of each link by the property or by one below it."""
        kg = self._kg
        for source in self.sources(prop):
            if source.iri in kg.relations.ids:
                role = role_for(kg, source)
                askers = kg.stated.askers(role)
                yield from map(
                    kg.entities.terms.__getitem__, askers.repeat(kg.stated.answer_spans(askers, role)[1]).tolist()
                )
            yield from (node for node, targets in self._others(source).items() for _ in targets)

    def other_uses(self) -> Iterator[tuple[str, Property]]:
        """Yield each individual with the properties that link it to a literal or a blank node, or from one."""
        for iri, links in self._blank_links.items():
            forward, backward = Property(iri), Property(iri, True)
            for s, o in links:
                yield s, forward
                yield o, backward
        for iri, values in self._values.items():
            forward = Property(iri)
            yield from ((value.subject, forward) for value in values)

    def samples(self, node: Node) -> Iterator[Edge]:
        """Yield one link of the node for each property that it has."""
        kg = self._kg
        if isinstance(node, str) and (entity := kg.entities.ids.get(node)) is not None:
            rows = kg.stated.rows_about(entity)
            for _, role, answer in rows[np.unique(rows[:, 1], return_index=True)[1]].tolist():
                yield Edge(node, property_of(kg, role), kg.entities[answer])
        for prop in self._other_properties.get(node, ()):
            yield Edge(node, prop, self._others(prop)[node][0])

    def _targets(self, node: Node, prop: Property) -> list[Node]:
        kg = self._kg
        others = self._others(prop).get(node, [])
        entity = kg.entities.ids.get(node) if isinstance(node, str) and prop.iri in kg.relations.ids else None
        if entity is None:
            return others
        return [*map(kg.entities.terms.__getitem__, kg.stated.answers(entity, role_for(kg, prop)).tolist()), *others]

    def _sources(self, prop: Property) -> list[Property]:
        """Return the properties under this one that have links, the nearest first."""
        tables = (self._kg.relations.ids, self._blank_links, self._values)
        return [each for each in self._schema.properties.below(prop) if any(each.iri in table for table in tables)]

    def _index_others(self, prop: Property) -> dict[Node, list[Node]]:
        pairs: list[tuple[Node, Node]] = list(self._blank_links.get(prop.iri, ()))
        pairs += [(value.subject, Datum.of(value)) for value in self._values.get(prop.iri, ())]
        index = defaultdict(list)
        for s, o in dict.fromkeys(pairs):
            index[o if prop.inverted else s].append(s if prop.inverted else o)
        return dict(index)

    @cached_property
    def _blank_links(self) -> dict[str, list[tuple[str, str]]]:
        index = defaultdict(list)
        for s, p, o in self._kg.blank_links:
            index[p].append((s, o))
        return dict(index)

    @cached_property
    def _values(self) -> dict[str, list[Value]]:
        index = defaultdict(list)
        for value in self._kg.values:
            index[value.predicate].append(value)
        return dict(index)

    @cached_property
    def _other_properties(self) -> dict[Node, list[Property]]:
        index = defaultdict(set)
        for name, prop in self.other_uses():
            index[name].add(prop)
        return {name: sorted(props) for name, props in index.items()}
