"""Choosing, from the best new links, those to explain when the user names none."""

import heapq
import logging
from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from kelpie_sem.kg.index import Row, as_array
from kelpie_sem.kg.roles import ends
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import rank_rows
from kelpie_sem.predict.new_links import NewLink
from kelpie_sem.predict.scope import Scope
from kelpie_sem.semantics.reasoner import Reasoner
from kelpie_sem.wording import count, listed

_log = logging.getLogger(__name__)


class Suggestion(NamedTuple):
    row: Row
    also_known: frozenset[int] = frozenset()  # further answers to leave out of its ranking, such as entailed ones


def suggestions(
    reasoner: Reasoner, network: Model, links: Sequence[NewLink], scope: Scope, number: int, least: float, first: bool
) -> list[Suggestion]:
    """Return some of the links that are at `least` so probable, spread over relations and entities.

    Out of the whole graph, only answers that the model ranks `first` are taken, or only those that it does not.
    """
    likely = [link for link in links if link.probability is None or link.probability >= least]
    rows = [Row.of(link.fact, scope.asks_for_subject(link.fact)) for link in likely]
    found = [Suggestion(row, reasoner.entailed_answers(row.entity, row.role)) for row in rows]
    passed_over = 0
    if not scope.is_narrowed or not first:
        ranks, _ = rank_rows(network, as_array(rows), reasoner.kg.known, [each.also_known for each in found])
        found = [each for each, rank in zip(found, ranks, strict=True) if (rank == 1) == first]
        passed_over = len(rows) - len(found)
    if len(found) < number:
        only = f"only {count(len(found), 'new link')}" if found else "no new link"
        conditions = [f"ranks {'first' if first else 'below first'}"] if passed_over else []
        advice = ""
        if len(likely) < len(links):
            conditions.append(f"thinks at least {least:.0%} likely")
            advice = " `kelpie-sem predict` lists the less likely ones, and --min-probability 0 explains them."
        kind = f"that it {listed(conditions)}" if conditions else "of this kind"
        _log.warning("The model puts forward %s %s.%s", only, kind, advice)
    return _spread(found, number)


def _spread(found: list[Suggestion], number: int) -> list[Suggestion]:
    """Take from the relations in turn, and entities that are new before those that were met. Keep the order."""
    facts = [each.row.fact for each in found]
    heaps: dict[int, list[tuple[bool, int]]] = defaultdict(list)  # by relation: whether it was met, and a position
    for position, fact in enumerate(facts):
        heaps[fact[1]].append((False, position))
    turns: Counter[int] = Counter()
    met: set[int] = set()
    taken: list[int] = []
    while heaps and len(taken) < number:
        relation = min(heaps, key=lambda each: (turns[each], heaps[each][0]))
        was_met, position = heapq.heappop(heaps[relation])
        if not was_met and not met.isdisjoint(ends(facts[position])):
            heapq.heappush(heaps[relation], (True, position))
            continue
        turns[relation] += 1
        met.update(ends(facts[position]))
        taken.append(position)
        if not heaps[relation]:
            del heaps[relation]
    return [found[i] for i in sorted(taken)]
