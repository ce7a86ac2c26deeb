"""CrossE's candidates (Zhang et al., 2019): short paths from the asker to the answer, and their supports."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

import numpy as np

from kelpie_sem.kg.index import FactIndex, Row
from kelpie_sem.kg.roles import is_reciprocal, reciprocal, relation_of
from kelpie_sem.rules.rule import Walk

# CrossE's numbers, by whether each step runs against its fact's direction.
_KINDS = {(0,): 1, (1,): 2, (1, 0): 3, (1, 1): 4, (0, 0): 5, (0, 1): 6}


def crosse_type(walk: Walk) -> int:
    return _KINDS[tuple(is_reciprocal(role) for role in walk.pattern)]


def supported_paths(
    stated: FactIndex, row: Row, relations: Sequence[int], subjects: Sequence[int], objects: Sequence[int] | None
) -> list[tuple[Walk, list[Walk]]]:
    """Return each path with its supports: most supports first, then the shorter path.

    A path starts with one of `relations`. A support is a path of the same pattern between one of `subjects`
    and one of `objects` (None for any entity) that the row's role links too.
    """
    paths = [walk for walk in _walks(stated, row.entity, row.answer) if relation_of(walk.pattern[0]) in relations]
    paths = [walk for walk in paths if row.fact not in walk.facts]
    if not paths:
        return []
    supports = defaultdict(list)
    patterns = {walk.pattern for walk in paths}
    for s in subjects:
        for o in stated.answers(s, row.role).tolist():
            if objects is None or o in objects:
                for walk in _walks(stated, s, o):
                    if walk.pattern in patterns and Row(s, row.role, o).fact not in walk.facts:
                        supports[walk.pattern].append(walk)
    kept = [(walk, supports[walk.pattern]) for walk in paths if walk.pattern in supports]
    return sorted(kept, key=lambda pair: (-len(pair[1]), len(pair[0].pattern)))


def _walks(stated: FactIndex, start: int, end: int) -> Iterator[Walk]:
    """Yield the paths of one or two facts. The entity in the middle is neither of the ends."""
    out, back = stated.rows_about(start), stated.rows_about(end)
    for role in out[out[:, 2] == end, 1].tolist():
        yield Walk((start, end), (role,))
    middles = np.setdiff1d(np.intersect1d(out[:, 2], back[:, 2]), [start, end])
    last_steps = defaultdict(list)
    for _, role, middle in back[np.isin(back[:, 2], middles)].tolist():
        last_steps[middle].append(reciprocal(role))
    for _, role, middle in out[np.isin(out[:, 2], middles)].tolist():
        for last in last_steps[middle]:
            yield Walk((start, middle, end), (role, last))
