"""kelpie-sem query"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import kelpie_sem

from .commands import only_one, pairs
from .flags import FORMAT, QuerySeconds
from .output import Output


def query(
    records: Annotated[list[Path] | None, Argument(help="Record files, and any other RDF to query with them.")] = None,
    *,
    sparql: Annotated[str | None, Option(metavar="TEXT", help="A SPARQL 1.1 query.")] = None,
    file: Annotated[Path | None, Option("--file", metavar="FILE", help="A file that holds the query.")] = None,
    named: Annotated[str | None, Option(metavar="NAME", help="A ready query; a wrong name lists them.")] = None,
    where: Annotated[list[str] | None, Option(metavar="COLUMN=TEXT", help="Keep such rows only. Repeatable.")] = None,
    query_seconds: QuerySeconds = 60,
    form: Annotated[Literal["text", "csv", "json", "turtle", "json-ld"], FORMAT] = "text",
    output: Output,
) -> None:
    """Ask SPARQL questions of records and the evaluation ontology. CONSTRUCT and DESCRIBE give Turtle."""
    only_one(sparql=sparql, file=file, named=named)
    if not (sparql or file or named):
        names = ", ".join(kelpie_sem.named_queries())
        raise kelpie_sem.KelpieError(f"Give --sparql TEXT, --file FILE, or --named with one of: {names}.")
    conditions = pairs("--where", where or [], "dimension=clarity")
    output.claim("query")
    store = kelpie_sem.RecordStore(*records or (), time_limit=query_seconds)
    solutions = store.named(named) if named else store.query(file or str(sparql))
    output.write(form, solutions.where(conditions))
