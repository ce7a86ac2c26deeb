"""A reason or a proof as a path from the asker to the answer. The browser lays it out, so names stay whole."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

from kelpie_sem.explain.explanation import Explanation, Outcome
from kelpie_sem.kg.roles import other_end, touches
from kelpie_sem.kg.terms import Triple
from kelpie_sem.reasons.reason import Reason
from kelpie_sem.rules.rule import RuleKind


class Hop(NamedTuple):
    """A fact, and the entity that it leads to."""

    relation: str
    is_forward: bool  # whether it leads from the fact's subject to its object
    entity: str
    is_supposed: bool = False
    alike: int = 0  # further entities that could stand here


def path_along(facts: Sequence[Triple], e: Explanation, supposed: Collection[Triple] = ()) -> list[Hop]:
    """Return the facts as hops from the asker, or none unless they are a path that ends at the answer."""
    left, here, hops = list(facts), e.asker, []
    while fact := next((each for each in left if touches(each, here)), None):
        left.remove(fact)
        hops.append(Hop(fact.predicate, fact.subject == here, other_end(fact, here), fact in supposed))
        here = hops[-1].entity
    return hops if not left and here == e.answer else []


def path_of(reason: Reason, e: Explanation) -> list[Hop]:
    """A rule about peers is drawn through one of them, which stands for the rest."""
    if reason.kind != RuleKind.PEERS:
        return path_along(reason.facts, e)
    facts, peer_at = list(reason.facts), 0
    if len(facts) == 1 and reason.examples:
        peer, shared = other_end(reason.examples[0], e.answer), facts[0]
        of_peer = shared._replace(subject=peer) if shared.subject == e.asker else shared._replace(object=peer)
        facts, peer_at = [shared, of_peer, reason.examples[0]], 1
    hops = path_along(facts, e)
    return [hop._replace(alike=reason.hits - 1) if i == peer_at else hop for i, hop in enumerate(hops)]


def ranking(answer: str, outcome: Outcome) -> list[tuple[int, str]]:
    """Return the first few answers as (rank, entity), and the predicted one wherever it stands."""
    if outcome.rank is None:
        return []
    rivals = [(place + (place >= outcome.rank), rival) for place, rival in enumerate(outcome.leaders, 1)]
    return sorted([*(each for each in rivals if each[0] <= len(rivals)), (outcome.rank, answer)])
