"""The data of a table, column by column, and what each column looks like."""

import re
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kelpie_sem.kg.readers.grid import Column
from kelpie_sem.kg.readers.headings import Heading

FEW = 10  # rows, of which counts say nothing

_DIRECTIONS = {"directed", "undirected", "mixed"}  # Gephi's "Type"
_TRUTHS = {"1", "0", "-1", "true", "false"}
_DECIMAL = re.compile(r"-?\d*[.,]\d+([eE][+-]?\d+)?")


class Facts(NamedTuple):
    """The columns of the facts. A table of one relation may have its name in place of a column."""

    subject: int
    relation: int | str
    object: int


class Columns:
    """A table with no header has no `headings`."""

    def __init__(self, source: str, columns: list[Column], headings: list[Heading]) -> None:
        self.source = source
        self.headings = headings
        self.numbers = range(len(columns))
        self.length = len(columns[0].codes)
        self._columns = columns

    @cached_property
    def values(self) -> list[set[str]]:
        return [column.values() for column in self._columns]

    def name(self, column: int | str) -> str:
        """Return it as --columns takes it."""
        if isinstance(column, str):
            return f"={column}"
        return (self.headings and self.headings[column].text) or str(column + 1)

    def others(self, facts: Facts) -> list[int]:
        return [column for column in self.numbers if column not in facts]

    def overlap(self, one: int, other: int) -> float:
        """Return the share of the smaller column's distinct cells that both have."""
        smaller = min(len(self.values[one]), len(self.values[other]))
        return len(self.values[one] & self.values[other]) / max(1, smaller)

    def take_turns(self, one: int, other: int) -> bool:
        """Tell whether the first has cells, and only in rows in which the other has none."""
        has_one, has_other = (self._columns[column].have(bool) for column in (one, other))
        return bool(has_one.any() and not (has_one & has_other).any())

    def is_direction(self, column: int) -> bool:
        cells = self.values[column]
        return len(cells) <= len(_DIRECTIONS) and set(map(str.casefold, cells)) <= _DIRECTIONS

    def is_truth(self, column: int) -> bool:
        cells = self.values[column]
        return 0 < len(cells) <= 2 and set(map(str.casefold, cells)) <= _TRUTHS

    def is_row_key(self, column: int) -> bool:
        return len(self.values[column]) == self.length >= FEW

    def is_sparse(self, column: int) -> bool:
        return bool(np.mean(self._columns[column].have(bool)) < 0.5)

    def is_repetitive(self, column: int) -> bool:
        return len(self.values[column]) <= self.length / 3

    def is_numeric(self, column: int) -> bool:
        return all(cell.isdecimal() or _DECIMAL.fullmatch(cell) for cell in self.values[column])

    def is_decimal(self, column: int) -> bool:
        return self.is_numeric(column) and any(map(_DECIMAL.fullmatch, self.values[column]))
