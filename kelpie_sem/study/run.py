"""Running a study into a folder."""

import json
import os
from dataclasses import dataclass
from pathlib import Path

from kelpie_sem.errors import KelpieError
from kelpie_sem.models.devices import pick_device
from kelpie_sem.records.store import RecordStore
from kelpie_sem.report.html import page
from kelpie_sem.storage import PARTIAL, check_creatable, write_atomically
from kelpie_sem.study import tables
from kelpie_sem.study.design import FORMAT, read_design
from kelpie_sem.study.plan import Plan
from kelpie_sem.study.scheduling import run_here, run_on_cluster
from kelpie_sem.version import signature

MARKER = "study.json"


@dataclass(frozen=True)
class Study:
    """A table for each protocol, why each failed row failed, and how many steps had to be done."""

    folder: Path
    tables: dict[str, tables.Table]
    failures: dict[str, str]
    steps: int
    steps_run: int


def run_study(
    path: str | os.PathLike[str], folder: str | os.PathLike[str], *, scheduler: str | None = None, device: str = "auto"
) -> Study:
    """Do the steps that the folder lacks, and write the records, the tables and the report.

    `scheduler` is the address of a Dask scheduler, whose workers must see the folder and the graphs' files.
    """
    design, folder = read_design(Path(path)), Path(folder).absolute()
    if not scheduler:
        pick_device(device)
    _claim(folder)
    plan = Plan(design, folder / "steps", device)
    missing = [step for step in plan.steps.values() if not step.is_done()]
    failed = run_on_cluster(missing, scheduler) if scheduler and missing else run_here(missing)
    failures = {row: reason for row, paths in plan.rows.items() for path in paths if (reason := failed.get(path))}

    records = [path.read_text(encoding="utf-8") for paths in plan.rows.values() for path in paths if path.is_file()]
    write_atomically(folder / "records.ttl", "\n".join(records).encode())
    results = tables.results_of(RecordStore(folder / "records.ttl"), list(plan.rows))
    by_protocol = tables.tables_of(results)
    context = {
        "tables": by_protocol,
        "panels": tables.panels_of(results),
        "failures": failures,
        "legend": tables.LEGEND,
    }
    outputs = {
        "results.csv": tables.results_csv(results),
        "results.md": tables.markdown(by_protocol),
        "results.tex": tables.latex(by_protocol),
        "report.html": page("study.html", "study", **context),
    }
    for name, text in outputs.items():
        write_atomically(folder / name, text.encode())
    return Study(folder, by_protocol, failures, len(plan.steps), len(missing))


def _claim(folder: Path) -> None:
    """Mark the folder as a study's, if it is new, empty or one already."""
    check_creatable(folder)
    if any(not path.name.startswith(PARTIAL) for path in folder.glob("*")):
        try:
            marker = json.loads((folder / MARKER).read_bytes())
            is_ours, is_newer = marker["generator"].startswith("kelpie-sem "), marker["format"] > FORMAT
        except (OSError, ValueError, LookupError, TypeError, AttributeError):
            is_ours = is_newer = False
        if not is_ours:
            raise KelpieError(f"{folder} holds files that are not a kelpie-sem study. Choose a new or empty folder.")
        if is_newer:
            raise KelpieError(f"{folder} holds a study of a newer format. Upgrade kelpie-sem.")
    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / MARKER, json.dumps({"format": FORMAT, "generator": signature("study")}).encode())
    (folder / "steps").mkdir(exist_ok=True)
