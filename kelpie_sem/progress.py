"""Progress of long work. The library only reports it; the caller decides whether to draw anything."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int], AbstractContextManager[Advance]]


def _nothing(_description: str, _total: int) -> AbstractContextManager[Advance]:
    return nullcontext(lambda _units: None)


_display: ContextVar[Display] = ContextVar("display", default=_nothing)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    """Send the progress of the work inside this block to `display(description, total)`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def silence() -> AbstractContextManager[None]:
    """Hide the progress of work that is part of a larger task."""
    return shown_by(_nothing)


def progress(description: str, total: int) -> AbstractContextManager[Advance]:
    """Open a task of `total` units; the block gets a function to call with the units just done."""
    return _display.get()(description, total)


def labelled(label: str) -> AbstractContextManager[None]:
    """Put a label before the description of each task inside this block."""
    display = _display.get()
    return shown_by(lambda description, total: display(f"{label}: {description}", total))
