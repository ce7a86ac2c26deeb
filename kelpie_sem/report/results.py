"""The solutions of a SPARQL query as a table, or in the W3C's CSV and JSON formats."""

import csv
import io
import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode

from kelpie_sem.kg.names import Names
from kelpie_sem.kg.vocabulary import XSD
from kelpie_sem.records.ontology import PREFIXES
from kelpie_sem.records.store import Results
from kelpie_sem.report.layout import table
from kelpie_sem.version import signature
from kelpie_sem.wording import count

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def results_text(results: Results) -> str:
    names = Names((), PREFIXES.items())

    def shown(term: Any, value: Any) -> Any:
        if isinstance(term, NamedNode):
            return names.short(value)
        return "" if value is None else f"{value:.4g}" if isinstance(value, float) else value

    rows = [list(map(shown, terms, values)) for terms, values in zip(results.terms, results.rows, strict=True)]
    return "\n".join([*table([results.columns, *rows], "<" * len(results.columns)), f"({count(len(rows), 'row')})"])


def as_csv(rows: Iterable[Sequence[str]]) -> str:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe. Numbers stay numbers."""

    def inert(cell: str) -> str:
        is_formula = cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r", "\n")) and not _NUMBER.fullmatch(cell)
        return "'" + cell if is_formula else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return text.getvalue()


def results_csv(results: Results) -> str:
    def cell(term: Any) -> str:
        return term.value if isinstance(term, NamedNode | Literal) else "" if term is None else str(term)

    return as_csv([results.columns, *([cell(term) for term in row] for row in results.terms)])


def results_json(results: Results) -> str:
    document: dict[str, Any] = {"format": 1, "generator": signature("query")}
    if results.boolean is not None:
        return json.dumps(document | {"head": {}, "boolean": results.boolean})
    bindings = [
        {column: _binding(term) for column, term in zip(results.columns, row, strict=True) if term is not None}
        for row in results.terms
    ]
    return json.dumps(
        document | {"head": {"vars": results.columns}, "results": {"bindings": bindings}}, ensure_ascii=False
    )


def _binding(term: Any) -> dict[str, Any]:
    if isinstance(term, NamedNode | BlankNode):
        return {"type": "uri" if isinstance(term, NamedNode) else "bnode", "value": term.value}
    if not isinstance(term, Literal):
        return {
            "type": "triple",
            "value": dict(zip(("subject", "predicate", "object"), map(_binding, term), strict=True)),
        }
    if term.language:
        return {"type": "literal", "value": term.value, "xml:lang": term.language}
    datatype = {} if term.datatype.value == XSD + "string" else {"datatype": term.datatype.value}
    return {"type": "literal", "value": term.value, **datatype}
