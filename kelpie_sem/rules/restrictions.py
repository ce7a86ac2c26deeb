"""Which facts a rule's groundings may use."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from kelpie_sem.kg.index import FactIndex, Ids, as_array
from kelpie_sem.kg.roles import relation_of
from kelpie_sem.rules.rule import Walk

Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class Restrictions:
    """They choose among groundings, and leave a rule's counts as they are. None restricts nothing."""

    excluded_facts: FactIndex | None = None
    excluded_relations: tuple[int, ...] = ()
    direct_links: bool = True
    through: Mask | None = None  # (entities,): a grounding must be a path that passes one of these
    not_through: Mask | None = None
    first_facts: FactIndex | None = None  # the asker's facts that a grounding may start with

    @property
    def are_none(self) -> bool:
        narrowing = (self.excluded_facts, self.through, self.not_through, self.first_facts)
        return self.direct_links and not self.excluded_relations and all(each is None for each in narrowing)

    def usable(self, rows: Ids) -> Ids:
        if self.excluded_relations:
            rows = rows[~np.isin(relation_of(rows[:, 1]), self.excluded_relations)]
        return rows[~self.excluded_facts.holds(rows)] if self.excluded_facts else rows

    def usable_first(self, rows: Ids) -> Ids:
        """Return those of the asker's rows that a grounding may start with."""
        rows = self.usable(rows)
        return rows[self.first_facts.holds(rows)] if self.first_facts else rows

    def allow(self, walk: Walk) -> bool:
        rows = as_array(walk.rows)
        if len(rows) == 1 and not self.direct_links:
            return False
        is_usable = len(self.usable(rows)) == len(rows) and len(self.usable_first(rows[:1])) == 1
        return is_usable and bool(self.may_pass(rows[None, 1:, 0])[0])

    def may_pass(self, middles: Ids) -> Mask:
        """Tell for each line of (groundings, entities between the ends) whether it is allowed."""
        allowed = np.ones(len(middles), dtype=bool)
        if self.through is not None:
            allowed &= self.through[middles].any(1)
        if self.not_through is not None:
            allowed &= ~self.not_through[middles].any(1)
        return allowed
