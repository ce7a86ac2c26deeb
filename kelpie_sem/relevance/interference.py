"""Which edits can be judged in one retraining, since none disturbs what another is about."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

lazy import networkx as nx

from kelpie_sem.kg.index import FactIndex, Row
from kelpie_sem.relevance.edits import Edit

_NOTICED = 0.2  # the share of an entity's facts that must change for its vector to show it


class Footprint(NamedTuple):
    changed: set[int]  # the entities whose vectors an edit moves
    needed: set[int]  # those that its outcome depends on most

    @classmethod
    def of(cls, stated: FactIndex, rows: Iterable[Row], edit: Edit) -> Footprint:
        edited = Counter(end for subject, _, other in edit.facts for end in (subject, other))
        for entity in edit.cleared:
            edited.update(stated.rows_about(entity)[:, 2].tolist())
        changed = {entity for entity, facts in edited.items() if facts > _NOTICED * stated.degrees[entity]}
        askers, answers = set[int](), set[int]()
        for asker, _, answer in rows:
            askers.add(asker)
            answers.add(answer)
        of_added = {end for subject, _, other in edit.added for end in (subject, other)}
        return cls(changed.union(edit.cleared, askers.intersection(edited)), askers | answers | of_added)


def rounds_of(footprints: Sequence[Footprint]) -> list[list[int]]:
    """Part the positions into few rounds, in each of which no edit changes what another needs."""
    needing = defaultdict(list)
    for number, footprint in enumerate(footprints):
        for entity in footprint.needed:
            needing[entity].append(number)
    conflicts: nx.Graph[int] = nx.empty_graph(len(footprints))
    for number, footprint in enumerate(footprints):
        disturbed = {other for entity in footprint.changed for other in needing[entity]}
        conflicts.add_edges_from((number, other) for other in disturbed - {number})
    rounds = defaultdict(list)
    for number, colour in sorted(nx.greedy_color(conflicts).items()):
        rounds[colour].append(number)
    return sorted(rounds.values(), key=len, reverse=True)
