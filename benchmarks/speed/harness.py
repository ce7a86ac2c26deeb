"""Timing whole processes and calls, each in a process of its own so that its peak memory is its own."""

import json
import multiprocessing
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

from graphs import DATA

WORK = Path(os.environ.get("KELPIE_SEM_BENCH", Path(tempfile.gettempdir()) / "kelpie-sem-bench"))
TRAINING_FILES = {"db50k": "db50k/train.txt", "wn18rr": "wn18rr/train.txt.gz", "fb15k237": "fb15k237/train.txt.gz"}


class Timing(NamedTuple):
    seconds: float
    megabytes: float = 0
    result: Any = None


@cache
def yardstick(graph: str) -> dict[str, float]:
    """Return P, one plain post-training, and T, one plain epoch, in seconds."""
    command = [sys.executable, DATA.parent / "tools" / "yardstick.py", DATA / TRAINING_FILES[graph]]
    found = json.loads(subprocess.check_output(command))
    print(
        f"| yardstick, {graph} | | P = {found['post_training_seconds']:.3f} s, T = {found['epoch_seconds']:.1f} s | | |"
    )
    return {"P": found["post_training_seconds"], "T": found["epoch_seconds"]}


def process(*command: object, cold: bool = False) -> Timing:
    """Time a whole process. `cold` gives it an empty cache."""
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as out, tempfile.TemporaryFile() as err:
        environment = os.environ | {"KELPIE_SEM_CACHE": scratch if cold else str(WORK / "cache")}
        memory = Path(scratch) / "memory"
        started = time.perf_counter()
        run = subprocess.run(
            ["time", "-f", "%M", "-o", memory, *map(str, command)], stdout=out, stderr=err, env=environment
        )
        seconds = time.perf_counter() - started
        out.seek(0), err.seek(0)
        if run.returncode:
            raise RuntimeError(err.read().decode())
        return Timing(seconds, int(memory.read_text()) / 1024, out.read())


def cli(*arguments: object, cold: bool = False) -> Timing:
    return process(Path(sys.executable).with_name("kelpie-sem"), *arguments, cold=cold)


def apart(function: Callable[..., None], *arguments: object) -> None:
    """Run a function that prints rows in a new process."""
    os.environ["KELPIE_SEM_CACHE"] = str(WORK / "cache")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        pool.submit(function, *arguments).result()


def call(function: Callable[[], Any]) -> Timing:
    """Time a call in this process. The memory is the process's peak during the call."""
    Path("/proc/self/clear_refs").write_text("5")
    started = time.perf_counter()
    result = function()
    seconds = time.perf_counter() - started
    peak = next(line for line in Path("/proc/self/status").read_text().splitlines() if line.startswith("VmHWM"))
    return Timing(seconds, int(peak.split()[1]) / 1024, result)


def row(what: str, interface: str, timing: Timing, unit: tuple[str, float] | None = None, note: str = "") -> None:
    ratio = ""
    if unit:
        times = timing.seconds / unit[1]
        ratio = f" = {times:.2f} {unit[0]}" if times > 0.1 else f" = {unit[0]}/{1 / times:.0f}"
    memory = f"{timing.megabytes:,.0f} MB" if timing.megabytes else ""
    print(f"| {what} | {interface} | {timing.seconds:.3g} s{ratio} | {memory} | {note} |", flush=True)


def unit(name: str, graph: str) -> tuple[str, float]:
    return name, yardstick(graph)[name]
