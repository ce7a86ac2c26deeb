"""The answer to a SPARQL query."""

import contextlib
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import Any

from pyoxigraph import (
    Literal,
    QueryResultsFormat,
    QuerySolutions,
    RdfFormat,
    Triple,
    parse,
    parse_query_results,
    serialize,
)
lazy import rdflib

from kelpie_sem.errors import KelpieError, check_choice
from kelpie_sem.kg.vocabulary import XSD
from kelpie_sem.records.nodes import as_json_ld, as_turtle

_NUMBERS = {XSD + "double": float, XSD + "decimal": float, XSD + "float": float, XSD + "integer": int}


@dataclass(frozen=True)
class Solutions:
    """A table. ASK gives one column, "boolean". CONSTRUCT and DESCRIBE give three, and are RDF too."""

    columns: list[str]
    terms: list[list[Any]] = field(repr=False)  # pyoxigraph's terms; None where a variable is unbound
    boolean: bool | None = None
    is_graph: bool = False

    @classmethod
    def read(cls, kind: str, content: Any) -> Solutions:
        """Take an answer of the SPARQL worker."""
        if kind == "boolean":
            return cls(["boolean"], [[Literal(content)]], content)
        if kind == "triples":
            triples = dict.fromkeys(quad.triple for quad in parse(content, RdfFormat.N_TRIPLES))
            return cls(["subject", "predicate", "object"], list(map(list, triples)), is_graph=True)
        table = parse_query_results(content, QueryResultsFormat.TSV)
        assert isinstance(table, QuerySolutions)
        return cls([variable.value for variable in table.variables], list(map(list, table)))

    @property
    def rows(self) -> list[list[Any]]:
        """The solutions as Python values: numbers, and text for IRIs and other literals."""
        return [[_plain(term) for term in row] for row in self.terms]

    def dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def where(self, conditions: Mapping[str, str]) -> Solutions:
        """Keep the solutions in which each of the columns has the given text."""
        kept = self.terms
        for name, text in conditions.items():
            column = self.columns.index(check_choice("column", name, self.columns))
            kept = [row for row in kept if getattr(row[column], "value", None) == text]
        return replace(self, terms=kept)

    def json(self) -> str:
        """Return the W3C's JSON format of query results."""
        return self.serialized(QueryResultsFormat.JSON).decode()

    def serialized(self, syntax: QueryResultsFormat | RdfFormat) -> bytes:
        if isinstance(syntax, RdfFormat):
            return serialize(self._triples(), format=syntax) or b""
        lines = ["\t".join(f"?{column}" for column in self.columns)]
        lines += ["\t".join(map(_in_tsv, row)) for row in self.terms]
        tsv = "\n".join(lines) + "\n" if self.boolean is None else str(self.boolean).lower()
        return parse_query_results(tsv, QueryResultsFormat.TSV).serialize(format=syntax) or b""

    def turtle(self) -> str:
        return as_turtle(self._triples())

    def json_ld(self) -> str:
        return as_json_ld(self._triples())

    def to_rdflib(self) -> rdflib.Graph:
        return rdflib.Graph().parse(data=self.turtle(), format="turtle")

    def _triples(self) -> list[Triple]:
        if not self.is_graph:
            raise KelpieError("Only CONSTRUCT and DESCRIBE give RDF. This query gives a table: use text, csv or json.")
        return [Triple(*row) for row in self.terms]


def _in_tsv(term: Any) -> str:
    if term is None:
        return ""
    return f"<<( {term} )>>" if isinstance(term, Triple) else str(term)


def _plain(term: Any) -> Any:
    if isinstance(term, Literal) and term.datatype.value in _NUMBERS:
        with contextlib.suppress(ValueError):
            return _NUMBERS[term.datatype.value](term.value)
    return None if term is None else getattr(term, "value", str(term))
