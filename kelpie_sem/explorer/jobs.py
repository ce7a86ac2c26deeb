"""Slow work, each piece in a process of its own, so that it holds up no request and can be stopped."""

import contextlib
import os
import pickle
import subprocess
import sys
import threading
from collections.abc import Callable, Hashable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

from kelpie_sem.cache import digest
from kelpie_sem.errors import KelpieError

_AT_ONCE = 2
_MOST_UNFINISHED = 8


class Job:
    """`doing` and `share` tell how far it is. At the end it has a `result` or an `error`."""

    def __init__(self, name: str, work: Callable[[], Any]) -> None:
        self.name = name
        self.doing, self.share = "Waiting for other work to end", 0.0
        self.is_finished = False
        self.result: Any = None
        self.error = ""
        self._work = work
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = threading.Lock()

    def run(self) -> None:
        with self._lock:
            if self.is_finished:
                return
            self.doing = "Starting"
            self._process = subprocess.Popen(
                [sys.executable, "-P", "-m", "kelpie_sem.explorer.worker"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                env=os.environ | {"PYTHONPATH": os.pathsep.join(each or os.curdir for each in sys.path)},
                start_new_session=True,  # Ctrl-C is for the server, which then stops it
            )
        with contextlib.suppress(OSError), self._process as process:
            try:
                self._follow(process)
            except EOFError, OSError, pickle.UnpicklingError:
                self.error = (
                    self.error or "The work ended early, perhaps for lack of memory. The terminal may say more."
                )
            except (pickle.PicklingError, AttributeError, TypeError) as error:
                self.error = f"The model or its retraining function cannot be sent to another process: {error}."
            finally:
                self.is_finished = True
                process.kill()

    def stop(self) -> None:
        with self._lock:
            if not self.is_finished:
                self.error, self.is_finished = "It was stopped.", True
                if self._process:
                    self._process.kill()

    def _follow(self, process: subprocess.Popen[bytes]) -> None:
        assert process.stdin and process.stdout
        pickle.dump(self._work, process.stdin)
        process.stdin.flush()
        while (message := pickle.load(process.stdout))[0] == "progress":
            _, self.doing, self.share = message
        if message[0] == "error":
            self.error = message[1]
        else:
            self.result = message[1]


class Jobs:
    """Work is known by its key, so two tabs that ask for the same share it, and a reload finds it again."""

    def __init__(self) -> None:
        self._jobs: dict[str, Job] = {}
        self._lock = threading.Lock()
        self._runners = ThreadPoolExecutor(_AT_ONCE)

    def find(self, key: Hashable) -> Job | None:
        return self.named(_name_of(key))

    def named(self, name: str) -> Job | None:
        return self._jobs.get(name)

    def start(self, key: Hashable, work: Callable[[], Any]) -> Job:
        """Work that has failed is tried again. `work` is pickled."""
        name = _name_of(key)
        with self._lock:
            job = self.named(name)
            if job is None or job.error:
                if sum(not each.is_finished for each in self._jobs.values()) >= _MOST_UNFINISHED:
                    raise KelpieError(
                        f"{_MOST_UNFINISHED} pieces of slow work are waiting. Try again when one has ended."
                    )
                job = self._jobs[name] = Job(name, work)
                self._runners.submit(job.run)
            return job

    def close(self) -> None:
        for job in list(self._jobs.values()):
            job.stop()
        self._runners.shutdown()


def _name_of(key: Hashable) -> str:
    return digest(repr(key))[:16]
