"""SPARQL over record files and the ontology. A query can reach neither the network nor another file."""

import os
import threading
from collections import defaultdict
from collections.abc import Collection, Iterator
from functools import cache
from pathlib import Path
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode, Triple

from kelpie_sem.errors import KelpieError, check_choice, check_type
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.readers.files import ending, read_text
from kelpie_sem.kg.readers.syntaxes import check_quoting, read_file
from kelpie_sem.kg.statements import Statements
from kelpie_sem.kg.terms import term_node
from kelpie_sem.kg.vocabulary import BASE, is_blank
from kelpie_sem.records.comparison import OF_OLDER_EVALUATIONS, Evaluated, comparison_properties
from kelpie_sem.records.guard import check_query
from kelpie_sem.records.nodes import Nodes, as_turtle
from kelpie_sem.records.ontology import FORMAT, PREFIXES, named_queries, ontology_text
from kelpie_sem.records.sandbox import Sandbox
from kelpie_sem.records.solutions import Solutions

MAX_ANSWER = 2**27  # bytes

_INFERENCES = (
    "INSERT { ?s ?upper ?o } WHERE { ?lower rdfs:subPropertyOf+ ?upper FILTER isIRI(?upper) LATERAL { ?s ?lower ?o } }",
    "INSERT { ?x a ?upper } WHERE { ?lower (rdfs:subClassOf|owl:equivalentClass|^owl:equivalentClass)+ ?upper "
    "FILTER (isIRI(?upper) && ?lower != ?upper) LATERAL { ?x a ?lower } }",
)
_NEWER_FORMAT = f"SELECT ?version {{ ?run kse:formatVersion ?version FILTER (?version > {FORMAT}) }} LIMIT 1"


class RecordStore:
    """The evaluation ontology and any RDF files, with what subclasses and subproperties entail.

    Queries run in a process of their own, for at most `time_limit` seconds each. After one is stopped, the store
    can be asked again.
    """

    def __init__(self, *paths: str | os.PathLike[str], time_limit: float = 60) -> None:
        if not time_limit > 0:
            raise KelpieError(f"time_limit must be above 0 seconds, not {time_limit}.")
        self.time_limit = time_limit
        self._prefixes = PREFIXES
        self._lock = threading.Lock()
        self._sandbox = Sandbox()
        self._setup: list[tuple[Any, ...]] = []  # what a new process must be told, to hold the same
        self._set_up("load", ontology_text(), BASE)
        for path in paths:
            check_type("A file of records", path, (str, os.PathLike), "a path")
            self._load(Path(path))
        self._infer()
        self._complete_older_evaluations()

    def add_graph(self, kg: KnowledgeGraph) -> None:
        """Add a graph's training facts, types, schema and literals, and declare its prefixes."""
        links = [*map(kg.triple, kg.facts.tolist()), *kg.types, *kg.schema, *kg.blank_links]
        self.add_turtle(as_turtle(_triples(Statements(links=links, values=kg.values)), {}))
        self._prefixes = {name: iri for name, iri in kg.names.prefixes if term_node(iri).value == iri} | PREFIXES

    def add_turtle(self, turtle: str) -> None:
        with self._lock:
            self._revive()
            if not self._set_up("load", turtle, BASE):
                raise KelpieError("These triples cannot be put in a SPARQL store.")
            self._infer()

    def close(self) -> None:
        """End the store's process, with any query that is running."""
        self._sandbox.stop()

    def query(self, sparql: str | os.PathLike[str]) -> Solutions:
        """Run a SPARQL 1.1 query, or the one in a `Path`. The prefixes of the ontology are declared."""
        text = sparql if isinstance(sparql, str) else read_text(Path(sparql))
        with self._lock:
            self._revive()
            check_query(text, self._syntax_error_in)
            return self._run(text, self.time_limit)

    def named(self, name: str, **conditions: str) -> Solutions:
        """Run one of the queries that ship with the ontology, keeping the rows with these values."""
        queries = named_queries()
        return self.query(queries[check_choice("named query", name, queries)]).where(conditions)

    def protocols_for(self, dimension: str, available: Collection[str] = ()) -> list[str]:
        """Return the protocols that evaluate a dimension and need only what is `available`: paths or truth."""
        rows = self.named("protocols-for-dimension").dicts()
        check_choice("dimension", dimension, dict.fromkeys(row["dimension"] for row in rows))
        own = [row for row in rows if row["dimension"] == dimension]
        if fitting := [row["protocol"] for row in own if row["requires"] is None or row["requires"] in available]:
            return fitting
        raise KelpieError(f"The dimension {dimension} needs ground-truth explanations. Give them with --truth FILE.")

    def _revive(self) -> None:
        if not self._sandbox.is_running:
            self._sandbox = Sandbox()
            for request in self._setup:
                self._sandbox.ask(*request)

    def _infer(self) -> None:
        """A new process needs to do so just once, after all that it loads."""
        requests = [("update", inference, PREFIXES) for inference in _INFERENCES]
        self._setup = [request for request in self._setup if request not in requests]
        for request in requests:
            self._set_up(*request)

    def _run(self, sparql: str, seconds: float = float("inf")) -> Solutions:
        kind, content = self._sandbox.ask("query", sparql, self._prefixes, MAX_ANSWER, seconds=seconds)
        if kind == "too large":
            raise KelpieError(
                f"The answer has over {MAX_ANSWER:,} bytes, which is the limit. Add a LIMIT to the query."
            )
        if kind in {"syntax", "failure"}:
            raise KelpieError(f"The query cannot be evaluated: {content}.")
        return Solutions.read(kind, content)

    def _syntax_error_in(self, sparql: str) -> str | None:
        kind, content = self._sandbox.ask("parse", sparql, self._prefixes, seconds=self.time_limit)
        return str(content) if kind == "syntax" else None

    def _set_up(self, *request: Any) -> bool:
        """Change the store, and tell whether that worked."""
        kind, _ = self._sandbox.ask(*request)
        if kind == "done":
            self._setup.append(request)
        return kind == "done"

    def _load(self, path: Path) -> None:
        is_loaded = False
        if ending(path) == ".ttl":  # the store reads strict Turtle three times as fast as the general reader
            text = read_text(path)
            check_quoting(text, str(path))
            is_loaded = self._set_up("load", text, BASE)
        if not is_loaded and not self._set_up("load", as_turtle(_triples(read_file(path))), BASE):
            raise KelpieError(f"{path} cannot be put in a SPARQL store.")
        for (version,) in self._run(_NEWER_FORMAT).rows:
            raise KelpieError(
                f"{path} has records of format {version}; this kelpie-sem reads up to {FORMAT}. Upgrade it."
            )

    def _complete_older_evaluations(self) -> None:
        evaluated = defaultdict(list)
        for evaluation, *explanation in self._run(OF_OLDER_EVALUATIONS).rows:
            evaluated[evaluation].append(Evaluated(*explanation))
        nodes = Nodes()
        for evaluation, own in evaluated.items():
            nodes.describe(NamedNode(evaluation), comparison_properties(own))
        self._set_up("load", as_turtle(nodes.triples), BASE)


def _triples(statements: Statements) -> Iterator[Triple]:
    @cache
    def node(term: str) -> Any:
        return BlankNode() if is_blank(term) else term_node(term)

    for s, p, o in statements.links:
        yield Triple(node(s), node(p), node(o))
    for s, p, text, language, datatype in statements.values:
        try:
            literal = Literal(text, language=language) if language else Literal(text, datatype=node(datatype))
        except ValueError:  # a language tag that the standard forbids
            literal = Literal(text)
        yield Triple(node(s), node(p), literal)
