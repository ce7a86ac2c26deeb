"""Refusing a reading of a table that is absurd, with the --columns that may be meant."""

import itertools
import shlex

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.readers.columns import FEW, Columns, Facts
from kelpie_sem.kg.readers.headings import Heading, Holds, Role

_MANY = 20  # relations
_JOINED = 0.3  # an overlap
_MOST_COMPARED = 24  # columns


def check_plausible(columns: Columns, subject: int, relation: int, other: int, is_whole_graph: bool) -> None:
    reason = _holds_entities(columns, subject, relation, other)
    if is_whole_graph and columns.length >= FEW:
        reason = reason or _has_too_many(columns, relation, other) or _has_one(columns, subject, relation, other)
    if reason:
        raise refusal(columns, f"column {columns.name(relation)} {reason}", Facts(subject, relation, other))


def refusal(columns: Columns, reason: str, tried: Facts | None = None, guess: Facts | None = None) -> KelpieError:
    def flag(facts: Facts) -> str:
        return "--columns " + shlex.join(map(columns.name, facts))

    guess = guess or _guess(columns, tried)
    advice = f"Say which columns hold the subject, the relation and the object, as in {flag(guess)}"
    if tried and tried != guess:
        advice += f"; or, if that reading is right, {flag(tried)}"
    if not columns.headings and 1 < len(columns.numbers) <= 3:
        advice += ". A table of entities needs a header such as id, name, class"
    return KelpieError(f"{columns.source}: {reason}. {advice}.")


def _holds_entities(columns: Columns, subject: int, relation: int, other: int) -> str | None:
    """The middle column joins one end, and the other end joins neither: so that one has the relations."""
    if columns.headings or columns.length < 3:
        return None
    overlaps = [columns.overlap(relation, end) for end in (subject, other)]
    is_swapped = max(overlaps) > _JOINED and min(overlaps) == columns.overlap(subject, other) == 0
    return "holds entities, which also stand in another column" if is_swapped else None


def _has_too_many(columns: Columns, relation: int, other: int) -> str | None:
    relations, objects = len(columns.values[relation]), len(columns.values[other])
    if relations > 0.8 * columns.length and (columns.length >= 3 * FEW or columns.is_repetitive(other)):
        return f"would give {relations:,} relations for {columns.length:,} rows"
    if not columns.headings and relations >= max(_MANY, 5 * objects):
        return f"would give {relations:,} relations, and only {objects:,} objects"
    return None


def _has_one(columns: Columns, subject: int, relation: int, other: int) -> str | None:
    headings = columns.headings
    if not headings or len(columns.values[relation]) != 1 or headings[relation].role is Role.RELATION:
        return None
    for column in columns.others(Facts(subject, relation, other)):
        is_varied = len(columns.values[column]) > 1 and columns.is_repetitive(column)
        if is_varied and headings[column].role is None and not columns.is_numeric(column):
            return f"always holds {min(columns.values[relation])}, and {columns.name(column)} could be the relation"
    return None


def _guess(columns: Columns, tried: Facts | None) -> Facts:
    """The ends are the two columns that are headed alike or share most cells. The relation has the fewest."""
    numbers = [i for i in columns.numbers[:_MOST_COMPARED] if not columns.is_decimal(i)]
    headings = columns.headings or [Heading.of("")] * len(columns.numbers)
    sizes = list(map(len, columns.values))
    named = [i for i in numbers if headings[i].names(Role.RELATION) and not headings[i].is_vague]

    def fitness(pair: tuple[int, int]) -> tuple[bool, bool, bool, float, int]:
        one, other = (headings[i] for i in pair)
        are_alike = one.holds is other.holds and one.stem != other.stem
        are_ends = are_alike and one.names(Role.SUBJECT) and other.names(Role.OBJECT)
        are_ids = are_alike and one.holds is Holds.ID
        fewest = min(sizes[i] for i in pair)
        return are_ends, are_ids, are_ids and one.text[-2:] == other.text[-2:], columns.overlap(*pair) * fewest, fewest

    pairs = [pair for pair in itertools.combinations(numbers, 2) if set(pair).isdisjoint(named[:1])]
    subject, other = max(pairs or [(0, 1)], key=fitness)
    rest = [i for i in numbers if i not in (subject, other, tried and tried.relation)]
    rest = [i for i in rest if i in named or not columns.is_row_key(i)]
    relation = min(rest, key=lambda i: (i not in named, sizes[i] == 1, sizes[i]), default=None)
    return Facts(subject, "related" if relation is None else relation, other)
