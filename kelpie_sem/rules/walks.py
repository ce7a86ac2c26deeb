"""The paths of one, two or three facts between a prediction's two ends. All entities of a path are distinct."""

from typing import NamedTuple

import numpy as np

from kelpie_sem.kg.index import FactIndex, Ids, Row, spans
from kelpie_sem.kg.roles import reciprocal
from kelpie_sem.rules.restrictions import Restrictions

_MOST_MIDDLE_FACTS = 30_000  # that are looked at for paths of three; those of the greatest hubs are left out
_MOST_WALKS = 20_000


class Walks(NamedTuple):
    """Walks of one length."""

    stops: Ids  # (walks, steps + 1)
    roles: Ids  # (walks, steps)

    @classmethod
    def of(cls, rows: Ids) -> Walks:
        return cls(rows[:, [0, 2]], rows[:, 1:2])

    @property
    def reversed(self) -> Walks:
        return Walks(self.stops[:, ::-1], reciprocal(self.roles[:, ::-1]))

    def where(self, chosen: np.ndarray) -> Walks:
        return Walks(self.stops[chosen], self.roles[chosen])

    def then(self, others: Walks) -> Walks:
        """Return each of these followed by each of the others that starts where it ends."""
        others = others.where(np.argsort(others.stops[:, 0], kind="stable"))
        firsts = others.stops[:, 0].searchsorted(self.stops[:, -1])
        counts = others.stops[:, 0].searchsorted(self.stops[:, -1], "right") - firsts
        counts[np.cumsum(counts) - counts > _MOST_WALKS] = 0
        own, theirs = spans(firsts, counts)
        stops = np.hstack([self.stops[own], others.stops[theirs, 1:]])
        return Walks(stops, np.hstack([self.roles[own], others.roles[theirs]]))


def walks_between(stated: FactIndex, row: Row, steps: int, restrictions: Restrictions) -> Walks:
    """Return the walks of so many steps from the asker to the answer. The prediction itself is never one."""
    asker, role, answer = row
    out = restrictions.usable_first(stated.rows_about(asker))
    if steps == 1:
        is_wanted = restrictions.direct_links and asker != answer
        found = Walks.of(out[(out[:, 2] == answer) & (out[:, 1] != role) & is_wanted])
    else:
        back = restrictions.usable(stated.rows_about(answer))
        first, last = (Walks.of(rows[(rows[:, 2] != asker) & (rows[:, 2] != answer)]) for rows in (out, back))
        if asker == answer:
            first = first.where(np.zeros(0, dtype=np.int64))
        found = first.then(last.reversed) if steps == 2 else _bridged(stated, first, last, restrictions)
    return found.where(restrictions.may_pass(found.stops[:, 1:-1]))


def _bridged(stated: FactIndex, first: Walks, last: Walks, restrictions: Restrictions) -> Walks:
    """Join the first steps from each end by one more fact. It is sought from the side that has fewer."""
    if stated.degrees[first.stops[:, 1]].sum() > stated.degrees[last.stops[:, 1]].sum():
        return _bridged(stated, last, first, restrictions).reversed
    near = np.unique(first.stops[:, 1])
    near = near[np.argsort(stated.degrees[near], kind="stable")]
    near = near[np.cumsum(stated.degrees[near]) <= _MOST_MIDDLE_FACTS]
    is_far = np.zeros(stated.entity_count, dtype=bool)
    is_far[last.stops[:, 1]] = True
    positions = stated.positions_about(near)
    rows = stated.rows_at(positions[is_far[stated.answers_at(positions)]])
    bridges = Walks.of(restrictions.usable(rows[rows[:, 0] != rows[:, 2]]))
    # The bridges lead each join, so that where it is cut short, those of the lesser entities are kept.
    return bridges.reversed.then(first.reversed).reversed.then(last.reversed)
