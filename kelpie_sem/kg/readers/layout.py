"""Deciding which columns of a table are what, by their headings and by what is in them."""

import itertools
from collections.abc import Sequence

from kelpie_sem.kg.readers.columns import FEW, Columns, Facts
from kelpie_sem.kg.readers.headings import Holds, Role, ends_of, node_column
from kelpie_sem.kg.readers.refusals import check_plausible, refusal


def chosen_facts(columns: Columns, wanted: Sequence[str | int]) -> Facts | None:
    """Return the columns that the user names, if this table has them. "=name" gives every row that relation."""
    subject, relation, other = (_position(columns, each) for each in wanted)
    name = str(wanted[1])
    middle = name[1:] if name.startswith("=") and len(name) > 1 else relation
    return None if subject is None or middle is None or other is None else Facts(subject, middle, other)


def nodes_of(columns: Columns) -> int | None:
    """Return the column of the entities, if the table describes some. Neo4j's export has edges in other rows."""
    key, (subjects, _) = node_column(columns.headings), ends_of(columns.headings)
    return key if key is None or not subjects or columns.take_turns(key, subjects[0]) else None


def facts_of(columns: Columns, is_whole_graph: bool) -> Facts:
    """Return the columns of the facts, or refuse a reading that is ambiguous or absurd."""
    subject, relation, other = 0, 1, 2
    if columns.headings:
        subject, other = _ends(columns)
        relation = _relation(columns, subject, other)
    elif len(columns.numbers) != 3:
        raise refusal(columns, f"it has {len(columns.numbers)} columns, and no header that names them")
    check_plausible(columns, subject, relation, other, is_whole_graph)
    return Facts(subject, relation, other)


def beside(columns: Columns, column: int, holds: Holds) -> int | None:
    """Return the column that has the names, or the classes, of this one's terms."""
    headings = columns.headings
    if not headings:
        return None
    stems = {headings[column].stem, ()} if column == nodes_of(columns) else {headings[column].stem} - {()}
    own = [i for i in columns.numbers if i != column and headings[i].stem in stems and columns.values[i]]
    names = sorted((i for i in own if headings[i].holds is Holds.NAME), key=lambda i: headings[i].is_label)
    classes = [i for i in own if headings[i].holds is Holds.CLASS]
    has_name = len(names) > 1 or headings[column].holds is Holds.NAME
    if names and has_name and headings[names[-1]].is_label and columns.is_repetitive(names[-1]):
        classes.append(names.pop())  # beside a name, a "label" is a class, as in a property graph
    return next(iter(names if holds is Holds.NAME else classes), None)


def polarity_of(columns: Columns, facts: Facts) -> tuple[int, bool] | None:
    """Return the column that says whether a row holds, and whether a "true" in it denies the row."""
    headings = columns.headings
    for i in columns.others(facts):
        if headings and headings[i].role is Role.NEGATION:
            return i, True
        if columns.is_truth(i) and (headings[i].is_label if headings else "-1" in columns.values[i]):
            return i, False
    return None


def _position(columns: Columns, wanted: str | int) -> int | None:
    if isinstance(wanted, str):
        texts = [each.text for each in columns.headings]
        alike = [i for i, text in enumerate(texts) if text.casefold() == wanted.casefold()]
        if alike:
            return texts.index(wanted) if wanted in texts else alike[0]
    return int(wanted) - 1 if str(wanted).isdecimal() and int(wanted) - 1 in columns.numbers else None


def _ends(columns: Columns) -> tuple[int, int]:
    """Both must be given alike. Names that come first serve as well as ids, where no two entities share one."""
    headings = columns.headings
    subjects, objects = ends_of(headings)
    if not subjects:
        raise refusal(columns, "its header does not tell which columns are the subject and the object")

    def entities(pair: tuple[int, int]) -> int:
        return len(columns.values[pair[0]] | columns.values[pair[1]])

    pairs = sorted(itertools.product(subjects, objects), key=lambda pair: sum(headings[i].is_vague for i in pair))
    alike = [(s, o) for s, o in pairs if (headings[s].holds is Holds.NAME) == (headings[o].holds is Holds.NAME)]
    if not alike and columns.length >= FEW and not columns.overlap(*pairs[0]):
        subject, other = pairs[0]
        guess = Facts(subject, _relation(columns, subject, other), other)
        raise refusal(columns, "one end is given by name and the other by id, and the two never join", guess=guess)
    first = (alike or pairs)[0]
    by_id = next(((s, o) for s, o in alike if headings[s].holds is not Holds.NAME), first)
    return first if first == by_id or (first == pairs[0] and entities(first) == entities(by_id)) else by_id


def _relation(columns: Columns, subject: int, other: int) -> int:
    headings = columns.headings
    rest = columns.others(Facts(subject, "", other))
    found = [i for i in rest if headings[i].names(Role.RELATION)]
    for is_unfit in (columns.is_sparse, columns.is_direction, columns.is_truth, columns.is_row_key):
        found = list(itertools.filterfalse(is_unfit, found)) or found
    if not found and len(rest) == 1 and not columns.is_numeric(rest[0]) and headings[rest[0]].holds is not Holds.ID:
        return rest[0]
    if not found:
        raise refusal(columns, "its header names no column of relations")
    clear = [i for i in found if not headings[i].is_vague]
    varied = [i for i in found if len(columns.values[i]) > 1]
    if not clear and len(varied) > 1:
        reason = f"the relation could be in {' or '.join(map(columns.name, varied))}"
        raise refusal(columns, reason, guess=Facts(subject, varied[0], other))
    return (clear or varied or found)[0]
