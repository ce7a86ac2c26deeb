"""What every reader returns."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

if TYPE_CHECKING:
    from kelpie_sem.kg.readers.review import Review

Link = tuple[str, str, str]


class Value(NamedTuple):
    """A triple whose object is a literal."""

    subject: str
    predicate: str
    text: str
    language: str = ""
    datatype: str = ""


@dataclass
class Statements:
    """Triples as written, in order. A term is an IRI, a name from a table, or a blank node (`_:id`)."""

    links: list[Link] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    prefixes: set[tuple[str, str]] = field(default_factory=set)
    left_out: Counter[str] = field(default_factory=Counter)
    review: "Review | None" = None  # of a file that is a reviewed list; its accepted links are the `links`

    def __len__(self) -> int:
        return len(self.links) + len(self.values)

    def extend(self, other: "Statements") -> None:
        self.links += other.links
        self.values += other.values
        self.prefixes |= other.prefixes
        self.left_out += other.left_out
