"""The SPARQL 1.1 Protocol for queries, and the query box that a browser gets."""

import re

from pyoxigraph import QueryResultsFormat, RdfFormat
from starlette.responses import PlainTextResponse, Response

from kelpie_sem.errors import KelpieError, check_choice
from kelpie_sem.explorer.requests import Asked
from kelpie_sem.explorer.stores import Busy
from kelpie_sem.records.ontology import named_queries
from kelpie_sem.records.solutions import Solutions
from kelpie_sem.report.origin import Origin
from kelpie_sem.report.solutions import cells_of, solutions_csv

_TABLES = {
    "application/sparql-results+json": QueryResultsFormat.JSON,
    "application/sparql-results+xml": QueryResultsFormat.XML,
    "application/json": QueryResultsFormat.JSON,
    "application/xml": QueryResultsFormat.XML,
    "text/csv": QueryResultsFormat.CSV,
    "text/tab-separated-values": QueryResultsFormat.TSV,
}
_GRAPHS = {
    "text/turtle": RdfFormat.TURTLE,
    "application/n-triples": RdfFormat.N_TRIPLES,
    "application/rdf+xml": RdfFormat.RDF_XML,
    "application/ld+json": RdfFormat.JSON_LD,
}
_WEIGHT = re.compile(r";\s*q=(\d*\.?\d+)")  # of a media type in an Accept header
_FIRST_QUERY = "SELECT ?s ?p ?o WHERE { ?s ?p ?o } LIMIT 20"
_MOST_SHOWN = 500  # rows of a page


def sparql(asked: Asked) -> Response:
    accepted = _accepted(asked.headers.get("accept", ""))
    if accepted[:1] == ["text/html"]:
        return _query_box(asked)
    try:
        return _written(asked.work.stores.query(_query_of(asked)), accepted)
    except KelpieError as error:
        return PlainTextResponse(str(error).encode(errors="backslashreplace"), 503 if isinstance(error, Busy) else 400)


def _query_of(asked: Asked) -> str:
    kind = asked.headers.get("content-type", "").partition(";")[0].strip().lower()
    if "update" in asked.fields or kind == "application/sparql-update":
        raise KelpieError("Updates are refused: the endpoint is read-only.")
    if any(asked.fields.get(name) for name in ("default-graph-uri", "named-graph-uri")):
        raise KelpieError("The endpoint has one default graph, and no other can be named.")
    queries = asked.fields.getlist("query")
    if asked.method == "POST" and kind == "application/sparql-query":
        queries.append(asked.body.decode(errors="replace"))
    if len(queries) != 1:
        raise KelpieError("Give exactly one query.")
    return queries[0]


def _accepted(header: str) -> list[str]:
    """Return the media types of an Accept header, the preferred first."""
    weights = {}
    for entry in header.lower().split(","):
        weight = _WEIGHT.search(entry)
        weights[entry.partition(";")[0].strip()] = float(weight[1]) if weight else 1
    return sorted((kind for kind in weights if weights[kind] > 0), key=lambda kind: -weights[kind])


def _written(solutions: Solutions, accepted: list[str]) -> Response:
    """Where nothing that is accepted fits the answer, it comes in its usual format."""
    offered = _GRAPHS if solutions.is_graph else _TABLES
    kind = next((kind for kind in accepted if kind in offered), next(iter(offered)))
    if kind == "text/csv":
        return Response(solutions_csv(solutions, Origin("query")), media_type=kind)
    return Response(solutions.serialized(offered[kind]), media_type=kind)


def _query_box(asked: Asked) -> Response:
    named, query = named_queries(), asked.fields.get("query")
    if name := asked.fields.get("named"):
        query = named[check_choice("named query", name, named)]
    solutions, error = None, ""
    try:
        solutions = asked.work.stores.query(query) if query else None
    except KelpieError as refusal:
        error = str(refusal)
    rows = cells_of(solutions, asked.work.kg.names.prefixes, _MOST_SHOWN) if solutions else []
    purposes = {name: text.partition("\n")[0].lstrip("# ") for name, text in named.items()}
    return asked.page(
        "sparql", query=query or _FIRST_QUERY, named=purposes, solutions=solutions, rows=rows, error=error
    )
