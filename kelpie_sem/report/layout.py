"""Plain-text layout. All of users' text reaches a terminal through these, with control characters spelt out."""

import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from kelpie_sem.wording import printable

WIDTH = 100


def line(text: str, indent: int = 0) -> str:
    return " " * indent + printable(text)


def paragraph(text: str, indent: int = 0) -> str:
    margin = " " * indent
    wrapper = textwrap.TextWrapper(WIDTH, margin, margin, break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(printable(text))


def table(rows: Iterable[Sequence[object]], align: str, indent: int = 0) -> list[str]:
    """Lay out rows in columns; `align` has a "<" or a ">" for each."""
    cells = [[printable(f"{cell:,}" if type(cell) is int else str(cell)) for cell in row] for row in rows]
    widths = [max(map(cell_len, column)) for column in zip(*cells, strict=True)]
    lines = []
    for row in cells:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        padded = (cell + gap if side == "<" else gap + cell for cell, gap, side in zip(row, gaps, align, strict=True))
        lines.append((" " * indent + "  ".join(padded)).rstrip())
    return lines
