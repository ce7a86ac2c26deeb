"""CSV that is safe to open in a spreadsheet, or to print."""

import csv
import io
import re
from collections.abc import Iterable, Sequence

from kelpie_sem.wording import escaped

BYTE_ORDER_MARK = "\ufeff"  # without it, Excel takes the file for another encoding than UTF-8

_NUMBER = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)([eE][+-]?\d+)?")


def as_csv(rows: Iterable[Sequence[str]]) -> str:
    """A cell that a spreadsheet would run as a formula gets a leading apostrophe. Numbers stay numbers."""

    def inert(cell: str) -> str:
        is_formula = cell.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r", "\n")) and not _NUMBER.fullmatch(cell)
        cell = re.sub("\r\n?", "\n", cell)  # on a terminal, a lone carriage return writes over its line
        return "'" + cell if is_formula else cell

    text = io.StringIO()
    csv.writer(text).writerows(map(inert, row) for row in rows)
    return escaped(text.getvalue())
