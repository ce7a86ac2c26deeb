"""Notes and progress bars, on standard error."""

import logging
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

lazy from rich.console import Console
lazy from rich.markup import escape
lazy from rich.progress import Progress

from kelpie_sem.progress import Advance, shown_by
from kelpie_sem.wording import printable

_PATIENCE = 1.0  # seconds of work before a bar appears


def say(message: str) -> None:
    with suppress(OSError):  # a note that cannot be shown must not cost the result
        print(printable(message), file=sys.stderr)


class _Notes(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        say(record.getMessage())


@contextmanager
def notes_and_progress() -> Iterator[None]:
    """Show the library's notes and progress for the length of one command."""
    logger, handler = logging.getLogger("kelpie_sem"), _Notes()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    try:
        with shown_by(_bar):
            yield
    finally:
        logger.removeHandler(handler)


@contextmanager
def _bar(description: str, total: int) -> Iterator[Advance]:
    """On a terminal, a bar; in a log, one line. Work that is over quickly shows nothing."""
    started = time.monotonic()
    done = 0
    draw: Advance | None = None
    with ExitStack() as stack:

        def advance(units: int) -> None:
            nonlocal done, draw
            done += units
            if draw is None and time.monotonic() - started > _PATIENCE:
                draw = stack.enter_context(_drawn(description, total))
            if draw:
                draw(done)

        yield advance


@contextmanager
def _drawn(description: str, total: int) -> Iterator[Advance]:
    if not sys.stderr.isatty():
        say(f"{description} ...")
        yield lambda _done: None
        return

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(printable(description)), total=total)
        yield lambda done: bar.update(task, completed=done)
