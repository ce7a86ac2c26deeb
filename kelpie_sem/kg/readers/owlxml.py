"""Reading OWL/XML, by the W3C's mapping of OWL 2 to RDF graphs.

owlready2 has a reader too, but it drops the final slash of IRIs and all but two of a list of equivalents.
"""

import itertools
import uuid
from collections.abc import Sequence
from typing import NamedTuple
from urllib.parse import urljoin
from xml.etree.ElementTree import Element, fromstring

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.statements import Statements, Value
from kelpie_sem.kg.vocabulary import BASE, BLANK, OWL, PREFIXES, RDF, RDFS, SAME_AS, TYPE, XSD

_XML = "{http://www.w3.org/XML/1998/namespace}"

# Element names are given without "Object" and "Data", which the mapping mostly ignores.
_DECLARED = {"DataProperty": OWL + "DatatypeProperty", "Datatype": RDFS + "Datatype"}
_PAIRWISE = {
    "SubClassOf": RDFS + "subClassOf",
    "SubPropertyOf": RDFS + "subPropertyOf",
    "SubAnnotationPropertyOf": RDFS + "subPropertyOf",
    "PropertyDomain": RDFS + "domain",
    "PropertyRange": RDFS + "range",
    "AnnotationPropertyDomain": RDFS + "domain",
    "AnnotationPropertyRange": RDFS + "range",
    "EquivalentClasses": OWL + "equivalentClass",
    "EquivalentProperties": OWL + "equivalentProperty",
    "InverseProperties": OWL + "inverseOf",
    "SameIndividual": SAME_AS,
}
_ALL_DIFFERENT = {
    "DisjointClasses": (OWL + "disjointWith", OWL + "AllDisjointClasses"),
    "DisjointProperties": (OWL + "propertyDisjointWith", OWL + "AllDisjointProperties"),
    "DifferentIndividuals": (OWL + "differentFrom", OWL + "AllDifferent"),
}
_LISTED = {"DisjointUnion": OWL + "disjointUnionOf"}
_CHARACTERISTICS = {
    "Functional",
    "InverseFunctional",
    "Symmetric",
    "Asymmetric",
    "Transitive",
    "Reflexive",
    "Irreflexive",
}


class _Text(NamedTuple):
    text: str
    language: str
    datatype: str


class _Unmapped(Exception):
    """An axiom that neither the built-in reasoner nor an explanation can use, such as a SWRL rule."""


def read_owl_xml(text: str, source: str) -> Statements:
    """Read a document that is known to be well-formed."""
    root = fromstring(text)
    reader = _Reader(root)
    for element in root:
        try:
            reader.axiom(element)
        except _Unmapped:
            reader.found.left_out["OWL/XML rules, keys, negative assertions and data facets"] += 1
        except (KeyError, IndexError, ValueError) as error:
            raise KelpieError(f"{source}: an OWL/XML {_tag(element)} is incomplete ({error!r}).") from None
    return reader.found


def _tag(element: Element) -> str:
    return element.tag.rpartition("}")[2]


def _kind(element: Element) -> str:
    return _tag(element).replace("Object", "").replace("Data", "")


class _Reader:
    def __init__(self, root: Element) -> None:
        declared = {item.get("name", ""): item.get("IRI", "") for item in root if _tag(item) == "Prefix"}
        self.prefixes = PREFIXES | declared
        self.found = Statements(prefixes=set(declared.items()))
        self.base = root.get(_XML + "base") or root.get("ontologyIRI") or BASE
        self.scope = BLANK + uuid.uuid4().hex
        self.numbers = itertools.count()
        self.ontology = root.get("ontologyIRI") or self.scope
        self.add(self.ontology, TYPE, OWL + "Ontology")
        if version := root.get("versionIRI"):
            self.add(self.ontology, OWL + "versionIRI", version)

    def add(self, subject: str | _Text, predicate: str | _Text, value: str | _Text) -> None:
        if isinstance(subject, _Text) or isinstance(predicate, _Text):
            raise ValueError("a literal stands where a name belongs")
        if isinstance(value, _Text):
            self.found.values.append(Value(subject, predicate, *value))
        else:
            self.found.links.append((subject, predicate, value))

    def node(self, *pairs: tuple[str, str | _Text]) -> str:
        blank = f"{self.scope}-{next(self.numbers)}"
        for predicate, value in pairs:
            self.add(blank, predicate, value)
        return blank

    def list(self, items: Sequence[str | _Text]) -> str:
        rest = RDF + "nil"
        for item in reversed(items):
            rest = self.node((RDF + "first", item), (RDF + "rest", rest))
        return rest

    def axiom(self, element: Element) -> None:
        kind = _kind(element)
        children = [child for child in element if _tag(child) != "Annotation"]
        self.found.left_out["annotations"] += len(element) - len(children)
        if kind == "PropertyAssertion" and _tag(children[0]) == "ObjectInverseOf":
            children = [children[0][0], children[2], children[1]]
        parts = [self.term(child) for child in children]
        if kind == "Import":
            self.add(self.ontology, OWL + "imports", (element.text or "").strip())
        elif kind == "Annotation":
            self.add(self.ontology, parts[0], parts[1])
        elif kind == "Declaration":
            self.add(parts[0], TYPE, _DECLARED.get(_tag(children[0]), OWL + _tag(children[0])))
        elif kind in {"PropertyAssertion", "AnnotationAssertion"}:
            self.add(parts[1], parts[0], parts[2])
        elif kind == "ClassAssertion":
            self.add(parts[1], TYPE, parts[0])
        elif kind == "SubPropertyOf" and _kind(children[0]) == "PropertyChain":
            self.add(parts[1], OWL + "propertyChainAxiom", parts[0])
        elif kind in _PAIRWISE:
            for first, second in itertools.pairwise(parts):
                self.add(first, _PAIRWISE[kind], second)
        elif kind in _ALL_DIFFERENT and len(parts) == 2:
            self.add(parts[0], _ALL_DIFFERENT[kind][0], parts[1])
        elif kind in _ALL_DIFFERENT:
            self.node((TYPE, _ALL_DIFFERENT[kind][1]), (OWL + "members", self.list(parts)))
        elif kind in _LISTED:
            self.add(parts[0], _LISTED[kind], self.list(parts[1:]))
        elif kind.removesuffix("Property") in _CHARACTERISTICS:
            self.add(parts[0], TYPE, OWL + kind)
        elif kind != "Prefix":
            raise _Unmapped

    def term(self, element: Element) -> str | _Text:
        tag, text = _tag(element), element.text or ""
        if tag == "Literal":
            language = element.get(_XML + "lang", "").lower()
            return _Text(text, language, "" if language else element.get("datatypeIRI", XSD + "string"))
        if tag == "AnonymousIndividual":
            return f"{self.scope}:{element.attrib['nodeID']}"
        if tag == "AbbreviatedIRI" or "abbreviatedIRI" in element.attrib:
            prefix, _, local = element.get("abbreviatedIRI", text.strip()).partition(":")
            return self.prefixes[prefix] + local
        if tag == "IRI" or "IRI" in element.attrib:
            iri = element.get("IRI", text.strip())
            if iri.startswith("#"):
                return self.base.partition("#")[0] + iri
            return iri if ":" in iri.partition("/")[0] else urljoin(self.base, iri)
        return self.expression(element)

    def expression(self, element: Element) -> str:
        kind, is_data = _kind(element), _tag(element).startswith("Data")
        parts = [self.term(child) for child in element]
        predicate = OWL + kind[0].lower() + kind[1:]
        is_a = (TYPE, RDFS + "Datatype" if is_data else OWL + "Class")
        if kind == "PropertyChain":
            return self.list(parts)
        if kind == "InverseOf":
            return self.node((predicate, parts[0]))
        if kind == "ComplementOf":
            return self.node(is_a, (OWL + "datatypeComplementOf" if is_data else predicate, parts[0]))
        if kind in {"UnionOf", "IntersectionOf", "OneOf"}:
            return self.node(is_a, (predicate, self.list(parts)))
        if kind not in {"SomeValuesFrom", "AllValuesFrom", "HasValue", "HasSelf"} and "Cardinality" not in kind:
            raise _Unmapped
        restriction = self.node((TYPE, OWL + "Restriction"), (OWL + "onProperty", parts[0]))
        if "Cardinality" in kind:
            name = kind.removeprefix("Exact")
            if len(parts) == 2:
                name = name.replace("Cardinality", "QualifiedCardinality")
                self.add(restriction, OWL + ("onDataRange" if is_data else "onClass"), parts[1])
            number = _Text(element.attrib["cardinality"], "", XSD + "nonNegativeInteger")
            self.add(restriction, OWL + name[0].lower() + name[1:], number)
        else:
            self.add(restriction, predicate, _Text("true", "", XSD + "boolean") if kind == "HasSelf" else parts[1])
        return restriction
