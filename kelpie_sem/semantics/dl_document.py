"""The whole graph as one document that an OWL 2 DL reasoner reads: it imports nothing, and declares every term."""

import hashlib
from urllib.parse import quote

from pyoxigraph import Literal

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.statements import Link, Value
from kelpie_sem.kg.vocabulary import OWL, RDFS, SAME_AS, TYPE, is_blank, is_user_term
from kelpie_sem.semantics.atoms import Property
from kelpie_sem.semantics.expressions import ONLY, SOME
from kelpie_sem.semantics.literals import is_datatype
from kelpie_sem.semantics.schema import Schema

TERM = "http://kelpie-sem.invalid/term#t"

_DROPPED = {OWL + "imports", OWL + "versionIRI"}
_BEFORE_A_CLASS = {SOME, ONLY, OWL + "onClass"}


def dl_document(kg: KnowledgeGraph, schema: Schema) -> tuple[str, list[str]]:
    """Return N-Triples, and the user's terms. Those go by their numbers after `TERM`, since HermiT refuses odd IRIs."""
    kinds = _kinds(kg, schema)
    same = {"Class": OWL + "equivalentClass", "NamedIndividual": SAME_AS}
    links = [*kg.types, *kg.blank_links, *map(kg.triple, kg.facts.tolist())]
    for s, p, o in kg.schema:
        if p == SAME_AS:
            kind = next((kind for kind, terms in kinds.items() if s in terms or o in terms), "NamedIndividual")
            kinds[kind].update((s, o))
            links.append((s, same.get(kind, OWL + "equivalentProperty"), o))
        elif p not in _DROPPED and o != OWL + "Ontology":
            links.append((s, p, o))
    links += [(term, TYPE, OWL + kind) for kind, terms in kinds.items() for term in terms if is_user_term(term)]
    values = [*schema.expressions.with_values, *(v for v in kg.values if v.predicate in kinds["DatatypeProperty"])]
    return _written(links, values)


def _kinds(kg: KnowledgeGraph, schema: Schema) -> dict[str, set[str]]:
    """The literals of a property that no axiom mentions bear on nothing, and are left out."""

    def declared(kind: str) -> set[str]:
        return {s for s, p, o in kg.schema if (p, o) == (TYPE, kind)}

    mentioned = {term for s, _, o in kg.schema for term in (s, o)} - declared(OWL + "AnnotationProperty")
    linking = {*kg.relations.terms, *(p for _, p, _ in kg.blank_links)}
    of_values = declared(OWL + "DatatypeProperty") | {prop.iri for prop, _, _ in schema.datatypes}
    of_values |= {name for name in kg.names.data_properties.terms if name in mentioned and is_user_term(name)}
    related = schema.properties.above(*map(Property, of_values))
    of_values = {prop.iri for upper in related for prop in schema.under(upper)} - linking
    classes = {o for _, _, o in kg.types} | schema.class_names() | {o for _, p, o in kg.schema if p in _BEFORE_A_CLASS}
    listed = {node for _, nodes, _ in schema.enumerations for node in nodes if isinstance(node, str)}
    return {
        "Class": {name for name in classes - declared(RDFS + "Datatype") if not is_datatype(name)},
        "DatatypeProperty": of_values,
        "ObjectProperty": linking | schema.property_names() - of_values - declared(OWL + "AnnotationProperty"),
        "NamedIndividual": {*kg.entities.terms, *(s for s, _, _ in kg.types), *schema.individual_names(), *listed},
    }


def _written(links: list[Link], values: list[Value]) -> tuple[str, list[str]]:
    used = [*links, *((value.subject, value.predicate, value.datatype) for value in values)]
    terms = sorted({term for triple in used for term in triple if term and is_user_term(term)})
    numbers = {term: f"<{TERM}{number}>" for number, term in enumerate(terms)}

    def node(term: str) -> str:
        if is_blank(term):
            return "_:b" + hashlib.sha256(term.encode()).hexdigest()[:24]
        return numbers.get(term) or f"<{quote(term, safe=':/#')}>"

    lines = [f"{node(s)} {node(p)} {node(o)} .\n" for s, p, o in links]
    for s, p, text, language, datatype in values:
        ending = f"@{language}" if language else f"^^{node(datatype)}" if datatype else ""
        lines.append(f"{node(s)} {node(p)} {Literal(text)}{ending} .\n")
    return "".join(lines), terms
