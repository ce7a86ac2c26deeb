"""Facts as integers, and an index of them by entity.

A *row* (entity, role, answer) is a fact read in one direction, so each fact has two.
"""

import copy
import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kelpie_sem.kg.roles import ENDS, is_reciprocal, reciprocal, relation_of, role_of
from kelpie_sem.kg.shelf import Shelf

Ids = NDArray[np.int64]
Fact = tuple[int, int, int]  # subject, relation, object

_MOST_TABULATED = 2**24  # possible queries: up to here a table of them all is small, and far faster than a search
_MOST_SOUGHT = 64  # queries at once: so few are not worth that table
_FEW = 0.001  # of the rows: so many are looked through each time, sooner than all are sorted once
_NO_SHELF = Shelf()


class Row(NamedTuple):
    entity: int
    role: int
    answer: int

    @classmethod
    def of(cls, fact: Fact, reciprocal: bool = False) -> Row:
        s, relation, o = fact
        role = role_of(relation, reciprocal)
        return cls(o, role, s) if reciprocal else cls(s, role, o)

    @property
    def fact(self) -> Fact:
        entity, role, answer = self
        relation = relation_of(role)
        return (answer, relation, entity) if is_reciprocal(role) else (entity, relation, answer)

    def is_answered_by(self, fact: Fact) -> bool:
        """Tell whether the fact gives an answer, this or another, to the row's query."""
        row = Row.of(fact, is_reciprocal(self.role))
        return (row.entity, row.role) == (self.entity, self.role)

    def is_linked_by(self, fact: Fact) -> bool:
        """Tell whether the fact joins the row's two ends, by any relation and in either direction."""
        return {fact[0], fact[2]} == {self.entity, self.answer}

    @property
    def reversed(self) -> Row:
        """The same fact, read from its other end."""
        return Row(self.answer, reciprocal(self.role), self.entity)


def distinct(triples: np.ndarray) -> Ids:
    """Return the distinct lines of an (n, 3) array, sorted."""
    shape = [int(column.max(initial=0)) + 1 for column in triples.T]
    if math.prod(shape) < 2**63 and triples.min(initial=0) >= 0:  # one number a line sorts many times faster
        codes = np.ravel_multi_index(tuple(triples.T), shape)
        codes.sort()
        return np.stack(np.unravel_index(codes[np.diff(codes, prepend=-1) > 0], shape), 1)
    return np.unique(triples, axis=0)


def as_array(triples: Iterable[Sequence[int]]) -> Ids:
    """Return facts or rows as an (n, 3) array."""
    return np.array(list(triples), dtype=np.int64).reshape(-1, 3)


def as_facts(facts: Ids) -> list[Fact]:
    return [(s, relation, o) for s, relation, o in facts.tolist()]


def rows_of(facts: Ids, reciprocal: bool = False) -> Ids:
    """Return each fact as the query for its object, or for its subject."""
    s, relation, o = facts.T
    role = role_of(relation, reciprocal)
    return np.stack([o, role, s] if reciprocal else [s, role, o], 1)


def facts_of(rows: Ids) -> Ids:
    """Return the fact that each row is a reading of."""
    facts = np.where(is_reciprocal(rows[:, 1:2]), rows[:, ::-1], rows)
    facts[:, 1] = relation_of(facts[:, 1])
    return facts


def reversed_rows(rows: Ids) -> Ids:
    """Return the same facts, read from their other ends."""
    return np.stack([rows[:, 2], reciprocal(rows[:, 1]), rows[:, 0]], 1)


def both_rows(facts: Ids) -> Ids:
    """Return the forward rows of the facts, then the reciprocal rows."""
    return np.concatenate([rows_of(facts), rows_of(facts, reciprocal=True)])


def starts_of(lengths: Ids) -> Ids:
    """Return where each run starts, when runs of these lengths are laid end to end."""
    return np.cumsum(lengths) - lengths


def spans(starts: Ids, lengths: Ids) -> tuple[Ids, Ids]:
    """Concatenate the ranges start .. start + length. Return each element's range, and the element."""
    owners = np.repeat(np.arange(len(starts)), lengths)
    return owners, np.arange(len(owners)) + (starts - starts_of(lengths))[owners]


def _without_repeats(ordered: Ids) -> Ids:
    is_repeat = ordered[1:] == ordered[:-1]
    return np.delete(ordered, np.flatnonzero(is_repeat)) if is_repeat.any() else ordered


def _are_among(wanted: Ids, ordered: Ids) -> NDArray[np.bool_]:
    if not len(ordered):
        return np.zeros(len(wanted), dtype=bool)
    return np.asarray(ordered[ordered[:-1].searchsorted(wanted)] == wanted)


class FactIndex:
    """The rows of a set of facts, sorted by entity, role and answer. Each is held as one number, its *code*."""

    def __init__(self, facts: Ids, entity_count: int, relation_count: int, shelf: Shelf = _NO_SHELF) -> None:
        self.entity_count = entity_count
        self.role_count = 2 * relation_count
        self._shelf = shelf
        self._codes: Ids
        self.starts: Ids  # where each entity's rows start, and then where the last one's end
        self._codes, self.starts = shelf.arrays("index", lambda: self._indexed(facts))
        self.degrees = np.diff(self.starts)

    def plus(self, facts: Ids) -> FactIndex:
        """Return an index that has a few more facts."""
        rows = distinct(both_rows(facts))
        rows = rows[~self.holds(rows)]
        codes = self._code(*rows.T)
        wider = copy.copy(self)
        for derived in ("rows", "queries", "_answer_counts", "_askers_by_role", "_pairs"):
            vars(wider).pop(derived, None)
        wider._shelf = self._shelf.within(codes.tolist())
        (wider._codes,) = wider._shelf.arrays(
            "codes", lambda: [np.insert(self._codes, self._codes.searchsorted(codes), codes)]
        )
        wider.degrees = self.degrees + np.bincount(rows[:, 0], minlength=self.entity_count)
        wider.starts = np.append(0, np.cumsum(wider.degrees))
        return wider

    def _indexed(self, facts: Ids) -> tuple[Ids, Ids]:
        s, relation, o = facts.astype(np.int64, copy=False).T
        codes = np.concatenate([self._code(s, role_of(relation), o), self._code(o, role_of(relation, True), s)])
        codes.sort()
        codes = _without_repeats(codes)
        return codes, codes.searchsorted(self._code(np.arange(self.entity_count + 1), 0, 0))

    def _code(self, entities: Ids, roles: Ids | int, answers: Ids | int) -> Ids:
        return np.asarray((entities * self.role_count + roles) * self.entity_count + answers, dtype=np.int64)

    @cached_property
    def rows(self) -> Ids:
        return self.rows_at(slice(None))

    def rows_at(self, positions: Ids | slice) -> Ids:
        codes = self._codes[positions]
        rows = np.empty((len(codes), 3), dtype=np.int64)
        np.divmod(codes, self.entity_count, out=(rows[:, 0], rows[:, 2]))
        np.divmod(rows[:, 0], self.role_count, out=(rows[:, 0], rows[:, 1]))
        return rows

    def answers_at(self, positions: Ids | slice) -> Ids:
        return self._codes[positions] % self.entity_count

    def __contains__(self, fact: Fact) -> bool:
        return fact[2] in self.answers(fact[0], role_of(fact[1]))

    def rows_about(self, entity: int) -> Ids:
        return self.rows_at(slice(self.starts[entity], self.starts[entity + 1]))

    def facts_about(self, entity: int) -> list[Fact]:
        """Return the facts with the entity at either end, G(e) in the papers, in a fixed order."""
        return sorted(set(as_facts(facts_of(self.rows_about(entity)))))

    def fact_count(self, entity: int) -> int:
        """Return how many facts the entity has. A self-loop is one fact, though both its rows are the entity's."""
        answers = self.rows_about(entity)[:, 2]
        return len(answers) - int(np.count_nonzero(answers == entity)) // 2

    def answers(self, entity: int, role: int) -> Ids:
        first = (int(entity) * self.role_count + int(role)) * self.entity_count
        return self.answers_at(
            slice(self._codes.searchsorted(first), self._codes.searchsorted(first + self.entity_count))
        )

    def roles_between(self, entity: int, other: int) -> list[int]:
        rows = self.rows_about(entity)
        return list(rows[rows[:, 2] == other, 1].tolist())

    def answer_spans(self, entities: Ids, roles: Ids | int) -> tuple[Ids, Ids]:
        """Return where the answers to each query start among the rows, and how many they are."""
        firsts = self._code(np.asarray(entities, dtype=np.int64), roles, 0)
        starts = self._codes.searchsorted(firsts)
        return starts, self._codes.searchsorted(firsts + self.entity_count) - starts

    def answer_counts(self, entities: Ids, roles: Ids | int) -> Ids:
        if self.entity_count * self.role_count > _MOST_TABULATED or np.size(entities) <= _MOST_SOUGHT:
            return self.answer_spans(entities, roles)[1]
        return self._answer_counts[entities * self.role_count + roles].astype(np.int64)

    @cached_property
    def _answer_counts(self) -> NDArray[np.int32]:
        return np.bincount(self._codes // self.entity_count, minlength=self.entity_count * self.role_count).astype(
            np.int32
        )

    def all_answers(self, entities: Ids, roles: Ids) -> tuple[Ids, Ids]:
        """Return the answers to many queries at once, as (the query's position, the answer)."""
        owners, positions = spans(*self.answer_spans(entities, roles))
        return owners, self.answers_at(positions)

    def positions_about(self, entities: Ids) -> Ids:
        """Return where all the rows of these entities are."""
        return spans(self.starts[entities], self.degrees[entities])[1]

    def askers(self, role: int) -> Ids:
        """Return the entities that have some answer to the role."""
        return self.asker_spans(role)[0].astype(np.int64)

    def asker_spans(self, role: int) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Return the role's askers, and their `answer_spans`."""
        entities, firsts, counts, starts = self._askers_by_role
        own = slice(starts[role], starts[role + 1])
        return entities[own], firsts[own], counts[own]

    @cached_property
    def _askers_by_role(self) -> Sequence[np.ndarray]:
        def by_role() -> list[np.ndarray]:
            firsts = self._first_rows()
            entities, roles = np.divmod(self._codes[firsts] // self.entity_count, self.role_count)
            order = np.argsort(roles.astype(np.min_scalar_type(self.role_count)), kind="stable")  # a radix sort
            columns = (entities, firsts, np.diff(firsts, append=len(self._codes)))
            starts = np.append(0, np.cumsum(np.bincount(roles, minlength=self.role_count)))
            return [*(column.astype(np.int32)[order] for column in columns), starts]

        return self._shelf.arrays("askers", by_role)

    def holds(self, rows: Ids) -> NDArray[np.bool_]:
        """Tell for each row whether it is here."""
        return _are_among(self._code(rows[:, 0], rows[:, 1], rows[:, 2]), self._codes)

    def links(self, entities: Ids, others: Ids) -> NDArray[np.bool_]:
        """Tell for each entity whether some fact joins it to its other one."""
        are_few = self.degrees[entities].sum() < _FEW * len(self._codes)
        pairs = self._pairs_at(self.positions_about(entities)) if are_few else self._pairs
        return _are_among(entities * self.entity_count + others, pairs)

    @cached_property
    def _pairs(self) -> Ids:
        return self._pairs_at(slice(None))

    def _pairs_at(self, positions: Ids | slice) -> Ids:
        entities = self._codes[positions] // (self.role_count * self.entity_count)
        return np.sort(entities * self.entity_count + self.answers_at(positions))

    @cached_property
    def queries(self) -> Ids:
        """The distinct (entity, role) pairs that have an answer."""
        return np.stack(np.divmod(self._codes[self._first_rows()] // self.entity_count, self.role_count), 1)

    def _first_rows(self) -> Ids:
        """Return where the answers to each query start."""
        return np.flatnonzero(np.diff(self._codes // self.entity_count, prepend=-1))


def pair_codes(facts: Ids, entities: int) -> Ids:
    """Return a number for each fact that all facts between the same two entities share, whichever way they point."""
    ends = np.sort(facts[:, ENDS])
    codes: Ids = ends[:, 0] * entities + ends[:, 1]
    return codes
