"""kelpie-sem study"""

from pathlib import Path
from typing import Annotated

from typer import Argument

import kelpie_sem

from .flags import Device, Folder, Scheduler, TextOrJson
from .output import Output
from .terminal import say


def study(
    file: Annotated[Path, Argument(metavar="STUDY.toml", help="The graphs, models, methods and protocols.")],
    folder: Folder,
    scheduler: Scheduler = None,
    device: Device = "auto",
    form: TextOrJson = "text",
) -> None:
    """Compare graphs, models and methods. A study that is run again does only what is missing."""
    output = Output()
    output.claim("study")
    done = kelpie_sem.run_study(file, folder, scheduler=scheduler, device=device)
    failed = f", and {done.steps_failed} of those failed" if done.steps_failed else ""
    written = f" The records, tables and report.html are in {folder}." if done.tables else ""
    say(f"Ran {done.steps_run} of {done.steps} steps{failed}.{written}")
    output.write(form, done)
    if not done.tables:
        raise kelpie_sem.KelpieError(
            f"Every row of the study failed, the first because: {next(iter(done.failures.values()))}"
        )
