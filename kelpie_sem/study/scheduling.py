"""Running steps, in this process or on a Dask cluster. A failure stops only what needs it."""

import logging
import os
import pkgutil
import threading
from collections.abc import Generator
from contextlib import closing
from pathlib import Path
from typing import Any

from kelpie_sem.errors import KelpieError, import_extra
from kelpie_sem.memory import reuse_freed_memory
from kelpie_sem.progress import progress, silence
from kelpie_sem.study.steps import Step, is_whole
from kelpie_sem.version import VERSION

Outcomes = Generator[tuple[Path, str | None]]  # each step's path, and why it failed, if it did

_ONE_AT_A_TIME = threading.Lock()  # steps that shared a process would distort the times that they record
_log = logging.getLogger(__name__)


def outcomes(steps: list[Step], scheduler: str | None, doing: str) -> Outcomes:
    """Yield the steps as they finish. In this process, none starts before the next outcome is asked for."""
    finished = _on_cluster(steps, scheduler) if scheduler and steps else _here(steps)
    with closing(finished), progress(doing, len(steps)) as advance:
        for outcome in finished:
            advance(1)
            yield outcome


def run_step(step: Step, *failures_before: str | None) -> str | None:
    """Do the step, and return why it failed, if it did."""
    if failure := next(filter(None, failures_before), None):
        return failure
    if is_whole(step.path):  # a worker that died had finished it
        return None
    if not step.path.parent.is_dir():
        return f"This worker cannot see {step.path.parent}, which must be on shared storage."
    try:
        with _ONE_AT_A_TIME, silence():
            step.function(step.path, *step.needs, **step.arguments)
    except KelpieError as error:
        return str(error)
    except Exception as error:  # a bug or a full disk; either way the other rows go on
        _log.exception("%s failed", step.path.name)
        return f"{type(error).__name__}: {error}"
    return None


def _run_on_worker(step: Step, *failures_before: str | None) -> str | None:
    # Dask tells glibc to give freed memory back at once, so each new tensor is mapped afresh. That halves our speed.
    if "MALLOC_TRIM_THRESHOLD_" in os.environ:
        reuse_freed_memory()
    return run_step(step, *failures_before)


def _here(steps: list[Step]) -> Outcomes:
    failures: dict[Path, str | None] = {}
    for step in steps:
        failures[step.path] = run_step(step, *map(failures.get, step.needs))
        yield step.path, failures[step.path]


def _check_installs(client: Any) -> None:
    """The scheduler unpacks each step, so it needs the package as much as the workers do."""
    reference = "kelpie_sem.version:VERSION"
    try:
        found = {"The Dask scheduler": client.run_on_scheduler(pkgutil.resolve_name, reference)}
    except ImportError as error:
        found = {"The Dask scheduler": error}
    for address, version in client.run(pkgutil.resolve_name, reference, on_error="return").items():
        found[f"The Dask worker {address}"] = version
    for name, version in found.items():
        if version != VERSION:
            has = f"has kelpie-sem {version}" if isinstance(version, str) else "cannot import kelpie-sem"
            raise KelpieError(f"{name} {has}. Install kelpie-sem {VERSION} for the scheduler and for every worker.")


def _on_cluster(steps: list[Step], address: str) -> Outcomes:
    """The scheduler gives the steps of a worker that dies to another one."""
    distributed = import_extra("distributed", "cluster", "Running on a cluster")
    try:
        client = distributed.Client(address, timeout=20, set_as_default=False)
    except (OSError, ValueError) as error:
        raise KelpieError(f"Cannot reach the Dask scheduler at {address}: {error}") from None
    with client:
        _check_installs(client)
        futures: dict[Path, Any] = {}
        for step in steps:
            before = [futures[path] for path in step.needs if path in futures]
            futures[step.path] = client.submit(_run_on_worker, step, *before, pure=False)
        paths = {future: path for path, future in futures.items()}
        for future in distributed.as_completed(paths, loop=client.loop):
            try:
                failure = future.result()
            except Exception as error:  # such as a step that kills every worker that tries it
                failure = f"{type(error).__name__}: {error}"
            yield paths[future], failure
