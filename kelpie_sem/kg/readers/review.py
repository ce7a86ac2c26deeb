"""Reading a list of links that a person has reviewed: the CSV of `predict` or `audit`, with a column of yes and no."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.readers.grid import Grid
from kelpie_sem.kg.terms import Triple

DECISION = "correct"
IDS = ("subject_id", "relation_id", "object_id")

_NAMES = ("subject", "relation", "object")
_OTHER_HEADINGS = {"accept", "accepted", "decision", "review", "reviewed", "verdict"}
_YES = {"yes", "y", "true", "1", "accept", "accepted"}
_NO = {"no", "n", "false", "0", "reject", "rejected"}
_UNDECIDED = {"", "?", "maybe"}
_GUARD = re.compile(r"^'(?= *[=+\-@])")  # which kept a spreadsheet from taking the text for a formula


@dataclass
class Review:
    """The links that were judged true, false, and not at all, each in the order of the file."""

    accepted: list[Triple] = field(default_factory=list)
    rejected: list[Triple] = field(default_factory=list)
    undecided: list[Triple] = field(default_factory=list)


def is_reviewable(header: list[str]) -> bool:
    """Tell our own lists, and any other table of links that has a column for the decision."""
    headings = set(map(_folded, header))
    is_ours = headings.issuperset([*IDS, "probability"])
    has_links = headings.issuperset(IDS) or headings.issuperset(["subject", "object"])
    return is_ours or (has_links and not headings.isdisjoint({DECISION, *_OTHER_HEADINGS}))


def review_of(header: list[str], grid: Grid, rows: Iterable[int]) -> Review:
    """The decisions may also be in a column of the reviewer's own, if it is the only one of yes and no."""
    headings = [_folded(heading).replace("predicate", "relation") for heading in header]
    records = [(row, dict(enumerate(grid.row(row)))) for row in rows]
    terms = IDS if set(headings).issuperset(IDS) else _NAMES
    if not set(headings).issuperset(terms):
        raise KelpieError(f"{grid.source} needs the columns {', '.join(IDS)}, or {', '.join(_NAMES)}.")

    def values(column: int) -> set[str]:
        return {cells.get(column, "").casefold() for _, cells in records} - _UNDECIDED

    width = max([len(headings), *(len(cells) for _, cells in records)])
    deciding = {DECISION, *_OTHER_HEADINGS}
    if set(headings).issuperset([*IDS, "edit", "verdict"]):  # as `explain` writes it: that verdict is on the edit
        deciding.remove("verdict")
    named = [i for i, heading in enumerate(headings) if heading in deciding and values(i)]
    in_words = [i for i in range(width) if values(i) and values(i) <= {"yes", "no", "y", "n"}]
    columns = named or [i for i in in_words if i >= len(headings) or headings[i] not in {*IDS, *_NAMES}]
    if len(columns) > 1:
        numbers = " and ".join(str(i + 1) for i in columns)
        raise KelpieError(f"{grid.source}: columns {numbers} both hold decisions. Keep one, and call it {DECISION}.")

    review = Review()
    lists = dict.fromkeys(_YES, review.accepted) | dict.fromkeys(_NO, review.rejected)
    lists |= dict.fromkeys(_UNDECIDED, review.undecided)
    for row, cells in records:
        triple = Triple(*(_GUARD.sub("", cells.get(headings.index(name), "")) for name in terms))
        decision = cells.get(columns[0], "") if columns else ""
        if not all(triple):
            raise grid.error(row, f"a link needs its {', '.join(terms)}")
        if decision.casefold() not in lists:
            raise grid.error(row, f"the decision is '{decision}'. Write yes or no, or leave it empty")
        lists[decision.casefold()].append(triple)
    if both := set(review.accepted).intersection(review.rejected):
        raise KelpieError(f"{grid.source}: {min(both).written} is both accepted and rejected.")
    return review


def _folded(heading: str) -> str:
    return re.sub(r"[\s-]+", "_", heading).casefold()
