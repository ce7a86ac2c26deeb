"""The process of one job. It reads a pickled function, and writes its progress and then its result, pickled too."""

import os
import pickle
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

import psutil

from kelpie_sem.errors import KelpieError
from kelpie_sem.memory import exhaustion_as_error
from kelpie_sem.progress import Advance, shown_by


def _end_with_the_server() -> None:
    os.read(sys.stdin.fileno(), 1)
    os._exit(0)


def main() -> None:
    messages = os.fdopen(os.dup(sys.stdout.fileno()), "wb")
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())  # a user's function may print
    psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 19))

    def send(*message: object) -> None:
        pickle.dump(message, messages)
        messages.flush()

    @contextmanager
    def display(doing: str, total: int) -> Iterator[Advance]:
        done = 0

        def advance(units: int) -> None:
            nonlocal done
            if 100 * (done + units) // max(total, 1) > 100 * done // max(total, 1) or not done:
                send("progress", doing, (done + units) / max(total, 1))
            done += units

        yield advance

    try:
        work = pickle.load(sys.stdin.buffer)
    except (AttributeError, ImportError) as error:
        send("error", f"The model and its retraining function must come from a module that can be imported: {error}.")
        return
    threading.Thread(target=_end_with_the_server, daemon=True).start()
    try:
        with shown_by(display), exhaustion_as_error():
            send("result", work())
    except KelpieError as error:
        send("error", str(error))


if __name__ == "__main__":
    main()
