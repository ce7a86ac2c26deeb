"""The parts of an ontology that take several triples to write: lists, restrictions and the like."""

from collections import defaultdict
from typing import NamedTuple

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import BLANK, OWL, RDF, TYPE, XSD, is_blank
from kelpie_sem.semantics.atoms import Property
from kelpie_sem.semantics.literals import ANY_LITERAL, Datum, Node

UNNAMED = BLANK + "unnamed"  # how a proof shows a blank node, whose id means nothing
THING, NOTHING = OWL + "Thing", OWL + "Nothing"
SOME, ONLY, VALUE = OWL + "someValuesFrom", OWL + "allValuesFrom", OWL + "hasValue"
UNION, DISJOINT_UNION, INTERSECTION = OWL + "unionOf", OWL + "disjointUnionOf", OWL + "intersectionOf"
ONE_OF, COMPLEMENT, INVERSE = OWL + "oneOf", OWL + "complementOf", OWL + "inverseOf"
NEGATION = OWL + "assertionProperty"

AT_MOST = (OWL + "maxCardinality", OWL + "maxQualifiedCardinality")
EXACTLY = (OWL + "cardinality", OWL + "qualifiedCardinality")
AT_LEAST = (OWL + "minCardinality", OWL + "minQualifiedCardinality")
RESTRICTIONS = (SOME, ONLY, VALUE, *AT_MOST, *EXACTLY, *AT_LEAST, OWL + "hasSelf")

_STRUCTURAL = (OWL, RDF + "first", RDF + "rest", XSD)


class Restriction(NamedTuple):
    """A class that is defined by a property. The `filler` is a class, a value, or None for anything."""

    name: str
    kind: str
    prop: Property
    filler: Node | None
    number: int | None
    axiom: Triple


class Expressions:
    """The ontology's triples by subject. An individual in them goes by the name that owl:sameAs has merged it into."""

    def __init__(self, kg: KnowledgeGraph) -> None:
        self._aliases = kg.aliases
        self._about: dict[str, dict[str, Node]] = defaultdict(dict)
        self.with_values = [value for value in kg.values if value.predicate.startswith(_STRUCTURAL)]
        for s, p, o in kg.schema:
            if p.startswith(_STRUCTURAL) or (p == TYPE and o.startswith(OWL + "All")):
                self._about[s][p] = o
        for value in self.with_values:
            self._about[value.subject][value.predicate] = Datum.of(value)

    def about(self, subject: Node | None) -> dict[str, Node]:
        return self._about.get(subject, {}) if isinstance(subject, str) else {}

    def is_list(self, node: str) -> bool:
        return RDF + "first" in self.about(node)

    def members(self, cell: Node | None) -> list[Node]:
        found: dict[Node | None, Node] = {}
        while RDF + "first" in (parts := self.about(cell)) and cell not in found:
            found[cell] = parts[RDF + "first"]
            cell = parts.get(RDF + "rest")
        return list(found.values())

    def terms(self, cell: Node | None) -> list[str]:
        """Return the members of a list that are no literals."""
        return [member for member in self.members(cell) if isinstance(member, str)]

    def individual(self, node: Node) -> Node:
        return self._aliases.get(node, node) if isinstance(node, str) else node

    def restriction(self, name: str, kind: str) -> Restriction | None:
        """Return None for one that lacks a part."""
        parts = self.about(name)
        prop, given = parts.get(OWL + "onProperty"), parts.get(kind)
        if not isinstance(prop, str) or given is None:
            return None
        axiom = Triple(name, kind, written(given))
        if kind == VALUE:
            return Restriction(name, kind, Property(prop), self.individual(given), None, axiom)
        filler, number = given, None
        if isinstance(given, Datum):
            filler = parts.get(OWL + "onClass") or parts.get(OWL + "onDataRange") or THING
            number = int(given.text) if given.text.isdecimal() and len(given.text) < 10 else None
        return Restriction(
            name, kind, Property(prop), None if filler in {THING, ANY_LITERAL} else filler, number, axiom
        )

    def negation(self, name: str) -> tuple[str, str, Node] | None:
        """Return the link that a negative assertion denies."""
        parts = self.about(name)
        source, prop = parts.get(OWL + "sourceIndividual"), parts.get(NEGATION)
        target = parts.get(OWL + "targetIndividual") or parts.get(OWL + "targetValue")
        if not isinstance(source, str) or not isinstance(prop, str) or target is None:
            return None
        return self._aliases.get(source, source), prop, self.individual(target)


def written(node: Node) -> str:
    return node if isinstance(node, str) else node.written


def shown(*nodes: Node) -> Triple:
    """Return a triple without the ids of its blank nodes, which differ from run to run."""
    return Triple(*(UNNAMED if is_blank(term) else term for term in map(written, nodes)))


def is_named(node: Node) -> bool:
    """A blank node may be any other node, so it is never counted as different from one."""
    return not isinstance(node, str) or not is_blank(node)
