"""Running a study into a folder."""

import json
import os
import shutil
from dataclasses import dataclass
from pathlib import Path

from kelpie_sem.cache import digest
from kelpie_sem.errors import KelpieError, check_type
from kelpie_sem.models.devices import pick_device
from kelpie_sem.report.html import page
from kelpie_sem.report.origin import Origin
from kelpie_sem.storage import PARTIAL, check_creatable, real, reserved, write_atomically
from kelpie_sem.study import tables, typesetting
from kelpie_sem.study.design import FORMAT, read_design
from kelpie_sem.study.plan import Plan
from kelpie_sem.study.results import Result, results_of
from kelpie_sem.study.scheduling import outcomes
from kelpie_sem.study.steps import is_whole, write_json
from kelpie_sem.study.winners import winners
from kelpie_sem.version import VERSION, signature

MARKER = "study.json"
RECORDS = "records.ttl"
_OUTPUTS = (MARKER, RECORDS, "results.csv", "results.md", "results.tex", "report.html")
_FORGIVING_RELEASE = "kelpie-sem 0.1.0 study"  # it ignored options that did not apply, so its studies may have some


@dataclass(frozen=True)
class Study:
    """A table for each protocol, why each failed row failed, and how many steps had to be tried."""

    folder: Path
    tables: dict[str, tables.Table]
    failures: dict[str, str]
    steps: int
    steps_run: int
    steps_failed: int


def run_study(
    path: str | os.PathLike[str], folder: str | os.PathLike[str], *, scheduler: str | None = None, device: str = "auto"
) -> Study:
    """Do the steps that the folder lacks, and write the records, the tables and the report.

    `scheduler` is the address of a Dask scheduler, whose workers must see the folder and the graphs' files.
    If every row fails, the folder keeps the results that it had.
    """
    check_type("path", path, (str, os.PathLike), "the path of a study file")
    folder = real(folder)
    begun_by = _begun_by(folder)
    with reserved(*(folder / name for name in _OUTPUTS)):
        design = read_design(Path(path), forgives_options=begun_by == _FORGIVING_RELEASE)
        plan = Plan(design, folder / "steps", device)
    if not scheduler:
        pick_device(device)

    folder.mkdir(parents=True, exist_ok=True)
    write_atomically(folder / MARKER, json.dumps({"format": FORMAT, "generator": begun_by}).encode())
    (folder / "steps").mkdir(exist_ok=True)
    missing = plan.missing()
    for step in missing:
        _discard(step.path)
    failed = {path: failure for path, failure in outcomes(missing, scheduler, "Running the study") if failure}
    failures = {row: failed[step] for row, steps in plan.rows.items() for step in steps if step in failed}

    finished = [step for steps in plan.rows.values() for step in steps if step.is_file()]
    by_protocol = _write_results(folder, finished, list(plan.rows), failures) if finished else {}
    return Study(folder, by_protocol, failures, len(plan.steps), len(missing), len(failed))


def _begun_by(folder: Path) -> str:
    """Return the signature of the release that began the folder. Refuse one that is not new, empty or a study's."""
    check_creatable(folder)
    if all(path.name.startswith(PARTIAL) for path in folder.glob("*")):
        return signature("study")
    try:
        marker = json.loads((folder / MARKER).read_bytes())
        is_ours = marker["generator"].startswith("kelpie-sem ")
        is_newer = marker["format"] > FORMAT
    except OSError, ValueError, LookupError, TypeError, AttributeError:
        is_ours = is_newer = False
    if not is_ours:
        raise KelpieError(f"{folder} holds files that are not a kelpie-sem study. Choose a new or empty folder.")
    if is_newer:
        raise KelpieError(f"{folder} holds a study of a newer format. Upgrade kelpie-sem.")
    return str(marker["generator"])


def _discard(step: Path) -> None:
    if step.is_dir():
        shutil.rmtree(step)
    else:
        step.unlink(missing_ok=True)


def _write_results(
    folder: Path, steps: list[Path], rows: list[str], failures: dict[str, str]
) -> dict[str, tables.Table]:
    records = "\n".join(step.read_text(encoding="utf-8") for step in steps)
    write_atomically(folder / RECORDS, records.encode())
    # Querying the records and testing the differences takes seconds, so the outcome is kept beside the steps.
    summary = folder / "steps" / f"summary-{digest([VERSION, rows, records])[:24]}.json"
    if not is_whole(summary):
        write_json(summary, results=list(map(vars, results_of(folder / RECORDS, rows))))
    results = [Result(**each) for each in json.loads(summary.read_bytes())["results"]]

    by_protocol = tables.tables_of(results)
    shown: dict[str, object] = {
        "tables": by_protocol,
        "panels": tables.panels_of(results),
        "failures": failures,
        "legend": tables.LEGEND,
    }
    shown |= {"winners": winners(results), "ways": tables.ways_of(results)}
    outputs = {
        "results.csv": tables.results_csv(results),
        "results.md": typesetting.markdown(by_protocol),
        "results.tex": typesetting.latex(by_protocol),
        "report.html": "".join(page("study.html", Origin("study"), **shown)),
    }
    for name, text in outputs.items():
        write_atomically(folder / name, text.encode())
    return by_protocol
