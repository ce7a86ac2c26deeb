"""Sets of classes as compressed bit sets."""

import operator
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cache, cached_property, reduce
from itertools import groupby, takewhile

from pyroaring import FrozenBitMap

from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import OWL, is_user_term
from kelpie_sem.semantics.atoms import Implication, Premises, Property
from kelpie_sem.semantics.expressions import NOTHING, THING
from kelpie_sem.semantics.schema import Schema

ClassSet = FrozenBitMap  # of the classes' numbers
NO_CLASSES = ClassSet()


class Classes:
    """Numbers the classes top down. `above` has each class with all that it implies, itself included."""

    def __init__(self, schema: Schema, asserted: Iterable[str]) -> None:
        self._schema = schema
        self.names, self.above = schema.classes.closure(sorted({*asserted, *schema.ruled_classes(), THING, NOTHING}))
        self.position = {name: i for i, name in enumerate(self.names)}
        self.named = self.set_of(filter(is_user_term, self.names))
        self.domain = cache(self._domain)
        self.has_domains = bool(schema.domains)

    def set_of(self, names: Iterable[str]) -> ClassSet:
        return ClassSet([self.position[name] for name in names])

    def names_in(self, bits: ClassSet) -> Iterator[str]:
        return map(self.names.__getitem__, bits)

    def has(self, bits: ClassSet, name: str) -> bool:
        return name in self.position and self.position[name] in bits

    def implied_by(self, name: str) -> ClassSet:
        """As `above`, but also for a class that nothing is in, and that so has no number."""
        if name in self.above:
            return self.above[name]
        return self.set_of(upper for upper in self._schema.classes.above(name) if upper in self.position)

    def lowest(self, bits: ClassSet) -> Iterator[str]:
        """Yield the fewest classes that imply the whole set."""
        while bits:
            yield (name := self.names[bits.max()])
            bits = bits - self.above[name]

    def equivalents(self, name: str) -> Iterator[str]:
        """Yield the class and its named equivalents. They are numbered in a run, below all their ancestors."""
        above = self.above[name]
        return takewhile(
            lambda other: self.above[other] == above, map(self.names.__getitem__, reversed(list(above & self.named)))
        )

    def domain_sources(self, prop: Property) -> Iterator[tuple[str, Premises]]:
        """Yield the classes that the property gives to its subjects, before the class hierarchy is applied."""
        for upper in self._schema.over(prop):
            for name, axiom in self._schema.domains.get(upper, ()):
                yield name, (Implication(prop, upper), axiom)

    def excluded_by(self, bits: ClassSet) -> ClassSet:
        """Return the classes that are declared disjoint with one of these, or with one that they imply."""
        return _union(self._excluded[name] for name in self.lowest(bits)) if self._schema.disjoint else NO_CLASSES

    def clash(self, bits: ClassSet, among: ClassSet | None = None) -> tuple[str, str, Triple] | None:
        """Return two disjoint classes of the set, at least one of them from `among`, and the axiom."""
        if not (clashing := self.excluded_by(bits) & (bits if among is None else among)):
            return None
        first = min(self.names_in(clashing), key=_named_first)
        for members, axiom in self._groups[first]:
            if others := [
                name for name in members if self.has(bits, name) and (name != first or members.count(name) > 1)
            ]:
                second = min(others, key=_named_first)
                return first, second, axiom or Triple(first, OWL + "disjointWith", second)
        return None

    def _domain(self, prop: Property) -> ClassSet:
        return _union(self.above[name] for name, _ in self.domain_sources(prop))

    @cached_property
    def _groups(self) -> dict[str, list[tuple[list[str], Triple | None]]]:
        groups = defaultdict(list)
        for members, axiom in self._schema.disjoint:
            for name in set(members):
                groups[name].append((members, axiom))
        return groups

    @cached_property
    def _excluded(self) -> dict[str, ClassSet]:
        found: dict[str, list[ClassSet]] = defaultdict(list)
        for members, _ in self._schema.disjoint:
            group = self.set_of(members)
            for name, times in Counter(members).items():  # one that is listed twice is disjoint with itself
                found[name].append(group if times > 1 else group - self.set_of([name]))
        excluded: dict[str, ClassSet] = {}
        for _, run in groupby(self.names, lambda name: self.above[name].max()):
            same = list(run)
            parents = {parent for name in same for parent in self._schema.classes.parents.get(name, ())}
            inherited = [excluded[parent] for parent in parents.difference(same)]
            excluded |= dict.fromkeys(same, _union([*inherited, *(own for name in same for own in found[name])]))
        return excluded


def _union(sets: Iterable[ClassSet]) -> ClassSet:
    return reduce(operator.or_, sets, NO_CLASSES)


def _named_first(name: str) -> tuple[bool, str]:
    return not is_user_term(name), name if is_user_term(name) else ""
