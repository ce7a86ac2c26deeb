"""The classes of each individual, and why it has them."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Mapping
from functools import cached_property
from itertools import takewhile

import numpy as np

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Row
from kelpie_sem.kg.roles import is_reciprocal, relation_of
from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import OWL, TYPE, UNIVERSAL_CLASSES, is_blank, is_user_term
from kelpie_sem.semantics.proof import Proof
from kelpie_sem.semantics.schema import UNNAMED, Property, Schema, shown


def property_of(kg: KnowledgeGraph, role: int) -> Property:
    return Property(kg.relations[relation_of(role)], is_reciprocal(role))


def positions(bits: int) -> Iterator[int]:
    """Yield the members of a bit set."""
    while bits:
        position = bits.bit_length() - 1
        yield position
        bits ^= 1 << position


class Types:
    """Classes by assertion, domain and range, closed upwards. Sets of classes are bit sets inside.

    Entities with the same named classes form a *block*; the untyped ones form a block too.
    """

    def __init__(self, kg: KnowledgeGraph, schema: Schema, extra: Mapping[str, list[str]] | None = None) -> None:
        self._kg = kg
        self._schema = schema
        self._extra = extra or {}
        self.asserted: dict[str, list[str]] = defaultdict(list)
        for individual, _, name in kg.types:
            if name not in UNIVERSAL_CLASSES:
                self.asserted[individual].append(name)
        direct = {name for table in (self.asserted, self._extra) for names in table.values() for name in names}
        direct.update(name for entries in schema.domains.values() for name, _ in entries)
        direct.update(name for members, _ in schema.disjoint for name in members)
        self._classes, self._above = schema.classes.closure(sorted(direct))
        self._named = sum(1 << i for i, name in enumerate(self._classes) if is_user_term(name))
        self._domains: dict[Property, int] = {}
        self._bits = self._infer()

        numbers: dict[int, int] = {}
        named = (self._bits.get(entity, 0) & self._named for entity in kg.entities.terms)
        self.blocks = np.array([numbers.setdefault(bits, len(numbers)) for bits in named], dtype=np.int64)
        self.block_bits = list(numbers)

    def __bool__(self) -> bool:
        """Tell whether any entity has a class."""
        return any(self.block_bits)

    def classes(self, individual: str) -> list[str]:
        """Return all the named classes of an individual."""
        return self.named(self._bits.get(individual, 0))

    def most_specific(self, individual: str) -> list[str]:
        """Return the classes that imply all the others. Of equivalent ones, that which the data uses most."""
        lowest = self.lowest(self._bits.get(individual, 0) & self._named)
        return sorted(
            (min(self.equivalents(self._classes[i]), key=self._preference) for i in lowest), key=self._preference
        )

    def lowest(self, bits: int) -> Iterator[int]:
        """Yield the positions of the fewest classes that imply the whole set."""
        while bits:
            yield (position := bits.bit_length() - 1)
            bits &= ~self._above[self._classes[position]]

    def named(self, bits: int) -> list[str]:
        return sorted(self._classes[position] for position in positions(bits & self._named))

    def has(self, classes: int) -> np.ndarray:
        """Tell for each entity whether it is in all the classes of a bit set."""
        return np.array([not classes & ~bits for bits in self.block_bits], dtype=bool)[self.blocks]

    def class_sizes(self) -> dict[str, int]:
        """Return the number of entities in each class that has any."""
        sizes = np.zeros(len(self._classes), dtype=np.int64)
        length = len(self._classes) // 8 + 1
        for bits, size in zip(self.block_bits, np.bincount(self.blocks), strict=True):
            packed = np.frombuffer(bits.to_bytes(length, "little"), dtype=np.uint8)
            sizes += size * np.unpackbits(packed, count=len(sizes), bitorder="little")
        return {name: size for name, size in zip(self._classes, sizes.tolist(), strict=True) if size}

    def named_domain(self, prop: Property) -> int:
        """Return the named classes that the property gives to its subjects."""
        return self._domain(prop) & self._named

    def why(self, individual: str, name: str) -> Proof | None:
        """Return a shortest proof that the individual is in the class, if there is one."""
        return self._why(list(self._sources(individual)), name)

    def clash(self, individual: str) -> Proof | None:
        """Return a proof that the individual is in two disjoint classes, if it is."""
        clash = self._clash(self._bits.get(individual, 0))
        return clash and self._prove(list(self._sources(individual)), *clash)

    def clash_with(self, individual: str, prop: Property) -> Proof | None:
        """Return a proof that being a subject of the property would bring a new clash, if it would."""
        return self._new_clash(individual, self._domain(prop), self._domain_sources(prop, ()))

    def clash_with_class(self, individual: str, name: str) -> Proof | None:
        """Return a proof that the individual cannot be in the class, if there is one."""
        bits = 0
        for implied in self._schema.classes.above(name):
            bits |= self._above.get(implied, 0)
        return self._new_clash(individual, bits, [(name, Proof())])

    def individuals(self) -> list[str]:
        """Return the named individuals that have a class, whether or not they have facts."""
        return sorted(name for name, bits in self._bits.items() if bits and not is_blank(name))

    def equivalents(self, name: str) -> Iterator[str]:
        """Yield the class and its named equivalents. They are numbered in a run, below all their ancestors."""
        above = self._above[name]
        upwards = (self._classes[i] for i in positions(above & self._named))
        return takewhile(lambda other: self._above[other] == above, upwards)

    def implied_by(self, name: str) -> int:
        """Return a class and its named ancestors; for a class that nothing is in, a set that nothing has."""
        return self._above[name] & self._named if name in self._above else -1

    def excluded_by(self, bits: int) -> int:
        """Return the classes that are declared disjoint with one of these."""
        excluded = 0
        for group, _ in self._disjoint_groups:
            excluded |= group & ~bits if group & bits else 0
        return excluded

    def _infer(self) -> dict[str, int]:
        bits: dict[str, int] = defaultdict(int)
        for table in (self.asserted, self._extra):
            for individual, names in table.items():
                for name in names:
                    bits[individual] |= self._above[name]
        if self._schema.domains:
            kg = self._kg
            by_role = [self._domain(property_of(kg, role)) for role in range(2 * len(kg.relations))]
            for entity, role in kg.stated.queries.tolist():
                bits[kg.entities.terms[entity]] |= by_role[role]
            for individual, uses in self._other_uses.items():
                for prop in uses:
                    bits[individual] |= self._domain(prop)
        return dict(bits)

    @cached_property
    def _other_uses(self) -> dict[str, dict[Property, Triple]]:
        """The properties that link each individual to a literal or a blank node."""
        uses: dict[str, dict[Property, Triple]] = defaultdict(dict)
        ends = {(s, p, False) for s, p, *_ in self._kg.values} | {(s, p, False) for s, p, _ in self._kg.blank_links}
        ends |= {(o, p, True) for _, p, o in self._kg.blank_links}
        for name, p, inverted in sorted(end for end in ends if not is_blank(end[0])):
            if self._domain(Property(p, inverted)):
                uses[name][Property(p, inverted)] = Triple(UNNAMED, p, name) if inverted else Triple(name, p, UNNAMED)
        return dict(uses)

    def _domain(self, prop: Property) -> int:
        if prop not in self._domains:
            bits = 0
            for implied in self._schema.properties.above(prop):
                for name, _ in self._schema.domains.get(implied, ()):
                    bits |= self._above[name]
            self._domains[prop] = bits
        return self._domains[prop]

    def _sources(self, individual: str) -> Iterator[tuple[str, Proof]]:
        """Yield each class that the individual has before the class hierarchy is applied."""
        for name in sorted(self.asserted.get(individual, ())):
            yield name, Proof((shown((individual, TYPE, name)),))
        kg = self._kg
        if (entity := kg.entities.ids.get(individual)) is not None:
            rows = kg.stated.rows_about(entity)
            for _, role, answer in rows[np.unique(rows[:, 1], return_index=True)[1]].tolist():
                yield from self._domain_sources(property_of(kg, role), (kg.triple(Row(entity, role, answer).fact),))
        for prop, triple in self._other_uses.get(individual, {}).items():
            yield from self._domain_sources(prop, (triple,))

    def _domain_sources(self, prop: Property, facts: tuple[Triple, ...]) -> Iterator[tuple[str, Proof]]:
        properties = self._schema.properties
        for implied in properties.above(prop):
            for name, axiom in self._schema.domains.get(implied, ()):
                yield name, Proof.of(facts, [*properties.why(prop, implied), axiom])

    def _why(self, sources: list[tuple[str, Proof]], name: str) -> Proof | None:
        classes = self._schema.classes
        proofs = [
            proof + Proof.of(axioms=classes.why(source, name))
            for source, proof in sources
            if name in classes.above(source)
        ]
        return min(proofs, key=lambda proof: len(proof.axioms), default=None)

    def _new_clash(self, individual: str, bits: int, sources: Iterable[tuple[str, Proof]]) -> Proof | None:
        own = self._bits.get(individual, 0)
        clash = self._clash(own | bits, bits & ~own)
        return clash and self._prove([*self._sources(individual), *sources], *clash)

    def _prove(self, sources: list[tuple[str, Proof]], first: str, second: str, axiom: Triple) -> Proof:
        one, other = (self._why(sources, name) or Proof() for name in (first, second))
        return one + other + Proof(axioms=(axiom,))

    @cached_property
    def _disjoint_groups(self) -> list[tuple[int, Triple | None]]:
        position = {name: i for i, name in enumerate(self._classes)}
        return [(sum({1 << position[m] for m in members}), axiom) for members, axiom in self._schema.disjoint]

    def _clash(self, bits: int, among: int = -1) -> tuple[str, str, Triple] | None:
        """Return two disjoint classes of the set, at least one of them from `among`."""
        if not among:
            return None
        for group, axiom in self._disjoint_groups:
            both = group & bits
            if both & among and both.bit_count() > 1:
                first = min(self._classes[i] for i in positions(both & among))
                second = min(name for i in positions(both) if (name := self._classes[i]) != first)
                return first, second, axiom or shown((first, OWL + "disjointWith", second))
        return None

    @cached_property
    def _assertion_counts(self) -> Counter[str]:
        return Counter(name for names in self.asserted.values() for name in names)

    def _preference(self, name: str) -> tuple[int, bool, str]:
        return -self._assertion_counts[name], name not in self._kg.names.labels, name
