"""The links that the user accepts and rejects, in a CSV that `--rejected` and `review` read."""

import threading
from collections.abc import Callable
from pathlib import Path

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.readers.delimited import delimited_grid
from kelpie_sem.kg.readers.files import read_text
from kelpie_sem.kg.readers.review import DECISION, IDS
from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.triple_lists import read_review
from kelpie_sem.report.spreadsheet import BYTE_ORDER_MARK, as_csv
from kelpie_sem.storage import real, write_atomically

_HEADINGS = ("subject", "relation", "object", DECISION, *IDS)
_WORDS = {True: "yes", False: "no", None: ""}


class Decisions:
    """The file is the only record. It is read again whenever it has changed, so an edit of it is never lost."""

    def __init__(self, path: Path) -> None:
        self.path = path
        self._lock = threading.RLock()
        self._stamp: tuple[int, ...] | None = None
        self._read: dict[Triple, bool | None] = {}
        self.all()

    def all(self) -> dict[Triple, bool | None]:
        with self._lock:
            status = self.path.stat() if self.path.exists() else None
            stamp = (status.st_ino, status.st_mtime_ns, status.st_size) if status and status.st_size else None
            if stamp != self._stamp:
                self._read = self._load() if stamp else {}
                self._stamp = stamp
            return self._read

    def decide(self, triple: Triple, is_correct: bool | None, label: Callable[[str], str]) -> None:
        """None takes a decision back."""
        with self._lock:
            decisions = self.all() | {triple: is_correct}
            if is_correct is None:
                del decisions[triple]
            try:
                real(self.path).parent.mkdir(parents=True, exist_ok=True)
                write_atomically(self.path, as_table(decisions, label).encode(errors="backslashreplace"))
            except OSError as error:
                raise KelpieError(f"The decision is not saved: cannot write {self.path}: {error.strerror}.") from None

    def _load(self) -> dict[Triple, bool | None]:
        grid = delimited_grid(read_text(self.path), str(self.path))
        headings = {cell.casefold() for cell in grid.row(0)} if len(grid) else set()
        if headings != set(_HEADINGS) or grid.widths().max() > len(_HEADINGS):
            raise KelpieError(
                f"{self.path} is not the explorer's file of decisions, or has columns that would be lost. It is left "
                "as it is: choose another with --decisions."
            )
        if not grid.widths()[1:].any():
            return {}
        review = read_review(self.path)
        return {
            **dict.fromkeys(review.undecided),
            **dict.fromkeys(review.accepted, True),
            **dict.fromkeys(review.rejected, False),
        }


def as_table(decisions: dict[Triple, bool | None], label: Callable[[str], str]) -> str:
    rows = [(*map(label, triple), _WORDS[is_correct], *triple) for triple, is_correct in decisions.items()]
    return BYTE_ORDER_MARK + as_csv([_HEADINGS, *rows])
