"""From a table to triples: facts, and the names and classes of entities."""

import logging
import shlex
from collections.abc import Mapping

import numpy as np

from kelpie_sem.kg.links import Links
from kelpie_sem.kg.readers import layout
from kelpie_sem.kg.readers.body import Body
from kelpie_sem.kg.readers.cells import classes_of, statements_of, term_of
from kelpie_sem.kg.readers.columns import FEW, Columns, Facts
from kelpie_sem.kg.readers.grid import Grid
from kelpie_sem.kg.readers.headings import Holds, ends_of
from kelpie_sem.kg.readers.review import is_reviewable, review_of
from kelpie_sem.kg.reading import Reading
from kelpie_sem.kg.statements import Statements, Table, Value
from kelpie_sem.kg.vocabulary import LABEL, TYPE, XSD
from kelpie_sem.wording import count

_TRUE = {"true", "t", "yes", "y", "1"}
_FALSE = {"false", "f", "no", "n", "0", "-1"}
_log = logging.getLogger(__name__)


def read_table(grid: Grid, reading: Reading) -> Statements:
    """Names stay as written, less outer spaces."""
    body = Body(grid, reading)
    found = Statements()
    if is_reviewable(body.header):
        found.review = review = review_of(body.header, grid, body.rows.tolist())
        found.links += review.accepted
        found.left_out["links of a reviewed list that are not accepted"] = len(review.rejected + review.undecided)
    elif len(body.rows):
        _TableReader(body, reading, found).read()
    found.left_out += body.left_out
    return found


class _TableReader:
    def __init__(self, body: Body, reading: Reading, found: Statements) -> None:
        self._body = body
        self._reading = reading
        self._found = found
        self._source = body.grid.source

    def read(self) -> None:
        body, wanted = self._body, self._reading.columns
        columns = body.columns()
        key = layout.nodes_of(columns)
        chosen = layout.chosen_facts(columns, wanted) if wanted else None
        is_chosen_by_name = chosen and not set(map(str, wanted or ())).isdisjoint(body.header)
        has_edges = bool(ends_of(columns.headings)[0])
        if key is not None and (has_edges or not is_chosen_by_name):
            self._read_nodes(columns, key, has_edges)
            if not len(body.rows):
                return
            columns = body.columns()
        facts = chosen or layout.facts_of(columns, self._reading.is_whole_graph)
        self._read_facts(columns, facts, is_chosen=bool(chosen))

    def _read_nodes(self, columns: Columns, key: int, has_edges: bool) -> None:
        """The rows that are left are those of edges."""
        body = self._body
        has_id = body.column(key).have(bool)
        edges = body.rows[~has_id]
        if has_edges:
            body.rows = body.rows[has_id]
            columns = body.columns()
        else:
            body.drop_bad(~has_id, f"it has no {columns.name(key)}")
            edges = edges[:0]
        self._report("nodes", columns, {"entities": key, **self._describe(columns, key)})
        terms = self._terms(columns, key)
        self._found.described[self._source] = [terms[code] for code in body.column(key).codes.tolist()]
        body.rows = edges

    def _read_facts(self, columns: Columns, facts: Facts, is_chosen: bool) -> None:
        body, (subject, relation, other) = self._body, facts
        is_whole = np.logical_and.reduce([body.column(each).have(bool) for each in facts if isinstance(each, int)])
        body.drop_bad(~is_whole, "a row needs a subject, a predicate and an object")
        used: dict[str, int | str] = {"subjects": subject, "relations": relation, "objects": other}
        described = {"subjects": subject, "objects": other}
        if isinstance(relation, int) and columns.headings and columns.headings[relation].holds is Holds.ID:
            described["relations"] = relation
        for what, column in described.items():
            used |= {f"{what}' {kind}": number for kind, number in self._describe(columns, column).items()}
        if polarity := layout.polarity_of(columns, facts):
            used["negation"] = polarity[0]
            self._drop_negated(columns, *polarity)
        self._report("facts", columns, used, is_chosen)
        for column in set(columns.numbers).difference(used.values()):
            body.left_out["cells in other columns"] += int(body.column(column).have(bool).sum())

        links = self._links(columns, facts)
        if not body.header and len(links) > FEW:
            self._note_a_likely_header(links)
        self._found.extend(statements_of(links, body.column(other).cells, [self._reading.label_property]))

    def _terms(self, columns: Columns, column: int) -> list[str]:
        space = columns.headings[column].space if columns.headings else ""
        return [term_of(f"{space}:{cell}" if space else cell) for cell in self._body.column(column).cells]

    def _describe(self, columns: Columns, key: int) -> dict[str, int]:
        """Read the names and classes that stand beside a column's terms. Return their columns."""
        names, classes = (layout.beside(columns, key, holds) for holds in (Holds.NAME, Holds.CLASS))
        if self._reading.label_property in self._body.header and key == layout.nodes_of(columns):
            names = self._body.header.index(self._reading.label_property)
        if names is not None:
            named = self._pairs(columns, key, names)
            self._found.values += [
                Value(term, LABEL, text.replace("\xa0", " "), "", XSD + "string") for term, text in named
            ]
            if (repeats := len(named) - len(dict(named))) > len(named) / 20:
                message = (
                    "%s: %s cells of %s stand beside several of %s. If they are not one entity each, give --columns."
                )
                _log.warning(message, self._source, f"{repeats:,}", columns.name(key), columns.name(names))
        if classes is not None:
            typed = self._pairs(columns, key, classes)
            self._found.links += [(term, TYPE, name) for term, cell in typed for name in classes_of(cell)]
        return {what: column for what, column in (("names", names), ("classes", classes)) if column is not None}

    def _pairs(self, columns: Columns, key: int, other: int) -> list[tuple[str, str]]:
        """Return the distinct pairs of a term and the cell beside it."""
        terms, beside = self._terms(columns, key), self._body.column(other)
        codes = np.unique(self._body.column(key).codes.astype(np.int64) * len(beside.cells) + beside.codes)
        pairs = (divmod(code, len(beside.cells)) for code in codes.tolist())
        return [(terms[term], beside.cells[cell]) for term, cell in pairs if beside.cells[cell]]

    def _drop_negated(self, columns: Columns, column: int, true_denies: bool) -> None:
        body, denying = self._body, _TRUE if true_denies else _FALSE
        is_unclear = body.column(column).have(lambda cell: cell.casefold() not in {"", *_TRUE, *_FALSE})
        body.drop_bad(is_unclear, f"the column {columns.name(column)} must hold true or false")
        body.drop(body.column(column).have(lambda cell: cell.casefold() in denying), "negated rows")

    def _links(self, columns: Columns, facts: Facts) -> Links:
        """The objects' terms come first, so that they have the positions of their cells."""
        terms: list[str] = []
        ids = np.zeros((len(self._body.rows), 3), dtype=np.int32)
        for place, column in reversed(list(enumerate(facts))):
            ids[:, place] = len(terms) + (0 if isinstance(column, str) else self._body.column(column).codes)
            terms += [term_of(column)] if isinstance(column, str) else self._terms(columns, column)
        return Links(terms, ids)

    def _note_a_likely_header(self, links: Links) -> None:
        first = [links.terms[i] for i in links.ids[0]]
        if (links.ids[1:, 1] != links.ids[0, 1]).all() and set(first).isdisjoint(
            Links(links.terms, links.ids[1:]).terms_in(0, 2)
        ):
            message = (
                "%s: the first row shares no name with the others, and is read as a fact. If it is a header, add %s."
            )
            _log.warning(message, self._source, shlex.join(["--columns", *first]))

    def _report(self, kind: str, columns: Columns, used: Mapping[str, int | str], is_chosen: bool = False) -> None:
        names = list(map(columns.name, used.values()))
        self._found.tables[self._source] = Table(kind, names[:3], self._body.header, is_chosen)
        column = "" if self._body.header else "column "
        readings = (f"{what} from {column}{name}" for what, name in zip(used, names, strict=True))
        titles = f"; {count(self._body.titles, 'row')} above the table taken for a title" * bool(self._body.titles)
        _log.info("%s: %s%s.", self._source, ", ".join(readings), titles)
