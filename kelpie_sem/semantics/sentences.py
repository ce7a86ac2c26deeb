"""Axioms as sentences."""

from collections.abc import Callable
from functools import cache

from kelpie_sem.kg.names import local_name
from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import OWL, TYPE, is_blank
from kelpie_sem.semantics import expressions as owl
from kelpie_sem.semantics.atoms import Member, Property
from kelpie_sem.semantics.expressions import Expressions, Restriction
from kelpie_sem.semantics.literals import Datum, Node, is_datatype
from kelpie_sem.wording import listed, some_of, with_article

_DEEPEST = 6  # of nested expressions, which may also be circular
_TRAITS = {
    "Functional": "is functional: nothing has two",
    "InverseFunctional": "is inverse functional: no two things share one",
    "Symmetric": "is symmetric: it holds both ways",
    "Asymmetric": "is asymmetric: it never holds both ways",
    "Transitive": "is transitive",
    "Irreflexive": "is irreflexive: it never links a thing to itself",
}
_BOUNDS = {**dict.fromkeys(owl.AT_MOST, "at most"), **dict.fromkeys(owl.EXACTLY, "exactly")}
_DEFINITIONS = (owl.UNION, owl.DISJOINT_UNION, owl.INTERSECTION, owl.ONE_OF, owl.COMPLEMENT, *owl.RESTRICTIONS)


class Sentences:
    """An unnamed class or property is described where it is used, so the axioms that define it get no sentence."""

    def __init__(self, expressions: Expressions, label: Callable[[str], str]) -> None:
        self._expressions = expressions
        self._label = label
        self.of = cache(self._sentence)

    def of_membership(self, member: Member) -> str:
        """Say what it means to be in an unnamed class. A named one needs no sentence."""
        return f"{self._name(member.node)} {self._predicate(member.name)}" if is_blank(member.name) else ""

    def _sentence(self, axiom: Triple) -> str:
        s, p, o = axiom
        if p == TYPE:
            return f"{self._property(s)} {_TRAITS[local_name(o).removesuffix('Property')]}"
        if p == owl.NEGATION and (link := self._expressions.negation(s)):
            return f"it is stated to be false that {self._name(link[0])} {self._links(link[1], self._name(link[2]))}"
        if is_blank(s) and p in {*_DEFINITIONS, owl.INVERSE} - {owl.COMPLEMENT}:
            return ""
        if p in _DEFINITIONS:
            return self._of_definition(axiom)
        return self._of_classes(axiom) or self._of_properties(axiom)

    def _of_definition(self, axiom: Triple) -> str:
        s, p, o = axiom
        if p == owl.COMPLEMENT:
            return "" if is_blank(s) else f"nothing is both {self._noun(s)} and {self._noun(o)}"
        if p in {owl.UNION, owl.DISJOINT_UNION, owl.INTERSECTION} and not self._expressions.is_list(o):
            return self._inclusion(s, o) if p == owl.INTERSECTION else self._inclusion(o, s)
        return f"something is {self._noun(s)} exactly when it {self._definition(s, p, 0)}"

    def _of_classes(self, axiom: Triple) -> str:
        s, p, o = axiom
        match local_name(p):
            case "subClassOf":
                return self._inclusion(s, o)
            case "equivalentClass":
                first, second = sorted((s, o), key=is_blank)
                return f"something {self._predicate(first)} exactly when it {self._predicate(second)}"
            case "disjointWith":
                return f"nothing is both {self._noun(s)} and {self._noun(o)}"
            case "hasKey":
                keys = listed(list(map(self._property, self._expressions.terms(o))))
                return f"{self._noun(s)} is identified by its {keys}, so no two have the same"
            case "sameAs":
                return f"{local_name(s)} is the same as {local_name(o)}"
            case "differentFrom":
                return f"{local_name(s)} is different from {local_name(o)}"
        return ""

    def _of_properties(self, axiom: Triple) -> str:
        s, p, o = axiom
        prop = self._property(s)
        match local_name(p):
            case "domain":
                return f"anything that {self._links(s, 'something')} {self._predicate(o)}"
            case "range" if is_datatype(o):
                return f"every value of {prop} is {self._noun(o)}"
            case "range":
                return f"anything that {self._links(s, 'something', is_reversed=True)} {self._predicate(o)}"
            case "propertyChainAxiom":
                return f"{' followed by '.join(map(self._property, self._expressions.terms(o)))} implies {prop}"
            case "propertyDisjointWith":
                return f"{prop} and {self._property(o)} never link the same two things"
            case "inverseOf":
                return f"{prop} is the inverse of {self._property(o)}"
            case "equivalentProperty":
                return f"{prop} means the same as {self._property(o)}"
        return f"{prop} implies {self._property(o)}"

    def _inclusion(self, lower: str, upper: str) -> str:
        is_plain = not is_blank(lower) and lower != owl.THING
        every = f"every {self._label(lower)}" if is_plain else f"anything that {self._predicate(lower)}"
        return f"{'everything' if lower == owl.THING else every} {self._predicate(upper)}"

    def _noun(self, name: Node | None, depth: int = 0) -> str:
        if name is None or name == owl.THING:
            return "something"
        if isinstance(name, Datum):
            return name.written
        if is_datatype(name):
            return f"a value of the type {local_name(name)}"
        return f"something that {self._predicate(name, depth)}" if is_blank(name) else with_article(self._label(name))

    def _predicate(self, name: str, depth: int = 0) -> str:
        if name == owl.NOTHING:
            return "is impossible"
        if not is_blank(name):
            return f"is {self._noun(name)}"
        kind = next((kind for kind in _DEFINITIONS if kind in self._expressions.about(name)), None)
        return self._definition(name, kind, depth) if kind and depth < _DEEPEST else "meets a further condition"

    def _definition(self, name: str, kind: str, depth: int) -> str:
        given = self._expressions.about(name)[kind]
        if kind in owl.RESTRICTIONS:
            restriction = self._expressions.restriction(name, kind)
            return self._restriction(restriction, depth + 1) if restriction else "meets a further condition"
        if kind == owl.COMPLEMENT:
            return f"is not {self._noun(given, depth + 1)}"
        if kind == owl.ONE_OF:
            return f"is one of {some_of(list(map(self._name, self._expressions.members(given))))}"
        members = self._expressions.terms(given)
        if kind == owl.INTERSECTION:
            return " and ".join(self._predicate(member, depth + 1) for member in members)
        return f"is {some_of([self._noun(member, depth + 1) for member in members], 8, ' or ')}"

    def _restriction(self, restriction: Restriction, depth: int) -> str:
        _, kind, prop, filler, number, _ = restriction
        if kind == owl.VALUE and filler is not None:
            return self._links(prop.iri, self._name(filler))
        if kind == owl.SOME:
            return self._links(prop.iri, self._noun(filler, depth))
        if kind == OWL + "hasSelf":
            return self._links(prop.iri, "itself")
        named = self._resolved(prop.iri)
        link, towards = f"“{self._label(named.iri)}” link", "from" if named.inverted else "to"
        if kind == owl.ONLY:
            return f"has {link}s only {towards} {self._noun(filler, depth)}"
        bound = "no" if number == 0 and kind in _BOUNDS else f"{_BOUNDS.get(kind, 'at least')} {number}"
        ending = f" {towards} {self._noun(filler, depth)}" if filler else " to it" if named.inverted else ""
        return f"has {bound} {link}{'s' if (number or 0) > 1 else ''}{ending}"

    def _links(self, prop: str, other: str, is_reversed: bool = False) -> str:
        named = self._resolved(prop)
        towards = "from" if named.inverted != is_reversed else "to"
        return f"has {with_article(f'“{self._label(named.iri)}”')} link {towards} {other}"

    def _property(self, name: str) -> str:
        named = self._resolved(name)
        return f"{'the inverse of ' if named.inverted else ''}“{self._label(named.iri)}”"

    def _resolved(self, name: str) -> Property:
        other = self._expressions.about(name).get(owl.INVERSE)
        return Property(other, inverted=True) if is_blank(name) and isinstance(other, str) else Property(name)

    def _name(self, node: Node) -> str:
        return node.written if isinstance(node, Datum) else "something" if is_blank(node) else self._label(node)
