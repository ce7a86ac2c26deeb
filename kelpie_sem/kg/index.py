"""Facts as integers, and an index of them by entity.

A *row* (entity, role, answer) is a fact read in one direction, so each fact has two.
"""

import math
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kelpie_sem.kg.roles import ENDS, is_reciprocal, reciprocal, relation_of, role_of

Ids = NDArray[np.int64]
Fact = tuple[int, int, int]  # subject, relation, object

_MOST_TABULATED = 2**24  # possible queries: up to here a table of them all is small, and far faster than a search


class Row(NamedTuple):
    entity: int
    role: int
    answer: int

    @classmethod
    def of(cls, fact: Fact, reciprocal: bool = False) -> "Row":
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
    def reversed(self) -> "Row":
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


class FactIndex:
    """The rows of a set of facts, sorted by entity, role and answer."""

    def __init__(self, facts: Ids, entity_count: int, relation_count: int) -> None:
        self.entity_count = entity_count
        self.role_count = 2 * relation_count
        self.rows = distinct(both_rows(facts))
        self._queries = self.rows[:, 0] * self.role_count + self.rows[:, 1]
        self._starts = np.searchsorted(self.rows[:, 0], np.arange(entity_count + 1))
        self.degrees = np.diff(self._starts)

    def __contains__(self, fact: Fact) -> bool:
        return fact[2] in self.answers(fact[0], role_of(fact[1]))

    def rows_about(self, entity: int) -> Ids:
        return self.rows[self._starts[entity] : self._starts[entity + 1]]

    def facts_about(self, entity: int) -> list[Fact]:
        """Return the facts with the entity at either end, G(e) in the papers, in a fixed order."""
        return sorted(set(as_facts(facts_of(self.rows_about(entity)))))

    def fact_count(self, entity: int) -> int:
        """Return how many facts the entity has. A self-loop is one fact, though both its rows are the entity's."""
        answers = self.rows_about(entity)[:, 2]
        return len(answers) - int(np.count_nonzero(answers == entity)) // 2

    def answers(self, entity: int, role: int) -> Ids:
        query = entity * self.role_count + role
        return self.rows[self._queries.searchsorted(query) : self._queries.searchsorted(query + 1), 2]

    def roles_between(self, entity: int, other: int) -> list[int]:
        rows = self.rows_about(entity)
        return list(rows[rows[:, 2] == other, 1].tolist())

    def answer_spans(self, entities: Ids, roles: Ids | int) -> tuple[Ids, Ids]:
        """Return where the answers to each query start among the rows, and how many they are."""
        queries = entities * self.role_count + roles
        starts = self._queries.searchsorted(queries)
        return starts, self._queries.searchsorted(queries + 1) - starts

    def answer_counts(self, entities: Ids, roles: Ids | int) -> Ids:
        if self.entity_count * self.role_count > _MOST_TABULATED:
            return self.answer_spans(entities, roles)[1]
        return self._answer_counts[entities * self.role_count + roles].astype(np.int64)

    @cached_property
    def _answer_counts(self) -> NDArray[np.int32]:
        return np.bincount(self._queries, minlength=self.entity_count * self.role_count).astype(np.int32)

    def all_answers(self, entities: Ids, roles: Ids) -> tuple[Ids, Ids]:
        """Return the answers to many queries at once, as (the query's position, the answer)."""
        owners, positions = spans(*self.answer_spans(entities, roles))
        return owners, self.rows[positions, 2]

    def positions_about(self, entities: Ids) -> Ids:
        """Return where all the rows of these entities are."""
        return spans(self._starts[entities], self.degrees[entities])[1]

    def askers(self, role: int) -> Ids:
        """Return the entities that have some answer to the role."""
        entities, starts = self._askers_by_role
        return entities[starts[role] : starts[role + 1]]

    @cached_property
    def _askers_by_role(self) -> tuple[Ids, Ids]:
        entities, roles = self.queries[np.argsort(self.queries[:, 1], kind="stable")].T
        return entities, roles.searchsorted(np.arange(self.role_count + 1))

    def holds(self, rows: Ids) -> NDArray[np.bool_]:
        """Tell for each row whether it is here."""
        wanted = (rows[:, 0] * self.role_count + rows[:, 1]) * self.entity_count + rows[:, 2]
        return np.asarray(self._codes[self._codes[:-1].searchsorted(wanted)] == wanted)

    def links(self, entities: Ids, others: Ids) -> NDArray[np.bool_]:
        """Tell for each entity whether some fact joins it to its other one."""
        wanted = entities * self.entity_count + others
        return np.asarray(self._pairs[self._pairs[:-1].searchsorted(wanted)] == wanted)

    @cached_property
    def _pairs(self) -> Ids:
        return np.append(np.sort(self.rows[:, 0] * self.entity_count + self.rows[:, 2]), -1)

    @cached_property
    def _codes(self) -> Ids:
        """The rows as numbers, in order, and one more that is no row's."""
        return np.append(self._queries * self.entity_count + self.rows[:, 2], -1)

    @cached_property
    def queries(self) -> Ids:
        """The distinct (entity, role) pairs that have an answer."""
        return self.rows[np.diff(self._queries, prepend=-1) > 0, :2]


def pair_codes(facts: Ids, entities: int) -> Ids:
    """Return a number for each fact that all facts between the same two entities share, whichever way they point."""
    ends = np.sort(facts[:, ENDS])
    codes: Ids = ends[:, 0] * entities + ends[:, 1]
    return codes
