"""The files of OpenKE: a count, then "head tail relation" by number. Two files beside them have the names."""

import re
from pathlib import Path

from kelpie_sem.kg.readers.files import read_text
from kelpie_sem.kg.readers.grid import Grid
from kelpie_sem.kg.readers.rdf import ParseError

NAME_FILES = ("entity2id.txt", "relation2id.txt")

_START = re.compile(r"\s*(\d+)[ \t]*[\r\n]+\d+[ \t]+\d+[ \t]+\d+[ \t]*($|[\r\n])")


def is_openke(text: str) -> bool:
    return bool(_START.match(text))


def openke_grid(text: str, path: Path, encoding: str | None) -> Grid:
    (promised,), *rows = (line.split() for line in text.strip().splitlines())
    if int(promised) != (given := sum(map(bool, rows))):
        raise ParseError(str(path), 1, f"it promises {promised} facts, as OpenKE's files do, but has {given}")
    entities, relations = (_names(path.with_name(name), encoding) for name in NAME_FILES)
    named = (
        [names.get(cell, cell) for cell, names in zip(row, (entities, entities, relations, {}), strict=False)]
        for row in rows
    )
    grid = Grid.of_rows(str(path), named, ["head", "tail", "relation"])
    grid.place = lambda row: f"line {row + 2}"
    return grid


def _names(path: Path, encoding: str | None) -> dict[str, str]:
    rows = (line.rsplit(None, 1) for line in read_text(path, encoding).splitlines()) if path.is_file() else ()
    return {row[1]: row[0].strip() for row in rows if len(row) == 2}
