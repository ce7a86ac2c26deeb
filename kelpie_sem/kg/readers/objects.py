"""Reading what is in memory: the graphs of other libraries, data frames, arrays and lists."""

import io
import os
import sys
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
from pyoxigraph import RdfFormat

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.readers.grid import Grid, text_of
from kelpie_sem.kg.readers.headings import Heading, Role
from kelpie_sem.kg.readers.rdf import read_graph, read_rdf
from kelpie_sem.kg.readers.table import read_table
from kelpie_sem.kg.reading import Reading
from kelpie_sem.kg.statements import Statements, Value
from kelpie_sem.kg.vocabulary import LABEL, OWL, TYPE, XSD

_UNNAMED_RELATION = "linked to"


def read_object(source: Any, number: int, reading: Reading) -> tuple[str, Statements]:
    """Return a name for the source, by its kind and number, and its triples."""
    if _is_a(source, "rdflib", "Graph"):
        return f"rdflib graph {number}", read_graph(source)
    if _is_a(source, "owlready2", "World"):
        return f"owlready2 world {number}", _read_saved([source])
    if _is_a(source, "owlready2", "Ontology"):
        return f"owlready2 ontology {number}", _read_saved(list(source.indirectly_imported_ontologies()))
    if _is_a(source, "networkx", "Graph"):
        return (name := f"networkx graph {number}"), _read_networkx(source, name, reading)
    grid = _grid(source, number)
    return grid.source, read_table(grid, reading)


def descriptions(labels: Any, types: Any) -> Statements:
    """Each is a mapping, or a pandas series, by term."""
    found = Statements()
    found.values = [Value(term, LABEL, text, "", XSD + "string") for term, text in _pairs("labels", labels)]
    found.links = [(entity, TYPE, name) for entity, name in _pairs("types", types)]
    for name, terms in (("labels", [each[0] for each in found.values]), ("types", [each[0] for each in found.links])):
        found.described[f"The mapping of {name}"] = terms
    return found


def _pairs(what: str, given: Any) -> Iterator[tuple[str, str]]:
    if given is None:
        return
    if not isinstance(given, Mapping) and not _is_a(given, "pandas", "Series"):
        raise KelpieError(f"{what} must be a mapping by term. A frame of nodes is a source: load(edges, nodes).")
    for term, value in given.items():
        values = value if isinstance(value, Iterable) and not isinstance(value, str) else [value]
        yield from ((text_of(term), text) for text in map(text_of, values) if text)


def _grid(source: Any, number: int) -> Grid:
    if _is_a(source, "pandas", "DataFrame"):
        frame = source.reset_index() if any(source.index.names) else source
        return Grid.of_columns(f"frame {number}", [[column for _, column in frame.items()]], _headings(frame.columns))
    if _is_a(source, "polars", "DataFrame"):
        return Grid.of_columns(
            f"frame {number}", [[column.to_arrow() for column in source.iter_columns()]], _headings(source.columns)
        )
    if _is_a(source, "pykeen.triples", "CoreTriplesFactory"):
        triples = source.triples if hasattr(source, "entity_to_id") else source.mapped_triples.numpy()
        return Grid.of_rows(f"TriplesFactory {number}", triples.tolist(), ["head", "relation", "tail"])
    if _is_a(source, "torch", "Tensor"):
        source = source.cpu().numpy()
    if isinstance(source, np.ndarray) and source.ndim == 2:
        return Grid.of_columns(f"array {number}", [list(source.T)], [])
    rows: list[Any] = (
        list(source) if isinstance(source, Iterable) and not isinstance(source, bytes | Mapping) else [None]
    )
    if all(isinstance(row, dict) for row in rows):
        return Grid.of_records(f"list {number}", rows)
    if all(isinstance(row, list | tuple) for row in rows):
        return Grid.of_rows(f"list {number}", rows, [])
    hint = " Give several files as separate arguments, as in load(*paths)." * isinstance(rows[0], str | os.PathLike)
    raise KelpieError(
        "A graph is loaded from a path, a data frame, a list or array of triples, a TriplesFactory, or a graph of "
        f"rdflib, owlready2 or networkx; not from a value of type {type(source).__name__}.{hint}"
    )


def _headings(names: Iterable[Any]) -> list[str]:
    """The numbers that a frame gives its columns are no headings."""
    texts = list(map(str, names))
    return [] if all(text.removeprefix("column_").isdecimal() for text in texts) else texts


def _read_networkx(graph: Any, name: str, reading: Reading) -> Statements:
    """An edge's relation is an attribute of it, or else its key in a multigraph. An undirected one is symmetric."""
    edges = graph.edges(keys=True, data=True) if graph.is_multigraph() else graph.edges(data=True)
    records = [{"head": s, "tail": o} | data for s, o, *_, data in edges]
    if not reading.columns and not any(Heading.of(str(key)).names(Role.RELATION) for each in records for key in each):
        for record, (_, _, key, *_) in zip(records, edges, strict=True):
            record["relation"] = key if isinstance(key, str) else _UNNAMED_RELATION
    found = read_table(Grid.of_records(name, records), reading)
    if not graph.is_directed():
        found.links += [(p, TYPE, OWL + "SymmetricProperty") for rows in found.rows for p in rows.terms_in(1)]
    describing = {"name", "label", "title", "type", "types", "kind", "class", "category", "labels"}
    nodes = [
        {"id": node} | {key: data[key] for key in data if key in describing} for node, data in graph.nodes(data=True)
    ]
    if any(len(each) > 1 for each in nodes):
        found.extend(read_table(Grid.of_records(f"{name}'s nodes", nodes), Reading()))
    return found


def _is_a(source: object, library: str, kind: str) -> bool:
    """A library that is not imported yet has made no object, so none is imported to ask."""
    return library in sys.modules and isinstance(source, getattr(sys.modules[library], kind))


def _read_saved(parts: list[Any]) -> Statements:
    saved = io.BytesIO()
    for part in parts:
        part.save(saved, format="ntriples")
    return read_rdf(saved.getvalue().decode(), RdfFormat.N_TRIPLES, "owlready2")
