"""Quotients: summaries of a set of facts that merge entities which the ontology does not tell apart."""

from collections import defaultdict
from collections.abc import Hashable, Sequence

from ..kg.index import Fact
from .reasoner import Reasoner

QUOTIENTS = ("simulation", "bisimulation", "depth-1", "none")  # each refines the one before


def partition(
    reasoner: Reasoner, facts: Sequence[Fact], kind: str, focus: int | None = None
) -> dict[int, int]:
    """Return a block number for each entity of the facts (Barile, d'Amato and Fanizzi, 2024).

    Two entities share a block if they have the same classes (simulation), and also the same outgoing links
    among the facts (bisimulation) or in the whole graph (depth-1). The focus is a block by itself.
    """
    entities = sorted({end for s, _, o in facts for end in (s, o)})
    outgoing: dict[int, set[tuple[int, int]]] = defaultdict(set)
    if kind in {"bisimulation", "depth-1"}:
        for s, relation, o in facts:
            outgoing[s].add((2 * relation, o))
    numbers: dict[Hashable, int] = {}
    blocks = {}
    for entity in entities:
        key: Hashable = entity
        if entity != focus and kind != "none":
            key = (reasoner.types.blocks[entity], frozenset(outgoing[entity]))
        if entity != focus and kind == "depth-1":
            rows = reasoner.kg.stated.rows_about(entity)
            key = (key, rows[rows[:, 1] % 2 == 0, 1:].tobytes())
        blocks[entity] = numbers.setdefault(key, len(numbers))
    return blocks


def group(
    reasoner: Reasoner, facts: Sequence[Fact], kind: str, focus: int | None = None
) -> list[tuple[Fact, ...]]:
    """Return the facts under each quotient triple: exactly those given, never the product of its blocks."""
    blocks = partition(reasoner, facts, kind, focus)
    groups = defaultdict(list)
    for s, relation, o in facts:
        groups[blocks[s], relation, blocks[o]].append((s, relation, o))
    return [tuple(members) for members in groups.values()]
