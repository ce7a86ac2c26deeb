"""Plain-text layout. All of users' text reaches a terminal through these, with control characters spelt out."""

import itertools
import textwrap
from collections.abc import Iterable, Sequence

from rich.cells import cell_len

from kelpie_sem.wording import printable

WIDTH = 120


def line(text: str, indent: int = 0) -> str:
    return " " * indent + printable(text)


def paragraph(text: str, indent: int = 0, hanging: int = 0, width: int = WIDTH) -> str:
    """Lines after the first are indented `hanging` more."""
    first, further = " " * indent, " " * (indent + hanging)
    wrapper = textwrap.TextWrapper(width, first, further, break_long_words=False, break_on_hyphens=False)
    return wrapper.fill(printable(text))


def flowing(clauses: Sequence[str], indent: int = 0, hanging: int = 0) -> str:
    """As `paragraph`, but a line ends between two clauses where it can."""
    lines = [clauses[0]]
    for clause in clauses[1:]:
        margin = indent + (hanging if len(lines) > 1 else 0)
        if margin + len(printable(f"{lines[-1]} {clause}")) <= WIDTH:
            lines[-1] += f" {clause}"
        else:
            lines.append(clause)
    first, *further = lines
    return "\n".join([paragraph(first, indent, hanging), *(paragraph(each, indent + hanging) for each in further)])


def side_by_side(left: Sequence[str], right: Sequence[str], indent: int = 0) -> str:
    """Lay out two columns of paragraphs."""
    width = (WIDTH - indent - len(" | ")) // 2
    columns = [[part for text in side for part in paragraph(text, 0, 2, width).splitlines()] for side in (left, right)]
    rows = [(one, "|", other) for one, other in itertools.zip_longest(*columns, fillvalue="")]
    return "\n".join(table(rows, "<<<", indent))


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
