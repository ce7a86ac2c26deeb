"""Quotients: summaries of a set of facts that merge entities which the ontology does not tell apart."""

from collections import Counter, defaultdict
from collections.abc import Hashable, Sequence

lazy import networkx as nx

from kelpie_sem.errors import check_choice
from kelpie_sem.kg.index import Fact, as_facts
from kelpie_sem.kg.roles import is_reciprocal
from kelpie_sem.semantics.reasoner import Reasoner, check_reasoner
from kelpie_sem.wording import plural

QUOTIENTS = ("simulation", "bisimulation", "depth-1", "none")  # each refines the one before


def partition(reasoner: Reasoner, facts: Sequence[Fact], kind: str, focus: int | None = None) -> dict[int, int]:
    """Return a block number for each entity of the facts (Barile, d'Amato and Fanizzi, 2024).

    Two entities share a block if they have the same classes (simulation), and also the same outgoing links
    among the facts (bisimulation) or in the whole graph (depth-1). The focus is a block by itself.
    """
    entities = sorted({end for s, _, o in facts for end in (s, o)})
    outgoing: dict[int, set[tuple[int, int]]] = defaultdict(set)
    if kind in {"bisimulation", "depth-1"}:
        for s, relation, o in facts:
            outgoing[s].add((relation, o))
    numbers: dict[Hashable, int] = {}
    blocks = {}
    for entity in entities:
        key: Hashable = entity
        if entity != focus and kind != "none":
            key = (reasoner.types.blocks[entity], frozenset(outgoing[entity]))
        if entity != focus and kind == "depth-1":
            rows = reasoner.kg.stated.rows_about(entity)
            key = (key, rows[~is_reciprocal(rows[:, 1]), 1:].tobytes())
        blocks[entity] = numbers.setdefault(key, len(numbers))
    return blocks


def group(reasoner: Reasoner, facts: Sequence[Fact], kind: str, focus: int | None = None) -> list[tuple[Fact, ...]]:
    """Return the facts under each quotient triple: exactly those given, never the product of its blocks."""
    blocks = partition(reasoner, facts, kind, focus)
    groups = defaultdict(list)
    for s, relation, o in facts:
        groups[blocks[s], relation, blocks[o]].append((s, relation, o))
    return [tuple(members) for members in groups.values()]


def quotient_graph(reasoner: Reasoner, kind: str = "simulation", around: str | None = None) -> nx.MultiDiGraph[int]:
    """Return the summary of the whole graph, or of the facts of one entity.

    A node has the `members` and most specific `classes` of its block, and a `label`. An edge has its `relation`,
    a `label`, and the number of `facts` under it.
    """
    check_reasoner(reasoner)
    kg = reasoner.kg
    focus = None if around is None else kg.entity(around)
    facts = as_facts(kg.facts) if focus is None else kg.stated.facts_about(focus)
    blocks = partition(reasoner, facts, check_choice("quotient", kind, QUOTIENTS), focus)
    members = defaultdict(list)
    for entity, block in blocks.items():
        members[block].append(kg.entities[entity])
    graph: nx.MultiDiGraph[int] = nx.MultiDiGraph()
    for block, own in members.items():
        classes = reasoner.types.most_specific(own[0])
        names = "/".join(plural(kg.names.label(name)) for name in classes) or "entities"
        graph.add_node(
            block, members=own, classes=classes, label=f"{len(own):,} {names}" if own[1:] else kg.names.label(own[0])
        )
    for (s, relation, o), number in Counter((blocks[s], kg.relations[r], blocks[o]) for s, r, o in facts).items():
        graph.add_edge(s, o, relation=relation, label=kg.names.label(relation), facts=number)
    return graph
