"""Reading tables: three columns of triples, or two columns of entities and their classes."""

import ast
import csv
import io
import itertools
import logging
import re
from collections.abc import Iterator
from sys import intern
from typing import Any

from kelpie_sem.kg import limits
from kelpie_sem.kg.readers.rdf import ParseError
from kelpie_sem.kg.readers.review import is_reviewable, review_of
from kelpie_sem.kg.statements import Statements, Value
from kelpie_sem.kg.vocabulary import LABEL, PREF_LABEL, PREFIXES, RDFS, TYPE, XSD

Row = tuple[int, list[str]]  # a line number and its cells

_SUBJECT = {"s", "h", "subject", "subj", "head", "source", "src", "from", "entity", "entity1", "node1", "start"}
_PREDICATE = {"p", "r", "predicate", "pred", "relation", "rel", "relationship", "property", "edge", "type", "label"}
_OBJECT = {"o", "t", "object", "obj", "tail", "target", "dst", "to", "value", "entity2", "node2", "end"}
_ENTITY = {"entity", "individual", "instance", "subject", "s", "name", "id", "iri"}
_CLASS = {"class", "classes", "type", "types", "rdftype"}

_LITERAL_PREDICATES = {LABEL, PREF_LABEL, RDFS + "comment"}
_STANDARD = tuple(f"{prefix}:" for prefix in PREFIXES)
_QUOTED = re.compile(r'"((?:[^"]|"")*)"')
_LITERAL = re.compile(r'"(.*)"(?:@([\w-]+)|\^\^<?([^>]*)>?)')
_FEW = 10  # rows
_LOOK_AHEAD = 50  # rows in which to find the delimiter and the header
_log = logging.getLogger(__name__)


def read_table(text: str, source: str) -> Statements:
    """Read a table separated by tabs, commas or semicolons. Names stay as written, less outer spaces."""
    if "\x00" in text:
        raise ParseError(source, 1, "this is not UTF-8 text. If it is UTF-16, add --encoding utf-16-le")
    csv.field_size_limit(max(csv.field_size_limit(), limits.MAX_TERM))
    delimiter = max("\t,;", key=lambda delimiter: _fitness(text, delimiter))
    found = Statements()
    rows = _rows(text, delimiter, source)
    top = list(itertools.islice(rows, _LOOK_AHEAD))
    if top and is_reviewable(top[0][1]):
        found.review = review = review_of(top[0][1], itertools.chain(top[1:], rows), source)
        found.links += review.accepted
        found.left_out["links of a reviewed list that are not accepted"] = len(review.rejected) + len(review.undecided)
        return found
    start, columns, width = _layout(top)
    found.left_out["title and header rows"] += start
    for line, cells in itertools.islice(itertools.chain(top[start:], rows), limits.MAX_TRIPLES + 1):
        if start and cells == top[start - 1][1]:  # where several exports were joined
            found.left_out["title and header rows"] += 1
            continue
        if len(cells) > width:
            reason = f"{len(cells)} cells, not {width}. Put quotes round a name that holds {delimiter!r}"
            raise ParseError(source, line, reason + ", or add the header subject, predicate, object")
        picked = [cells[column] if column < len(cells) else "" for column in columns]
        if len(cells) > len(columns):
            found.left_out["cells in other columns"] += sum(map(bool, cells)) - sum(map(bool, picked))
        if len(columns) == 2 and picked[0]:
            found.links += [(_term(picked[0]), TYPE, _term(name)) for name in _classes(picked[1])]
        elif all(picked):
            _add(found, *picked)
        else:
            reason = "a row needs a subject, a predicate and an object, separated by tabs, commas or semicolons"
            raise ParseError(source, line, reason + ". A table of classes needs the header entity, class")
    if not start and len(found.links) > _FEW and set(found.links[0]).isdisjoint(itertools.chain(*found.links[1:])):
        _log.warning(
            "%s: the first row shares no name with the others, and is read as a fact. If it is a header, "
            "call the columns subject, predicate and object.",
            source,
        )
    return found


def _rows(text: str, delimiter: str, source: str) -> Iterator[Row]:
    """Yield the rows that are not empty, without their trailing empty cells."""
    # In a file with tabs a quotation mark is mostly part of a name, so it does not join cells there.
    quoting: Any = csv.QUOTE_NONE if delimiter == "\t" else csv.QUOTE_MINIMAL
    lines = io.StringIO(text, newline="")
    reader = csv.reader(lines, delimiter=delimiter, quoting=quoting, skipinitialspace=True, strict=True)
    has_quotes = delimiter == "\t" and '"' in text
    try:
        for row in reader:
            cells = [cell.strip() for cell in (_unquoted(row) if has_quotes else row)]
            while cells and not cells[-1]:
                cells.pop()
            if cells:
                yield reader.line_num, cells
    except csv.Error as error:
        reason = f"a quoted cell is not closed properly ({error})"
        if "field limit" in str(error):
            reason = f"a cell has over {limits.MAX_TERM:,} characters, which is the limit; or its quote is not closed"
        raise ParseError(source, reader.line_num, reason) from None


def _unquoted(row: list[str]) -> list[str]:
    """Undo a spreadsheet's quotes: round every cell, or round those that hold a comma or a quote."""
    matches = [_QUOTED.fullmatch(cell) for cell in row]
    every = all(match or not cell for match, cell in zip(matches, row, strict=True))
    return [
        match[1].replace('""', '"') if match and (every or re.search('[,"]', match[1])) else cell
        for match, cell in zip(matches, row, strict=True)
    ]


def _fitness(text: str, delimiter: str) -> tuple[bool, int, int]:
    try:
        top = list(itertools.islice(_rows(text[: 2**16], delimiter, ""), _LOOK_AHEAD))
    except ParseError:
        lines = text[: 2**16].splitlines()[:_LOOK_AHEAD]
        top = [(0, line.split(delimiter)) for line in lines]
    widths = [len(cells) for _, cells in top]
    return (
        any(_header(cells) or is_reviewable(cells) for _, cells in top),
        widths.count(3),
        sum(width > 1 for width in widths),
    )


def _layout(top: list[Row]) -> tuple[int, list[int], int]:
    """Return the index of the first row of data, the columns to read, and the most cells a row may have."""
    for index, (_, cells) in enumerate(top):
        # A row of data may look like a header, but then its middle cell comes again.
        if (columns := _header(cells)) and not _recurs(cells, top[index + 1 :]):
            return index + 1, columns, len(cells)
        if len(cells) == 3 and all(cells) and not cells[0].startswith("#"):
            break
    titles = itertools.takewhile(lambda row: len(row[1]) == 1 or row[1][0].startswith("# "), top)
    start = len(list(titles))
    return (start if start < len(top) else 0), [0, 1, 2], 3


def _recurs(header: list[str], rows: list[Row]) -> bool:
    return any(cells[1:2] == header[1:2] and cells != header for _, cells in rows)


def _header(cells: list[str]) -> list[int]:
    """Return the columns of subject, predicate and object, or of entity and class, if this row names them."""
    words = [re.sub(r"[\W_]|(?<=.)(id|iri|uri|name|entity)$", "", cell.casefold()) for cell in cells]
    if len(words) == 2:
        return [0, 1] if (words[0] in _ENTITY or not words[0]) and words[1] in _CLASS else []
    columns = [[i for i, word in enumerate(words) if word in names] for names in (_SUBJECT, _PREDICATE, _OBJECT)]
    if not all(columns):
        names_the_middle = len(words) == 3 and words[1] in {"predicate", "relation", "relationship"}
        return [0, 1, 2] if names_the_middle and cells[1].isalpha() else []
    return [max(found, key=lambda i: words[i] not in {"type", "label", "source", "value"}) for found in columns]


def _classes(cell: str) -> list[str]:
    """A cell holds one class, or a set as the Kelpie++ datasets write it: `{'Band', 'Artist'}`."""
    if cell in {"", "set()", "{}"}:
        return []
    if re.fullmatch(r"""\{('[^'\\]*'|"[^"\\]*")(, *('[^'\\]*'|"[^"\\]*"))*\}""", cell):
        return sorted(ast.literal_eval(cell))
    return [cell]


def _term(cell: str) -> str:
    if cell.startswith(_STANDARD):
        prefix, _, local = cell.partition(":")
        cell = PREFIXES[prefix] + local
    elif cell[0] == "<" and cell[-1] == ">" and ":" in cell:
        cell = cell[1:-1]
    return intern(cell)


def _add(found: Statements, subject: str, predicate: str, cell: str) -> None:
    subject, predicate = _term(subject), _term(predicate)
    if cell[0] == '"' and (literal := _LITERAL.fullmatch(cell)):
        datatype = _term(literal[3]) if literal[3] else ""
        found.values.append(Value(subject, predicate, literal[1], (literal[2] or "").lower(), datatype))
    elif predicate in _LITERAL_PREDICATES:
        found.values.append(Value(subject, predicate, cell, "", XSD + "string"))
    else:
        found.links.append((subject, predicate, _term(cell)))
