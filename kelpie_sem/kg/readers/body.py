"""Finding a table's header and its rows of data, and leaving out the rows that are none."""

import logging
from collections import Counter

import numpy as np

from kelpie_sem.kg.readers.columns import Columns
from kelpie_sem.kg.readers.grid import Column, Grid
from kelpie_sem.kg.readers.headings import Heading, is_header
from kelpie_sem.kg.readers.rdf import BAD_LINES
from kelpie_sem.kg.reading import Reading
from kelpie_sem.wording import count

_LOOK_AHEAD = 50  # rows in which to find the header
_log = logging.getLogger(__name__)


class Body:
    """`rows` are the numbers of those that are still to be read."""

    def __init__(self, grid: Grid, reading: Reading) -> None:
        self.grid = grid
        self.left_out: Counter[str] = Counter()
        self._reading = reading
        self._widths = grid.widths()
        self.rows = np.flatnonzero(self._widths)
        self.titles = 0  # rows above the table
        self.header = self._take_header() if grid.headings is None else grid.headings
        usual = int(np.bincount(self._widths[self.rows], minlength=1).argmax())
        self._width = len(self.header) or (usual if usual > 3 or (reading.columns and usual > 1) else 3)

    def columns(self) -> Columns:
        """Return the rows that are left, once those that are too long have been dealt with."""
        reason = f"it has more than {self._width} cells. Put quotes round a name that holds the separator"
        self.drop_bad(self._widths[self.rows] > self._width, reason)
        return Columns(self.grid.source, list(map(self.column, range(self._width))), list(map(Heading.of, self.header)))

    def column(self, number: int) -> Column:
        if number < len(self.grid.columns):
            return self.grid.columns[number].where(self.rows)
        return Column([""], np.zeros(len(self.rows), dtype=np.int32))

    def drop(self, is_unwanted: np.ndarray, kind: str) -> None:
        self.left_out[kind] += int(np.count_nonzero(is_unwanted))
        self.rows = self.rows[~is_unwanted]

    def drop_bad(self, is_bad: np.ndarray, reason: str) -> None:
        if not is_bad.any():
            return
        first = int(self.rows[is_bad.argmax()])
        if not self._reading.skip_bad_lines:
            raise self.grid.error(first, f"{reason}. To leave out such rows, add --skip-bad-lines")
        skipped = count(int(is_bad.sum()), "row")
        _log.warning("%s: skipped %s, the first at %s.", self.grid.source, skipped, self.grid.place(first))
        self.drop(is_bad, BAD_LINES)

    def _take_header(self) -> list[str]:
        """Leave out the titles above the table, and its header wherever it stands: several exports may be joined."""
        top = list(map(self.grid.row, self.rows[:_LOOK_AHEAD].tolist()))
        position = self._header_among(top)
        if position is None:
            start = next((i for i, cells in enumerate(top) if len(cells) > 1 and not cells[0].startswith("# ")), 0)
            self.titles = start
            self.drop(np.arange(len(self.rows)) < start, "title and header rows")
            return []
        header, self.titles = top[position], position
        repeats = [self.column(i).have(text.__eq__) for i, text in enumerate(header)]
        self.drop(np.logical_and.reduce(repeats) | (np.arange(len(self.rows)) < position), "title and header rows")
        return header

    def _header_among(self, top: list[list[str]]) -> int | None:
        """A row of data may look like a header, but then its second cell comes again."""
        wanted = {name.casefold() for name in map(str, self._reading.columns or ()) if not name.startswith("=")}
        is_by_name = not all(map(str.isdecimal, wanted))
        for i, cells in enumerate(top):
            recurs = any(other[1:2] == cells[1:2] and other != cells for other in top[i + 1 :])
            if (is_by_name and wanted <= set(map(str.casefold, cells))) or (is_header(cells) and not recurs):
                return i
            if len(cells) >= 3 and all(cells) and not cells[0].startswith("#"):
                break
        return None
