"""Reading the graphs of other libraries: rdflib's, and owlready2's worlds and ontologies."""

import io
import sys
from typing import Any

from pyoxigraph import RdfFormat

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.readers.rdf import read_graph, read_rdf
from kelpie_sem.kg.statements import Statements


def read_object(source: Any) -> tuple[str, Statements]:
    """Return what kind of object the source is, and its triples."""
    if _is_a(source, "rdflib", "Graph"):
        return "rdflib graph", read_graph(source)
    if _is_a(source, "owlready2", "World"):
        return "owlready2 world", _read_saved([source])
    if _is_a(source, "owlready2", "Ontology"):
        return "owlready2 ontology", _read_saved(list(source.indirectly_imported_ontologies()))
    hint = " Give several as separate arguments, as in load(*paths)." if isinstance(source, list | tuple) else ""
    raise KelpieError(
        "A graph is loaded from a path, an rdflib graph, or an owlready2 world or ontology, "
        f"not from a value of type {type(source).__name__}.{hint}"
    )


def _is_a(source: object, library: str, kind: str) -> bool:
    """A library that is not imported yet has made no object, so none is imported to ask."""
    return library in sys.modules and isinstance(source, getattr(sys.modules[library], kind))


def _read_saved(parts: list[Any]) -> Statements:
    saved = io.BytesIO()
    for part in parts:
        part.save(saved, format="ntriples")
    return read_rdf(saved.getvalue().decode(), RdfFormat.N_TRIPLES, "owlready2")
