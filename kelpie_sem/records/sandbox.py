"""Running the SPARQL worker under limits of time and memory."""

import contextlib
import math
import os
import pickle
import subprocess
import sys
import time
import weakref
from concurrent.futures import Future, ThreadPoolExecutor, wait
from pathlib import Path
from typing import Any

lazy import psutil

from kelpie_sem.errors import KelpieError
from kelpie_sem.memory import room

_POLL = 0.25  # seconds between looks at the clock and the memory


class Sandbox:
    """One process of worker.py. After an error or Ctrl-C it is ended, and `is_running` is false."""

    def __init__(self) -> None:
        self._process = subprocess.Popen(
            [sys.executable, "-P", Path(__file__).with_name("worker.py")],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            stderr=subprocess.DEVNULL,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(filter(None, sys.path))},
        )
        self._talker = ThreadPoolExecutor(1)
        self.stop = weakref.finalize(self, _end, self._process, self._talker)

    @property
    def is_running(self) -> bool:
        return self.stop.alive and self._process.poll() is None

    def ask(self, action: str, *arguments: object, seconds: float = math.inf) -> tuple[str, Any]:
        """Return the worker's answer to one of its actions."""
        try:
            return self._wait_for(self._talker.submit(_exchange, self._process, (action, arguments)), seconds)
        except EOFError, OSError, pickle.UnpicklingError:
            self.stop()
            raise KelpieError(
                "The SPARQL engine gave up: the query has too long an expression, or needs too much memory."
            ) from None
        except BaseException:
            self.stop()
            raise

    def _wait_for(self, answer: Future[tuple[str, Any]], seconds: float) -> tuple[str, Any]:
        started = time.monotonic()
        while not wait([answer], min(_POLL, seconds)).done:
            if time.monotonic() - started >= seconds:
                raise KelpieError(f"The query did not finish in {seconds:g} s. Narrow it, or raise --query-seconds.")
            if seconds < math.inf and self._takes_half_the_memory():
                raise KelpieError("The query needs over half of the memory. Narrow it.")
        return answer.result()

    def _takes_half_the_memory(self) -> bool:
        with contextlib.suppress(psutil.NoSuchProcess):
            return psutil.Process(self._process.pid).memory_info().rss > room().size / 2
        return False


def _exchange(process: subprocess.Popen[bytes], request: object) -> tuple[str, Any]:
    assert process.stdin and process.stdout
    pickle.dump(request, process.stdin)
    process.stdin.flush()
    return pickle.load(process.stdout)


def _end(process: subprocess.Popen[bytes], talker: ThreadPoolExecutor) -> None:
    process.kill()
    talker.shutdown(wait=False)
    with contextlib.suppress(OSError), process:  # closes the pipes, and waits
        pass
