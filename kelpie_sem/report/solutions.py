"""The answer to a SPARQL query as a table, in the W3C's CSV and JSON formats, or as RDF."""

import json
from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from pyoxigraph import Literal, NamedNode

from kelpie_sem.kg.names import Names
from kelpie_sem.records.ontology import PREFIXES
from kelpie_sem.records.solutions import Solutions
from kelpie_sem.report.layout import table
from kelpie_sem.report.origin import Origin
from kelpie_sem.report.spreadsheet import as_csv
from kelpie_sem.wording import count


def solutions_text(solutions: Solutions, origin: Origin) -> str:
    """The text of CONSTRUCT and DESCRIBE is Turtle."""
    if solutions.is_graph:
        return solutions_turtle(solutions, origin)
    rows = cells_of(solutions)
    lines = table([solutions.columns, *rows], "<" * len(solutions.columns))
    return origin.text("\n".join([*lines, f"({count(len(rows), 'row')})"]))


def cells_of(
    solutions: Solutions, prefixes: Iterable[tuple[str, str]] = (), most: int | None = None
) -> list[list[Any]]:
    """Return the first rows as a person reads them, with prefixed names and short numbers."""
    names = Names((), [*PREFIXES.items(), *prefixes])
    some = replace(solutions, terms=solutions.terms[:most])

    def shown(term: Any, value: Any) -> Any:
        if isinstance(term, NamedNode):
            return names.short(value)
        if isinstance(value, float):
            return f"{value:.4g}"
        return "" if value is None else value

    return [list(map(shown, terms, values, strict=True)) for terms, values in zip(some.terms, some.rows, strict=True)]


def solutions_csv(solutions: Solutions, origin: Origin) -> str:
    def cell(term: Any) -> str:
        if term is None:
            return ""
        return term.value if isinstance(term, NamedNode | Literal) else str(term)

    return as_csv([solutions.columns, *(list(map(cell, row)) for row in solutions.terms)])


def solutions_json(solutions: Solutions, origin: Origin) -> str:
    return origin.json(json.loads(solutions.json()))


def solutions_turtle(solutions: Solutions, origin: Origin) -> str:
    return origin.turtle(solutions.turtle())


def solutions_json_ld(solutions: Solutions, origin: Origin) -> str:
    return "".join(origin.json_ld([solutions.json_ld()]))
