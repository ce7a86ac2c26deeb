"""The axioms of an ontology that the built-in reasoner uses, indexed for look-up."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from kelpie_sem.kg.statements import Link
from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import BLANK, OWL, RDF, RDFS, TYPE, is_blank
from kelpie_sem.semantics.hierarchy import Hierarchy

UNNAMED = BLANK + "unnamed"  # how an axiom shows a blank node, whose id means nothing

_UNIONS = {OWL + "unionOf", OWL + "disjointUnionOf"}
_LISTS = {OWL + "intersectionOf", OWL + "propertyChainAxiom", OWL + "members", *_UNIONS}
_TRAITS = ("Functional", "InverseFunctional", "Symmetric", "Asymmetric", "Transitive", "Irreflexive")
_TRAIT_OF = {f"{OWL}{trait}Property": trait for trait in _TRAITS}


class Property(NamedTuple):
    """A property read forwards or backwards."""

    iri: str
    inverted: bool = False

    @property
    def inverse(self) -> "Property":
        return Property(self.iri, not self.inverted)


class Schema:
    """Every axiom about a property is also stored for its inverse, so that rules need one direction only.

    Each entry keeps its axiom as a triple, for proofs. An axiom over a list is split into one triple for each
    member, such as (Animal, owl:unionOf, Cat).
    """

    def __init__(self, triples: Iterable[Link]) -> None:
        self.classes: Hierarchy[str] = Hierarchy()
        self.properties: Hierarchy[Property] = Hierarchy()
        self.domains: dict[Property, list[tuple[str, Triple]]] = defaultdict(list)
        self.functional: dict[Property, Triple] = {}
        self.transitive: dict[Property, Triple] = {}
        self.irreflexive: dict[Property, Triple] = {}
        self.chains: dict[Property, list[tuple[tuple[Property, ...], list[Triple]]]] = defaultdict(list)
        self.exclusive: dict[Property, list[tuple[Property, Triple]]] = defaultdict(list)
        self.disjoint: list[tuple[list[str], Triple | None]] = []  # groups of pairwise disjoint classes
        self.used: Counter[str] = Counter()  # axioms by kind
        self.unused: Counter[str] = Counter()

        ordered = sorted(triples, key=shown)
        self._cells = {(s, p): o for s, p, o in ordered if p in {RDF + "first", RDF + "rest"}}
        self._kinds = {s: o for s, p, o in ordered if p == TYPE and o.startswith(OWL + "All")}
        for s, p, o in ordered:
            if self._add(s, p, o):
                self.used[o if p == TYPE else p] += 1
            elif p != TYPE and not p.startswith(RDF) and p not in {OWL + "imports", OWL + "sameAs"}:
                self.unused[p] += 1

    def _add(self, s: str, p: str, o: str) -> bool:
        """Index one triple, and tell whether it was an axiom of a kind that is used."""
        axiom = shown((s, p, o))
        if p in _LISTS:
            return self._add_list(axiom, s, list(self._members(o)))
        if p in {RDFS + "subClassOf", OWL + "equivalentClass"}:
            self.classes.add(s, o, axiom, both_ways=p == OWL + "equivalentClass")
        elif p in {RDFS + "subPropertyOf", OWL + "equivalentProperty", OWL + "inverseOf"}:
            self._imply(Property(s), Property(o, p == OWL + "inverseOf"), axiom, p != RDFS + "subPropertyOf")
        elif p in {RDFS + "domain", RDFS + "range"}:
            self.domains[Property(s, p == RDFS + "range")].append((o, axiom))
        elif p in {OWL + "disjointWith", OWL + "complementOf"}:
            self.disjoint.append(([s, o], axiom))
        elif p == OWL + "propertyDisjointWith":
            self._exclude(Property(s), Property(o), axiom)
        elif p == TYPE and o in _TRAIT_OF:
            self._add_trait(Property(s), _TRAIT_OF[o], axiom)
        else:
            return False
        return True

    def _add_list(self, axiom: Triple, owner: str, members: list[str]) -> bool:
        kind = self._kinds.get(owner) if axiom.predicate == OWL + "members" else axiom.predicate
        parts = [shown((owner, axiom.predicate, member)) for member in members]
        if kind in {OWL + "disjointUnionOf", OWL + "AllDisjointClasses"}:
            self.disjoint.append((members, None))
        if kind in _UNIONS or kind == OWL + "intersectionOf":
            for member, part in zip(members, parts, strict=True):
                self.classes.add(*((member, owner) if kind in _UNIONS else (owner, member)), part)
        elif kind == OWL + "AllDisjointProperties":
            for i, first in enumerate(members):
                for second in members[:i]:
                    pair = shown((first, OWL + "propertyDisjointWith", second))
                    self._exclude(Property(first), Property(second), pair)
        elif kind == OWL + "propertyChainAxiom" and members:
            steps = tuple(map(Property, members))
            self.chains[Property(owner)].append((steps, parts))
            self.chains[Property(owner, True)].append((tuple(step.inverse for step in steps[::-1]), parts))
        return kind not in {None, OWL + "AllDifferent"}

    def _add_trait(self, forward: Property, trait: str, axiom: Triple) -> None:
        if trait.endswith("Functional"):
            self.functional[forward if trait == "Functional" else forward.inverse] = axiom
        elif trait == "Symmetric":
            self._imply(forward, forward.inverse, axiom, both_ways=False)
        elif trait == "Asymmetric":
            self._exclude(forward, forward.inverse, axiom)
        else:
            table = self.transitive if trait == "Transitive" else self.irreflexive
            table[forward] = table[forward.inverse] = axiom

    def _imply(self, lower: Property, upper: Property, axiom: Triple, both_ways: bool) -> None:
        self.properties.add(lower, upper, axiom, both_ways)
        self.properties.add(lower.inverse, upper.inverse, axiom, both_ways)

    def _exclude(self, first: Property, second: Property, axiom: Triple) -> None:
        for one, other in dict.fromkeys(
            [(first, second), (second, first), (first.inverse, second.inverse), (second.inverse, first.inverse)]
        ):
            self.exclusive[one].append((other, axiom))

    def _members(self, cell: str) -> Iterator[str]:
        seen = set()
        while (cell, RDF + "first") in self._cells and cell not in seen:
            seen.add(cell)
            yield self._cells[cell, RDF + "first"]
            cell = self._cells.get((cell, RDF + "rest"), "")


def shown(link: Link) -> Triple:
    """Return a triple without the ids of its blank nodes, which differ from run to run."""
    s, p, o = link
    return Triple(UNNAMED if is_blank(s) else s, p, UNNAMED if is_blank(o) else o)
