"""Timing a command on Dask workers of one core each, which share the machine with it and with their scheduler."""

import os
from collections.abc import Callable

import kelpie_sem

from .harness import WORK, Timing, row


def on_one_and_two_workers(what: str, run: Callable[[str], Timing]) -> None:
    """`run` is given the scheduler's address."""
    from distributed import Client, LocalCluster

    os.environ["KELPIE_SEM_CACHE"] = str(WORK / "cache")
    seconds = []
    for workers in (1, 2):
        with LocalCluster(n_workers=workers, threads_per_worker=1, host="127.0.0.1", dashboard_address=None) as cluster:
            with Client(cluster) as client:
                client.run(_import_library)
            timing = run(cluster.scheduler_address)
        seconds.append(timing.seconds)
        note = f"{seconds[0] / timing.seconds:.2f} times as fast as one" if workers > 1 else ""
        row(f"{what} on {workers} one-core Dask workers", "command", timing, note=note)


def _import_library() -> None:
    assert kelpie_sem.run_study
