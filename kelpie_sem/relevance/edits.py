"""Changes to the training facts."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Ids, Row, as_array, distinct, rows_of
from kelpie_sem.kg.roles import ENDS


@dataclass(frozen=True)
class Edit:
    """Facts that are taken out of the graph, and facts that are then put in.

    The `cleared` entities lose all their facts too. So to keep only some facts of a hub, the rest need no listing.
    """

    removed: tuple[Fact, ...] = ()
    added: tuple[Fact, ...] = ()
    cleared: tuple[int, ...] = ()

    @classmethod
    def joining(cls, edits: Collection[Edit]) -> Edit:
        """Return the edit that makes all of these."""
        removed = itertools.chain.from_iterable(edit.removed for edit in edits)
        added = itertools.chain.from_iterable(edit.added for edit in edits)
        cleared = itertools.chain.from_iterable(edit.cleared for edit in edits)
        return cls(tuple(removed), tuple(added), tuple(cleared))

    @classmethod
    def keeping_only(cls, entity: int, facts: Iterable[Fact]) -> Edit:
        return cls(added=tuple(facts), cleared=(entity,))

    @property
    def facts(self) -> tuple[Fact, ...]:
        return self.removed + self.added

    def only(self, is_wanted: Callable[[Fact], bool]) -> Edit:
        """Return the part of the edit that is about some of its facts."""
        return Edit(tuple(filter(is_wanted, self.removed)), tuple(filter(is_wanted, self.added)))

    def applied_to(self, kg: KnowledgeGraph) -> Ids:
        """Return the graph's training facts after the edit."""
        is_removed = kg.index_of(as_array(self.removed)).holds(rows_of(kg.facts))
        is_removed |= np.isin(kg.facts[:, ENDS], self.cleared).any(1)
        return distinct(np.concatenate([kg.facts[~is_removed], as_array(self.added)]))

    def removed_answers(self, row: Row) -> frozenset[int]:
        """Return the answers to the row's query that are among the `removed` facts."""
        return frozenset(self._removed_by_query.get((row.entity, row.role), ()))

    def added_answers(self, row: Row) -> frozenset[int]:
        return frozenset(self._added_by_query.get((row.entity, row.role), ()))

    @cached_property
    def _removed_by_query(self) -> dict[tuple[int, int], list[int]]:
        return _by_query(self.removed)

    @cached_property
    def _added_by_query(self) -> dict[tuple[int, int], list[int]]:
        return _by_query(self.added)


NO_EDIT = Edit()


def _by_query(facts: Iterable[Fact]) -> dict[tuple[int, int], list[int]]:
    answers = defaultdict(list)
    for fact in facts:
        for entity, role, answer in (Row.of(fact), Row.of(fact, reciprocal=True)):
            answers[entity, role].append(answer)
    return answers
