"""kelpie-sem query"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import kelpie_sem

from . import shared
from .output import Output


def query(
    records: Annotated[list[Path] | None, Argument(help="Record files, and any other RDF to query with them.")] = None,
    sparql: Annotated[str | None, Option(metavar="TEXT", help="A SPARQL 1.1 query.")] = None,
    file: Annotated[Path | None, Option("--file", metavar="FILE", help="A file that holds the query.")] = None,
    named: Annotated[str | None, Option(metavar="NAME", help="A ready query; a wrong name lists them.")] = None,
    where: Annotated[list[str] | None, Option(metavar="COLUMN=TEXT", help="Keep such rows only. Repeatable.")] = None,
    form: Annotated[Literal["text", "csv", "json"], Option("--format", help="The form of the result.")] = "text",
    path: shared.OutputFile = None,
) -> None:
    """Ask SPARQL questions of records and the evaluation ontology."""
    from kelpie_sem.kg.readers.files import read_text
    from kelpie_sem.records.ontology import named_queries, named_query
    from kelpie_sem.records.store import check_query
    from kelpie_sem.report.results import results_csv, results_json, results_text

    shared.only_one(sparql=sparql, file=file, named=named)
    text = named_query(named) if named else read_text(file) if file else sparql
    if text is None:
        raise kelpie_sem.KelpieError(
            f"Give --sparql TEXT, --file FILE, or --named with one of: {', '.join(named_queries())}."
        )
    if any("=" not in condition for condition in where or ()):
        raise kelpie_sem.KelpieError("--where takes a column and a text, as in --where dimension=clarity.")
    check_query(text)
    output = Output("query", path)
    results = kelpie_sem.RecordStore(*records or ()).query(text).where(dict(each.split("=", 1) for each in where or ()))
    if form == "text":
        output.text(results_text(results))
    else:
        output.write(results_csv(results) if form == "csv" else results_json(results))
