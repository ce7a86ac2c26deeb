"""What every reader returns."""

from collections import Counter
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, NamedTuple

from kelpie_sem.kg.links import Link as Link
from kelpie_sem.kg.links import Links

if TYPE_CHECKING:
    from kelpie_sem.kg.readers.review import Review


class Value(NamedTuple):
    """A triple whose object is a literal."""

    subject: str
    predicate: str
    text: str
    language: str = ""
    datatype: str = ""


class Table(NamedTuple):
    """How a table was read."""

    kind: str  # "facts" or "nodes"
    columns: list[str]  # of the subject, relation and object; or of the entity, its name and its class
    header: list[str]
    is_chosen: bool  # by the user


@dataclass
class Statements:
    """Triples as written, in order. A term is an IRI, a name from a table, or a blank node (`_:id`)."""

    links: list[Link] = field(default_factory=list)
    rows: list[Links] = field(default_factory=list)  # the further links of tables, by the user's own properties
    values: list[Value] = field(default_factory=list)
    prefixes: set[tuple[str, str]] = field(default_factory=set)
    left_out: Counter[str] = field(default_factory=Counter)
    tables: dict[str, Table] = field(default_factory=dict)
    described: dict[str, list[str]] = field(default_factory=dict)  # the entities of each table of nodes
    review: Review | None = None  # of a file that is a reviewed list; its accepted links are the `links`

    def __len__(self) -> int:
        return len(self.links) + sum(map(len, self.rows)) + len(self.values)

    def extend(self, other: Statements) -> None:
        self.links += other.links
        self.rows += other.rows
        self.values += other.values
        self.prefixes |= other.prefixes
        self.left_out += other.left_out
        self.tables |= other.tables
        self.described |= other.described
