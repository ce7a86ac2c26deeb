"""The named classes of each individual, and the entities that have the same ones."""

import itertools
from collections import Counter
from collections.abc import Iterator
from functools import cache, cached_property

import numpy as np

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.shelf import Shelf
from kelpie_sem.semantics.atoms import Property
from kelpie_sem.semantics.classes import NO_CLASSES, ClassSet
from kelpie_sem.semantics.closure import Closure
from kelpie_sem.semantics.expressions import is_named


class Types:
    """Sets of classes are bit sets. Entities with the same named classes form a *block*, as do the untyped ones."""

    def __init__(self, kg: KnowledgeGraph, closure: Closure, shelf: Shelf) -> None:
        self._kg = kg
        self._bits = closure.bits
        self._classes = closure.rules.classes
        self.asserted = closure.stated.classes
        self.blocks, first_members = shelf.arrays("blocks", self._find_blocks)
        of_members = (self._bits.get(kg.entities[entity], NO_CLASSES) for entity in first_members.tolist())
        self.block_bits = [bits & self._classes.named for bits in of_members]

    def _find_blocks(self) -> list[np.ndarray]:
        """Return each entity's block, and each block's first entity."""
        numbers: dict[ClassSet, int] = {}
        block_of = cache(lambda bits: numbers.setdefault(bits & self._classes.named, len(numbers)))
        of_entities = map(self._bits.get, self._kg.entities.terms, itertools.repeat(NO_CLASSES))
        blocks = np.fromiter(map(block_of, of_entities), np.int64)
        return [blocks, np.unique(blocks, return_index=True)[1]]

    def __bool__(self) -> bool:
        """Tell whether any entity has a class."""
        return any(self.block_bits)

    def classes(self, individual: str) -> list[str]:
        """Return all the named classes of an individual."""
        return self.named(self._bits.get(individual, NO_CLASSES))

    def most_specific(self, individual: str) -> list[str]:
        """Return the classes that imply all the others. Of equivalent ones, that which the data uses most."""
        lowest = self.lowest(self._bits.get(individual, NO_CLASSES) & self._classes.named)
        return sorted((min(self.equivalents(name), key=self._preference) for name in lowest), key=self._preference)

    def lowest(self, bits: ClassSet) -> Iterator[str]:
        return self._classes.lowest(bits)

    def equivalents(self, name: str) -> Iterator[str]:
        return self._classes.equivalents(name)

    def excluded_by(self, bits: ClassSet) -> ClassSet:
        return self._classes.excluded_by(bits)

    def named(self, bits: ClassSet) -> list[str]:
        return sorted(self._classes.names_in(bits & self._classes.named))

    def class_sizes(self) -> dict[str, int]:
        """Return the number of entities in each class that has any."""
        sizes = np.zeros(len(self._classes.names), dtype=np.int64)
        for bits, size in zip(self.block_bits, np.bincount(self.blocks), strict=True):
            sizes[np.asarray(bits.to_array())] += size
        return {name: size for name, size in zip(self._classes.names, sizes.tolist(), strict=True) if size}

    def named_domain(self, prop: Property) -> ClassSet:
        """Return the named classes that the property gives to its subjects."""
        return self._classes.domain(prop) & self._classes.named

    def individuals(self) -> list[str]:
        """Return the named individuals that have a class, whether or not they have facts."""
        return sorted(name for name, bits in self._bits.items() if bits and isinstance(name, str) and is_named(name))

    def implied_by(self, name: str) -> ClassSet:
        """Return a class and its named ancestors."""
        return self._classes.implied_by(name) & self._classes.named

    def members(self, name: str) -> np.ndarray:
        """Tell for each entity whether it is in the class."""
        return np.array([self._classes.has(bits, name) for bits in self.block_bits], dtype=bool)[self.blocks]

    @cached_property
    def _assertion_counts(self) -> Counter[str]:
        return Counter(name for names in self.asserted.values() for name in names)

    def _preference(self, name: str) -> tuple[int, bool, str]:
        return -self._assertion_counts[name], name not in self._kg.names.labels, name
