"""Triples in the user's terms, and their forms in RDF libraries."""

from collections.abc import Iterable
from typing import NamedTuple
from urllib.parse import quote, unquote

from pyoxigraph import NamedNode
lazy import rdflib

from kelpie_sem.kg.statements import Link, Value
from kelpie_sem.kg.vocabulary import BLANK, XSD, is_blank

NAME = "urn:kelpie-sem:name:"  # before a name from a table, which is no IRI


class Triple(NamedTuple):
    """Three full IRIs, or names as a table writes them."""

    subject: str
    predicate: str
    object: str

    @property
    def written(self) -> str:
        """The triple as messages give it."""
        return f"({', '.join(self)})"

    def to_rdflib(self) -> tuple[rdflib.term.Identifier, rdflib.term.Identifier, rdflib.term.Identifier]:
        """Return the triple in rdflib's terms, as `Graph.add` takes it."""
        return _rdflib_node(self.subject), _rdflib_node(self.predicate), _rdflib_node(self.object)


def term_node(term: str) -> NamedNode:
    """Return the node of a term of the user's graph. What is no valid IRI is percent-encoded into one."""
    try:
        return NamedNode(term)
    except ValueError:
        return NamedNode(NAME + quote(term, safe="", errors="backslashreplace"))


def name_of(iri: str) -> str:
    """Undo `term_node`."""
    return unquote(iri.removeprefix(NAME)) if iri.startswith(NAME) else iri


def rdflib_graph(links: Iterable[Link], values: Iterable[Value] = ()) -> rdflib.Graph:
    graph = rdflib.Graph()
    for link in links:
        graph.add(Triple(*link).to_rdflib())
    for value in values:
        datatype = None if value.datatype in {"", XSD + "string"} else value.datatype
        literal = rdflib.Literal(value.text, value.language or None, datatype, normalize=False)
        graph.add((_rdflib_node(value.subject), _rdflib_node(value.predicate), literal))
    return graph


def _rdflib_node(term: str) -> rdflib.term.Identifier:
    if is_blank(term):
        return rdflib.BNode(term.removeprefix(BLANK))
    # An IRI that the standard forbids stays as it was read, so that it finds its node in the user's own graph.
    return rdflib.URIRef(term if "://" in term else term_node(term).value)
