"""The user's say in how files are read."""

from collections.abc import Sequence
from dataclasses import dataclass

from kelpie_sem.errors import KelpieError


@dataclass(frozen=True)
class Reading:
    """The keywords of `load`. docs/input.md describes them."""

    encoding: str | None = None
    columns: Sequence[str | int] | None = None
    skip_bad_lines: bool = False
    class_graph: bool = False
    label_property: str | None = None
    is_whole_graph: bool = True  # false for a few facts about a known graph, whose counts say nothing of its columns

    def __post_init__(self) -> None:
        if self.columns is not None and (isinstance(self.columns, str) or len(self.columns) != 3):
            raise KelpieError(f"columns are three: of the subject, the relation and the object. Not {self.columns!r}.")
