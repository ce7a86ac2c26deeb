"""A table in memory, whatever it came from. Each distinct cell of a column is kept, and looked at, only once."""

import itertools
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
from numpy.typing import NDArray
lazy import pyarrow as pa
lazy import pyarrow.compute

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg import limits

ROWS_AT_ONCE = 4096


def text_of(cell: Any) -> str:
    """A spreadsheet or a frame holds a whole number as a float where others are missing."""
    if isinstance(cell, str):
        return str(cell).strip()
    if cell is None or type(cell).__name__ in {"NAType", "NaTType"} or cell != cell:
        return ""
    return str(int(cell)) if isinstance(cell, float) and cell.is_integer() else str(cell)


def _strings(cells: Any) -> Any:
    """Return cells of any type as an Arrow array of text."""
    try:
        array = cells if isinstance(cells, pa.Array) else pa.array(cells)
        array = array.combine_chunks() if isinstance(array, pa.ChunkedArray) else array
    except pa.ArrowException, OverflowError:  # they are of mixed types
        return pa.array(map(text_of, cells), pa.large_string())
    is_plain = array.type in (pa.string(), pa.large_string(), pa.string_view()) or pa.types.is_integer(array.type)
    return array.cast(pa.large_string()) if is_plain else pa.array(map(text_of, array.to_pylist()), pa.large_string())


@dataclass(frozen=True)
class Column:
    cells: list[str]  # the distinct ones
    codes: NDArray[np.int32]  # (rows,): the position of each row's cell

    def __getitem__(self, row: int) -> str:
        return self.cells[self.codes[row]]

    def where(self, chosen: np.ndarray) -> Column:
        return Column(self.cells, self.codes[chosen])

    def have(self, is_wanted: Callable[[str], bool]) -> NDArray[np.bool_]:
        return np.fromiter(map(is_wanted, self.cells), dtype=bool)[self.codes]

    def values(self) -> set[str]:
        """Return the cells that some row has, but the empty one."""
        return set(filter(None, itertools.compress(self.cells, np.bincount(self.codes).tolist())))


@dataclass
class Grid:
    """A frame has `headings`. In a file, a header is one of the rows."""

    source: str
    columns: list[Column]
    headings: list[str] | None = None
    place: Callable[[int], str] = field(default=lambda row: f"row {row + 1}")

    @classmethod
    def of_columns(cls, source: str, chunks: Iterable[Sequence[Any]], headings: Sequence[Any] | None = None) -> Grid:
        """Take the table in chunks of rows, each given by its columns. A later chunk may have more of them."""
        parts: list[list[Any]] = []  # for each column, its arrays
        length = 0
        for chunk in chunks:
            if len(chunk) > limits.MAX_COLUMNS:
                raise KelpieError(f"{source} has a row of over {limits.MAX_COLUMNS:,} cells, which is the limit.")
            size = len(chunk[0]) if len(chunk) else 0
            parts += [[pa.nulls(length, pa.large_string())] for _ in range(len(parts), len(chunk))]
            for number, own in enumerate(parts):
                own.append(_strings(chunk[number]) if number < len(chunk) else pa.nulls(size, pa.large_string()))
            if (length := length + size) > limits.MAX_TRIPLES:
                raise KelpieError(f"{source} takes the graph past {limits.MAX_TRIPLES:,} triples, which is the limit.")
        columns = []
        while parts:  # each is freed as soon as it is coded
            coded = pa.concat_arrays(parts.pop(0)).dictionary_encode(null_encoding="encode")
            cells = pa.compute.utf8_trim_whitespace(coded.dictionary.fill_null("")).dictionary_encode()
            columns.append(Column(cells.dictionary.to_pylist(), cells.indices.to_numpy()[coded.indices.to_numpy()]))
        pa.default_memory_pool().release_unused()
        return cls(source, columns, None if headings is None else list(map(text_of, headings)))

    @classmethod
    def of_rows(cls, source: str, rows: Iterable[Sequence[Any]], headings: Sequence[Any] | None = None) -> Grid:
        rows = iter(rows)
        chunks = iter(lambda: list(itertools.islice(rows, ROWS_AT_ONCE)), [])
        by_columns = (list(itertools.zip_longest(*chunk, fillvalue="")) or [[""] * len(chunk)] for chunk in chunks)
        return cls.of_columns(source, by_columns, headings)

    @classmethod
    def of_records(cls, source: str, records: Sequence[dict[Any, Any]]) -> Grid:
        keys = list(dict.fromkeys(itertools.chain.from_iterable(records)))
        return cls.of_rows(source, (list(map(record.get, keys)) for record in records), keys)

    def __len__(self) -> int:
        return len(self.columns[0].codes) if self.columns else 0

    def row(self, number: int) -> list[str]:
        """Return its cells, without the empty ones at the end."""
        cells = [column[number] for column in self.columns]
        while cells and not cells[-1]:
            cells.pop()
        return cells

    def widths(self) -> NDArray[np.int32]:
        """Return the length of each row, to its last cell that is not empty."""
        widths = np.zeros(len(self), dtype=np.int32)
        for number, column in enumerate(self.columns, 1):
            widths[column.have(bool)] = number
        return widths

    def error(self, row: int, reason: str) -> KelpieError:
        return KelpieError(f"{self.source}, {self.place(row)}: {reason}.")
