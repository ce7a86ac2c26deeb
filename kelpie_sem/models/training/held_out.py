"""Holding facts out of training."""

import numpy as np

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Ids, pair_codes


def hold_out(kg: KnowledgeGraph, seed: int, most: int = 500, fewest: int = 5, pairs: bool = True) -> tuple[Ids, Ids]:
    """Split the facts in two. Every term keeps a training fact; a graph too sparse for that holds none out.

    With `pairs`, all the facts between two entities go together. Otherwise a stated inverse would give one away.
    """
    wanted = min(most, len(kg.facts) // 10)
    groups = pair_codes(kg.facts, len(kg.entities)) if pairs else np.arange(len(kg.facts))
    order = np.argsort(groups, kind="stable")
    starts = np.append(np.flatnonzero(np.diff(groups[order], prepend=-1)), len(order))

    degrees = kg.stated.degrees.copy()
    uses = np.bincount(kg.facts[:, 1])
    chosen: list[int] = []
    for group in np.random.default_rng(seed).permutation(len(starts) - 1):
        if len(chosen) >= wanted:
            break
        members = order[starts[group] : starts[group + 1]]
        one, _, other = kg.facts[members[0]]
        relations, counts = np.unique(kg.facts[members, 1], return_counts=True)
        if one != other and min(degrees[one], degrees[other]) > len(members) and (uses[relations] > counts).all():
            degrees[[one, other]] -= len(members)
            uses[relations] -= counts
            chosen += members.tolist()
    chosen = sorted(chosen) if len(chosen) >= fewest else []
    return np.delete(kg.facts, chosen, axis=0), kg.facts[chosen]


def hold_out_singly(kg: KnowledgeGraph, facts: Ids, seed: int, share: float) -> tuple[Ids, Ids]:
    """Split the facts again: from that share of the pairs with several facts, take one, and leave the rest."""
    random = np.random.default_rng(seed)
    order = random.permutation(len(facts))
    _, firsts, sizes = np.unique(pair_codes(facts[order], len(kg.entities)), return_index=True, return_counts=True)
    chosen = order[firsts[(sizes > 1) & (random.random(len(sizes)) < share * sizes)]]
    relations = facts[:, 1]
    is_left = np.bincount(relations) > np.bincount(relations[chosen], minlength=relations.max() + 1)
    chosen = np.sort(chosen[is_left[relations[chosen]]])
    return np.delete(facts, chosen, axis=0), facts[chosen]
