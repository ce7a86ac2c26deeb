"""Sorting triples into facts, types, schema and literals, and counting what is left out."""

from collections import Counter
from dataclasses import dataclass, field

import numpy as np

from kelpie_sem.kg.conventions import in_plain_rdf
from kelpie_sem.kg.links import Link, Links
from kelpie_sem.kg.statements import Statements, Value
from kelpie_sem.kg.vocabulary import (
    OWL,
    RDF,
    RDFS,
    SUBCLASS_OF,
    TYPE,
    UNIVERSAL_CLASSES,
    is_blank,
    is_user_property,
    is_user_term,
)

OF_CLASSES = "links from a class"
OF_BLANK_NODES = "links to or from a blank node"

# Their subject is a class or a property, whether or not it is declared as one.
_DEFINING = {RDFS + name for name in ("subClassOf", "subPropertyOf", "domain", "range")} | {
    OWL + name for name in ("equivalentClass", "equivalentProperty", "inverseOf", "disjointWith")
}
_NOTES = {RDFS + "seeAlso", RDFS + "isDefinedBy", RDFS + "label", RDFS + "comment"}
_PLUMBING = {OWL + "annotatedSource", OWL + "onProperty", RDF + "first", RDF + "predicate"}
_BETWEEN_CLASSES = {SUBCLASS_OF, OWL + "equivalentClass", OWL + "disjointWith"}
_CLASS_KINDS = {OWL + "Class", RDFS + "Class"}


@dataclass
class Parts:
    """Each distinct triple is in one of the first four fields, or is counted in `left_out`."""

    facts: Links = field(default_factory=lambda: Links.of([]))
    types: list[Link] = field(default_factory=list)
    schema: list[Link] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    blank_links: list[Link] = field(default_factory=list)  # no facts, but domains and ranges apply to them
    aliases: dict[str, str] = field(default_factory=dict)  # from a name to the one that stands for it
    left_out: Counter[str] = field(default_factory=Counter)


def sort_statements(statements: Statements, class_graph: bool = False) -> Parts:
    """A fact links two named individuals by a property of the user's own. In a `class_graph`, classes count too."""
    in_plain_rdf(statements, class_graph)
    links = dict.fromkeys(statements.links)
    parts = Parts(values=list(dict.fromkeys(statements.values)), left_out=statements.left_out.copy())
    own = []
    for link in links:
        s, p, o = link
        if is_user_property(p) or (class_graph and p == SUBCLASS_OF and is_user_term(s) and is_user_term(o)):
            own.append(link)
        elif p in _NOTES:
            parts.left_out["annotations"] += 1
        elif p == TYPE and (o in UNIVERSAL_CLASSES or is_user_property(o)):
            parts.types.append(link)
        else:
            parts.schema.append(link)

    candidates = Links.joining([Links.of(own), *statements.rows]).without_repeats()
    kept = len(links) - len(own) + len(candidates) + len(parts.values)
    parts.left_out["duplicates"] += len(statements) - kept
    of_tables = {p for rows in statements.rows for p in rows.terms_in(1)}
    candidates = _without_annotations(candidates, parts, of_tables, class_graph)
    has_blank = candidates.have(0, is_blank) | candidates.have(2, is_blank)
    parts.facts, parts.blank_links = candidates.where(~has_blank), candidates.where(has_blank).triples()
    parts.left_out[OF_BLANK_NODES] += len(parts.blank_links)
    parts.left_out = +parts.left_out
    return parts


def _without_annotations(links: Links, parts: Parts, of_tables: set[str], class_graph: bool) -> Links:
    """A class's link is a fact where the class is used as an individual, and else only says something about it."""
    if not parts.schema:
        return links

    def declared(*kinds: str) -> set[str]:
        return {s for s, p, o in parts.schema if p == TYPE and o in kinds}

    plumbing = {s for s, p, _ in parts.schema if p in _PLUMBING} | declared(OWL + "Ontology")
    vocabulary = {s for s, p, _ in parts.schema if p in _DEFINING or p == TYPE} - {s for s, _, _ in parts.types}
    named_classes = declared(*_CLASS_KINDS)
    classes = vocabulary & (named_classes | {s for s, p, _ in parts.schema if p in _BETWEEN_CLASSES})
    is_linking = links.have(1, declared(OWL + "ObjectProperty").__contains__)
    is_annotation = links.have(0, plumbing.__contains__)
    is_annotation |= ~is_linking & links.have(1, declared(OWL + "AnnotationProperty").__contains__)
    is_annotation |= ~is_linking & links.have(0, (vocabulary - classes).__contains__)
    is_of_class = ~is_annotation & ~is_linking & links.have(0, classes.__contains__)
    if class_graph:
        is_of_class[:] = False
    elif is_of_class.any():
        of_individuals = links.where(~is_annotation & ~is_of_class)
        usual, objects = of_tables.union(of_individuals.terms_in(1)), set(of_individuals.terms_in(2))
        is_individual = links.have(0, lambda name: name not in named_classes or name in objects)
        is_of_class &= ~(is_individual & links.have(1, usual.__contains__))
    parts.left_out["annotations"] += int(np.count_nonzero(is_annotation))
    parts.left_out[OF_CLASSES] += int(np.count_nonzero(is_of_class))
    return links.where(~is_annotation & ~is_of_class)
