"""What the reasoner concludes, and what a conclusion rests on."""

from typing import TYPE_CHECKING, NamedTuple

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Row
from kelpie_sem.kg.roles import is_reciprocal, relation_of, role_of
from kelpie_sem.kg.terms import Triple
from kelpie_sem.semantics.literals import Node

if TYPE_CHECKING:
    from kelpie_sem.semantics.automata import State


class Property(NamedTuple):
    """A property read forwards or backwards."""

    iri: str
    inverted: bool = False

    @property
    def inverse(self) -> Property:
        return Property(self.iri, not self.inverted)


class Edge(NamedTuple):
    """A link, read from its source."""

    source: Node
    prop: Property
    target: Node

    @property
    def reversed(self) -> Edge:
        return Edge(self.target, self.prop.inverse, self.source)

    @property
    def forward(self) -> Edge:
        """The same link, read from its subject."""
        return self.reversed if self.prop.inverted else self


class Member(NamedTuple):
    """That a node is in a class."""

    node: Node
    name: str


class Implication(NamedTuple):
    """That the hierarchy leads from one property up to another."""

    lower: Property
    upper: Property


class Visit(NamedTuple):
    """That a path which a rule follows has come as far as this node and this state of the rule's automaton."""

    node: Node
    rule: int
    state: State
    origin: Node | None  # where the path began, if the rule concludes a link from there


Atom = Edge | Member
Premise = Edge | Member | Implication | Visit | Triple  # a triple is an axiom
Premises = tuple[Premise, ...]


def property_of(kg: KnowledgeGraph, role: int) -> Property:
    return Property(kg.relations[relation_of(role)], is_reciprocal(role))


def role_for(kg: KnowledgeGraph, prop: Property) -> int:
    return role_of(kg.relations.ids[prop.iri], prop.inverted)


def edge_of(kg: KnowledgeGraph, row: Row) -> Edge:
    return Edge(kg.entities[row.entity], property_of(kg, row.role), kg.entities[row.answer])
