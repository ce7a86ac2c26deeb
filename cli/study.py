"""kelpie-sem study"""

from pathlib import Path
from typing import Annotated

from typer import Argument, Option

import kelpie_sem

from . import shared
from .output import Output
from .terminal import say


def study(
    file: Annotated[Path, Argument(metavar="STUDY.toml", help="The graphs, models, methods and protocols.")],
    folder: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Where the steps and results go.")],
    scheduler: Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")] = None,
    device: shared.Device = "auto",
    form: shared.TextOrJson = "text",
) -> None:
    """Compare graphs, models and methods. A study that is run again does only what is missing."""
    from kelpie_sem.report.documents import document
    from kelpie_sem.report.layout import line, table

    done = kelpie_sem.run_study(file, folder, scheduler=scheduler, device=device)
    say(f"Ran {done.steps_run} of {done.steps} steps. The records, tables and report.html are in {folder}.")
    output = Output("study", None)
    if form == "json":
        output.write(document("study", {"tables": done.tables, "failures": done.failures}))
    else:
        blocks = [[line(title), *table(rows, "<" * len(rows[0]), 2)] for title, rows in done.tables.items()]
        blocks += [[line(f"{row} failed: {reason}")] for row, reason in done.failures.items()]
        output.text("\n\n".join(map("\n".join, blocks)))
    if not done.tables:
        raise kelpie_sem.KelpieError("Every row of the study failed.")
