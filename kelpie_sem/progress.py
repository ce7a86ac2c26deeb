"""Progress of long work. The library only reports it; the caller decides whether to draw anything."""

from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar

Advance = Callable[[int], None]
Display = Callable[[str, int], AbstractContextManager[Advance]]

_display: ContextVar[Display | None] = ContextVar("display", default=None)


@contextmanager
def shown_by(display: Display) -> Iterator[None]:
    """Send the progress of the work inside this block to `display(description, total)`."""
    token = _display.set(display)
    try:
        yield
    finally:
        _display.reset(token)


def progress(description: str, total: int) -> AbstractContextManager[Advance]:
    """Open a task of `total` units; the block gets a function to call with the units just done."""
    display = _display.get()
    return display(description, total) if display else nullcontext(lambda _units: None)
