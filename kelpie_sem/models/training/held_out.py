"""Holding facts out of training."""

import numpy as np

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Ids


def hold_out(kg: KnowledgeGraph, seed: int, most: int = 500, fewest: int = 5) -> tuple[Ids, Ids]:
    """Split the facts in two. Every term keeps a training fact; a graph too sparse for that holds none out."""
    wanted = min(most, len(kg.facts) // 10)
    degrees = kg.stated.degrees.copy()
    uses = np.bincount(kg.facts[:, 1])
    chosen: list[int] = []
    for i in np.random.default_rng(seed).permutation(len(kg.facts)):
        if len(chosen) == wanted:
            break
        s, relation, o = kg.facts[i]
        if s != o and min(degrees[s], degrees[o], uses[relation]) > 1:
            degrees[[s, o]] -= 1
            uses[relation] -= 1
            chosen.append(i)
    chosen = sorted(chosen) if len(chosen) >= fewest else []
    return np.delete(kg.facts, chosen, axis=0), kg.facts[chosen]
