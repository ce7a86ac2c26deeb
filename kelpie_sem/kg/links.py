"""Many links at once, as numbers. Millions of them as tuples would take most of the time and memory of loading."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kelpie_sem.kg.index import Ids, distinct

Link = tuple[str, str, str]


def _numbering() -> defaultdict[object, int]:
    """Return a table that gives each new key the next number."""
    return defaultdict(itertools.count().__next__)


def _numbered(items: Iterable[object], numbers: defaultdict[object, int]) -> NDArray[np.int32]:
    return np.fromiter(map(numbers.__getitem__, items), dtype=np.int32)


@dataclass(frozen=True)
class Links:
    """Each line of `ids` (links, 3) has the positions of a subject, a predicate and an object among the `terms`."""

    terms: Sequence[str]
    ids: NDArray[np.int32] | Ids

    @classmethod
    def of(cls, links: Iterable[Link]) -> Links:
        numbers = _numbering()
        ids = _numbered(itertools.chain.from_iterable(links), numbers).reshape(-1, 3)
        return cls(list(map(str, numbers)), ids)

    @classmethod
    def joining(cls, parts: Sequence[Links]) -> Links:
        """Return all their links, in order. A term that stands twice becomes one."""
        numbers = _numbering()
        ids = [_numbered(part.terms, numbers)[part.ids] for part in parts]
        return cls(list(map(str, numbers)), np.concatenate(ids))

    def __len__(self) -> int:
        return len(self.ids)

    def where(self, chosen: np.ndarray) -> Links:
        return Links(self.terms, self.ids[chosen])

    def have(self, column: int, is_wanted: Callable[[str], bool]) -> NDArray[np.bool_]:
        """Tell for each link whether its subject (0), predicate (1) or object (2) is wanted."""
        used = self.used(column)
        verdicts = np.zeros(len(self.terms), dtype=bool)
        verdicts[used] = np.fromiter(map(is_wanted, map(self.terms.__getitem__, used.tolist())), dtype=bool)
        return verdicts[self.ids[:, column]]

    def used(self, *columns: int) -> Ids:
        """Return the positions of the terms that stand in these columns."""
        is_used = np.zeros(len(self.terms), dtype=bool)
        for column in columns:
            is_used[self.ids[:, column]] = True
        return np.flatnonzero(is_used)

    def terms_in(self, *columns: int) -> list[str]:
        return [self.terms[i] for i in self.used(*columns).tolist()]

    def without_repeats(self) -> Links:
        return Links(self.terms, distinct(self.ids))

    def with_ends(self, rename: Callable[[str], str]) -> Links:
        """Return the links with other names for their subjects and objects."""
        ids = self.ids + np.array([len(self.terms), 0, len(self.terms)])
        return Links.joining([Links([*self.terms, *map(rename, self.terms)], ids)])

    def triples(self) -> list[Link]:
        if not len(self):
            return []
        return list(zip(*np.array(self.terms, dtype=object)[self.ids.T].tolist(), strict=True))
