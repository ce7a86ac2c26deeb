"""The axioms of an ontology that the built-in reasoner uses, indexed for look-up."""

from collections import Counter, defaultdict
from functools import cache

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import OWL, RDF, RDFS, SAME_AS, SUBCLASS_OF, TYPE, XSD, is_user_term
from kelpie_sem.semantics import expressions as owl
from kelpie_sem.semantics.atoms import Edge, Property
from kelpie_sem.semantics.expressions import Expressions, Restriction, shown
from kelpie_sem.semantics.hierarchy import Hierarchy
from kelpie_sem.semantics.literals import Datum, Node, is_datatype
from kelpie_sem.semantics.restrictions import classes_that_matter, relate_restrictions

CHAIN, KEY, DIFFERENT = OWL + "propertyChainAxiom", OWL + "hasKey", OWL + "differentFrom"

_GROUPS = {OWL + "members", OWL + "distinctMembers"}
_TRAITS = ("Functional", "InverseFunctional", "Symmetric", "Asymmetric", "Transitive", "Irreflexive")
_TRAIT_OF = {f"{OWL}{trait}Property": trait for trait in _TRAITS}
_UNUSED_TRAITS = {OWL + "ReflexiveProperty"}
_NO_AXIOMS = {  # parts of another, or notes
    OWL + name
    for name in (
        *("onProperty", "onClass", "onDataRange", "onDatatype", "sourceIndividual", "targetIndividual", "targetValue"),
        *("imports", "versionIRI", "versionInfo", "priorVersion", "deprecated", "backwardCompatibleWith"),
        *("incompatibleWith", "annotatedSource", "annotatedProperty", "annotatedTarget"),
    )
}


class Schema:
    """Every axiom about a property is also stored for its inverse, so that rules need one direction only.

    Each entry keeps its axiom as a triple, for proofs. One member's part in a list is a triple of its own, such as
    (Animal, owl:unionOf, Cat).
    """

    def __init__(self, kg: KnowledgeGraph) -> None:
        self.expressions = Expressions(kg)
        self.classes: Hierarchy[str] = Hierarchy()
        self.properties: Hierarchy[Property] = Hierarchy()
        self.domains: dict[Property, list[tuple[str, Triple]]] = defaultdict(list)
        self.datatypes: list[tuple[Property, str, Triple]] = []  # ranges
        self.functional: dict[Property, Triple] = {}
        self.transitive: dict[Property, Triple] = {}
        self.irreflexive: dict[Property, Triple] = {}
        self.chains: dict[Property, list[tuple[tuple[Property, ...], Triple]]] = defaultdict(list)
        self.exclusive: dict[Property, list[tuple[Property, Triple]]] = defaultdict(list)
        self.disjoint: list[tuple[list[str], Triple | None]] = []  # groups of pairwise disjoint classes
        self.intersections: list[tuple[str, list[str], Triple]] = []
        self.enumerations: list[tuple[str, list[Node], Triple]] = []
        self.restrictions: list[Restriction] = []
        self.keys: list[tuple[str, list[Property], Triple]] = []
        self.denied: dict[Edge, Triple] = {}
        self.different: list[list[str]] = []
        self.impossible: list[str] = []  # individuals that are stated to be in owl:Nothing
        self.used: Counter[str] = Counter()  # axioms by kind
        self.unused: Counter[str] = Counter()
        self._plain_properties: Hierarchy[Property] = Hierarchy()  # with no inverses

        of_values = [
            (value.subject, value.predicate, Datum.of(value).written) for value in self.expressions.with_values
        ]
        for axiom in sorted(map(Triple._make, kg.schema), key=lambda triple: shown(*triple)):
            self._count(axiom, self._add(axiom))
        for axiom in sorted(map(Triple._make, of_values), key=lambda triple: shown(*triple)):
            self._count(axiom, axiom.predicate in owl.RESTRICTIONS and self._add(axiom))
        self._join_same_terms(kg)
        self._drop_idle_restrictions()
        self.under = cache(lambda prop: frozenset(self.properties.below(prop)))
        self.over = cache(lambda prop: tuple(self.properties.above(prop)))

    def _count(self, axiom: Triple, is_used: bool) -> None:
        _, p, o = axiom
        kind = o if p == TYPE else p
        if p in _GROUPS:
            kind = str(self.expressions.about(axiom.subject).get(TYPE, p))
        if is_used:
            self.used[OWL + "NegativePropertyAssertion" if p == owl.NEGATION else kind] += 1
        elif kind in _UNUSED_TRAITS or not (p.startswith((RDF, XSD)) or p in _NO_AXIOMS):
            self.unused[kind] += 1

    def _add(self, axiom: Triple) -> bool:
        """Index one triple, and tell whether it was an axiom of a kind that is used."""
        s, p, o = axiom
        if p in {SUBCLASS_OF, OWL + "equivalentClass"}:
            self.classes.add(s, o, (axiom,), both_ways=p != SUBCLASS_OF)
        elif p in {RDFS + "subPropertyOf", OWL + "equivalentProperty", owl.INVERSE}:
            self._imply(Property(s), Property(o, p == owl.INVERSE), axiom, p != RDFS + "subPropertyOf")
        elif p == RDFS + "range" and is_datatype(o):
            self.datatypes.append((Property(s), o, axiom))
        elif p in {RDFS + "domain", RDFS + "range"}:
            self.domains[Property(s, p == RDFS + "range")].append((o, axiom))
        elif p in {OWL + "disjointWith", owl.COMPLEMENT}:
            self.disjoint.append(([s, o], axiom))
        elif p == OWL + "propertyDisjointWith":
            self._exclude(Property(s), Property(o), axiom)
        elif p == TYPE and o in _TRAIT_OF:
            self._add_trait(Property(s), _TRAIT_OF[o], axiom)
        elif (p, o) == (TYPE, owl.NOTHING):
            self.impossible.append(owl.written(self.expressions.individual(s)))
        elif p == DIFFERENT:
            self.different.append([s, o])
        elif p == SAME_AS:
            return is_user_term(s) and is_user_term(o)
        elif p == owl.NEGATION and (link := self.expressions.negation(s)):
            self.denied[Edge(link[0], Property(link[1]), link[2])] = axiom
        elif p in owl.RESTRICTIONS:
            return self._add_restriction(self.expressions.restriction(s, p))
        else:
            return self._add_list(axiom)
        return True

    def _add_list(self, axiom: Triple) -> bool:
        owner, kind, cell = axiom
        members = self.expressions.terms(cell)
        if kind in _GROUPS:
            kind = str(self.expressions.about(owner).get(TYPE))
        if kind in {owl.DISJOINT_UNION, OWL + "AllDisjointClasses"}:
            self.disjoint.append((members, None))
        if kind in {owl.UNION, owl.DISJOINT_UNION}:
            for member in members:
                self.classes.add(member, owner, (Triple(owner, kind, member),))
        elif kind == owl.INTERSECTION and members:
            self.intersections.append((owner, members, axiom))
            for member in members:
                self.classes.add(owner, member, (Triple(owner, kind, member),))
        elif kind == owl.ONE_OF:
            nodes = list(map(self.expressions.individual, self.expressions.members(cell)))
            self.enumerations.append((owner, nodes, axiom))
        elif kind == OWL + "AllDisjointProperties":
            for i, first in enumerate(members):
                for second in members[:i]:
                    pair = Triple(first, OWL + "propertyDisjointWith", second)
                    self._exclude(Property(first), Property(second), pair)
        elif kind == CHAIN and members:
            steps = tuple(map(Property, members))
            self.chains[Property(owner)].append((steps, axiom))
            self.chains[Property(owner, True)].append((tuple(step.inverse for step in steps[::-1]), axiom))
        elif kind == KEY and members:
            self.keys.append((owner, list(map(Property, members)), axiom))
        elif kind == OWL + "AllDifferent":
            self.different.append(members)
        else:
            return kind == OWL + "AllDisjointClasses"
        return True

    def _add_restriction(self, restriction: Restriction | None) -> bool:
        if restriction is None:
            return False
        is_bound = restriction.kind in {*owl.AT_MOST, *owl.EXACTLY} and restriction.number is not None
        has_facets = OWL + "withRestrictions" in self.expressions.about(restriction.filler)
        is_used = (is_bound or restriction.kind in {owl.SOME, owl.ONLY, owl.VALUE}) and not has_facets
        if is_used:
            self.restrictions.append(restriction)
        return is_used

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
        self.properties.add(lower, upper, (axiom,), both_ways)
        self.properties.add(lower.inverse, upper.inverse, (axiom,), both_ways)
        if not upper.inverted:
            self._plain_properties.add(lower, upper, (axiom,), both_ways)

    def _exclude(self, first: Property, second: Property, axiom: Triple) -> None:
        for one, other in dict.fromkeys(
            [(first, second), (second, first), (first.inverse, second.inverse), (second.inverse, first.inverse)]
        ):
            self.exclusive[one].append((other, axiom))

    def _join_same_terms(self, kg: KnowledgeGraph) -> None:
        """Individuals are merged as they are loaded. Classes and properties that are the same are equivalent."""
        if not kg.aliases:
            return
        classes = {name for _, _, name in kg.types} | self.class_names()
        properties = {*kg.relations.terms, *kg.names.data_properties.terms, *self.property_names()}
        of_classes, of_properties = ({kg.aliases.get(name) for name in names} for names in (classes, properties))
        for s, p, o in kg.schema:
            if p == SAME_AS and s in kg.aliases:
                if kg.aliases[s] in of_classes:
                    self.classes.add(s, o, (Triple(s, p, o),), both_ways=True)
                if kg.aliases[s] in of_properties:
                    self._imply(Property(s), Property(o), Triple(s, p, o), both_ways=True)

    def _drop_idle_restrictions(self) -> None:
        """No rule follows from "every hand has some finger" alone, and ontologies have thousands of those."""
        mattering = classes_that_matter(self)
        related = relate_restrictions(self.restrictions, mattering, self.classes, self._plain_properties)
        for restriction in self.restrictions:
            if restriction.kind == owl.SOME and restriction.name not in mattering and restriction.name not in related:
                self.used[owl.SOME] -= 1
                self.unused[owl.SOME] += 1
        self.used = +self.used
        self.restrictions = [each for each in self.restrictions if each.kind != owl.SOME or each.name in mattering]
        self.intersections = [each for each in self.intersections if each[0] in mattering]

    def class_names(self) -> set[str]:
        """Return the classes that the axioms mention, unnamed ones too."""
        return {*self.classes.parents, *self.classes.children, *self.ruled_classes()}

    def ruled_classes(self) -> set[str]:
        """Return the classes that some rule or constraint mentions, other than the hierarchy."""
        names = {name for entries in self.domains.values() for name, _ in entries}
        names.update(name for members, _ in self.disjoint for name in members)
        names.update(name for name, _, _ in (*self.intersections, *self.enumerations, *self.keys))
        for each in self.restrictions:
            names.add(each.name)
            if each.kind != owl.VALUE and isinstance(each.filler, str):
                names.add(each.filler)
        return names

    def individual_names(self) -> set[str]:
        nodes = [each.filler for each in self.restrictions if each.kind == owl.VALUE]
        nodes += [node for edge in self.denied for node in (edge.source, edge.target)]
        return {node for node in nodes if isinstance(node, str) and is_user_term(node)}

    def property_names(self) -> set[str]:
        tables = (self.properties.parents, self.properties.children, self.chains, self.domains, self.exclusive)
        props = {prop for table in (*tables, self.functional, self.irreflexive, self.transitive) for prop in table}
        props.update(step for chains in self.chains.values() for steps, _ in chains for step in steps)
        props.update([each.prop for each in self.restrictions], [edge.prop for edge in self.denied])
        return {prop.iri for prop in props}
