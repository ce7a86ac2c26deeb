"""From the text of a table to its cells. Libraries do the splitting; here they are told how."""

import csv
import io
import itertools
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

lazy import pyarrow as pa
lazy import pyarrow.compute as pc

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg import limits
from kelpie_sem.kg.readers.grid import Grid
from kelpie_sem.kg.readers.headings import is_header
from kelpie_sem.kg.readers.rdf import ParseError

_DELIMITERS = "\t,;|"  # of two that fit equally, the earlier
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_OPENING_QUOTE = re.compile(r'"(?<=[\t\n\r ]")')
_OVER_LINES = re.compile(r'"(?<![^\t\n]")(?:[^"\t\n]|"")*+\n(?:[^"\t]|"")*+"(?![^\t\r\n])')
_HEAD = 2**16  # characters
_BLOCK = 2**22
_TOO_LONG = f"a cell has over {limits.MAX_TERM:,} characters, which is the limit"
_LOOK_AHEAD = 50  # rows


def delimited_grid(text: str, source: str, is_sif: bool = False) -> Grid:
    """In Cytoscape's SIF, a row may have several objects, or be a lone node."""
    if "\x00" in text:
        raise ParseError(source, 1, "this is not UTF-8 text. If it is UTF-16, add --encoding utf-16-le")
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_TERM))
    delimiter = _delimiter(text[:_HEAD], is_sif)
    if is_sif:
        return Grid.of_rows(source, ([*row[:2], cell] for row in _reader(text, delimiter) for cell in row[2:] if cell))
    is_quoted = '"' in text and (delimiter != "\t" or text[0] == '"' or bool(_OPENING_QUOTE.search(text)))
    if is_quoted or delimiter == " ":
        grid = _parsed(text, delimiter, source)
    else:
        grid = Grid.of_columns(source, _split(text, delimiter, source))

    def place(row: int) -> str:
        again = _reader(text, delimiter)
        next(itertools.islice(again, row, None))
        return f"line {again.line_num}"

    grid.place = place
    return grid


def _delimiter(head: str, is_sif: bool) -> str:
    """Names have spaces too, so those separate cells only where nothing else does as well."""
    if is_sif:
        return "\t" if "\t" in head else " "
    best = max(_DELIMITERS, key=lambda each: _fitness(head, each))
    has_header, *_ = fitness = _fitness(head, best)
    return best if has_header or "\t" in head or fitness >= _fitness(head, " ") else " "


def _parsed(text: str, delimiter: str, source: str) -> Grid:
    reader = _reader(text, delimiter)
    try:
        return Grid.of_rows(source, map(_unquoted, reader) if delimiter == "\t" else reader)
    except csv.Error as error:
        reason = f"a quoted cell is not closed properly ({error})"
        if "field limit" in str(error):
            reason = f"{_TOO_LONG}; or its quote is not closed"
        raise ParseError(source, reader.line_num, reason) from None


def _split(text: str, delimiter: str, source: str) -> Iterator[list[Any]]:
    """With no quotes to mind, Arrow splits a block of lines many times faster than the csv module."""
    start = 0
    while start < len(text):
        end = text.find("\n", start + _BLOCK) + 1 or len(text)
        block = text[start:end].replace("\r\n", "\n").replace("\r", "\n").removesuffix("\n")
        rows = pc.split_pattern(pc.split_pattern(pa.array([block], pa.large_string()), "\n").flatten(), delimiter)
        cells, firsts, widths = rows.flatten(), rows.offsets.to_numpy()[:-1], rows.value_lengths().to_numpy()
        if pc.max(pc.utf8_length(cells)).as_py() > limits.MAX_TERM:
            raise KelpieError(f"{source}: {_TOO_LONG}.")
        yield [
            cells.take(pa.array(firsts + i, mask=widths <= i)) for i in range(min(widths.max(), limits.MAX_COLUMNS + 1))
        ]
        start = end


def _reader(text: str, delimiter: str) -> Any:
    # In a file with tabs a quotation mark is mostly part of a name, so it only counts if a cell runs over lines.
    quoting: Any = csv.QUOTE_NONE if delimiter == "\t" and not _OVER_LINES.search(text) else csv.QUOTE_MINIMAL
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8", newline="")  # a StringIO takes four times the room
    return csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)


def _unquoted(row: list[str]) -> list[str]:
    """Undo a spreadsheet's quotes: round every cell, or round those that hold a comma or a quote."""
    if '"' not in "".join(row):
        return row
    matches = [_QUOTED.fullmatch(cell) for cell in row]
    every = all(match or not cell for match, cell in zip(matches, row, strict=True))
    return [
        match[1].replace('""', '"') if match and (every or re.search('[,"]', match[1])) else cell
        for match, cell in zip(matches, row, strict=True)
    ]


def _fitness(head: str, delimiter: str) -> tuple[bool, int, int]:
    """Best is a delimiter that gives a header; then one that gives most rows the same width, of three or more."""
    try:
        rows = list(itertools.islice(filter(any, _reader(head, delimiter)), _LOOK_AHEAD))
    except csv.Error:
        rows = [line.split(delimiter) for line in head.splitlines()[:_LOOK_AHEAD]]
    rows = [list(filter(None, map(str.strip, _unquoted(row)))) for row in rows]
    widths = Counter(len(row) for row in rows if len(row) > 1)
    alike = max((number for width, number in widths.items() if width >= 3), default=0)
    return any(map(is_header, rows[: 1 if delimiter == " " else None])), alike, widths.total()
