"""Finding the nodes from which an automaton's path may lead back, without a search from each of them."""

from collections import defaultdict

import numpy as np
lazy from scipy.sparse import coo_array
lazy from scipy.sparse.csgraph import connected_components

from kelpie_sem.semantics.automata import Automaton
from kelpie_sem.semantics.closure import Closure
from kelpie_sem.semantics.literals import Node
from kelpie_sem.semantics.search import Place, Search


def nodes_on_cycles(closure: Closure, automaton: Automaton) -> list[list[Node]]:
    """Let each path's end start a new path. A node on a cycle then has its start and its end in one component."""
    starts = closure.askers(automaton.first)
    search = Search(closure, [(automaton.start, node) for node in starts])
    numbers: dict[Place, int] = {}
    steps = []
    for place in search:
        own = numbers.setdefault(place, len(numbers))
        steps += [(own, numbers.setdefault(other, len(numbers))) for other, _, _ in search.onward(place)]
    ends = {node: numbers[automaton.end, node] for node in starts if (automaton.end, node) in numbers}
    steps += [(end, numbers[automaton.start, node]) for node, end in ends.items()]
    if not ends:
        return []
    graph = coo_array((np.ones(len(steps)), tuple(np.array(steps).T)), shape=(len(numbers), len(numbers)))
    components = connected_components(graph, connection="strong")[1].tolist()
    groups = defaultdict(list)
    for node, end in ends.items():
        if components[end] == components[numbers[automaton.start, node]]:
            groups[components[end]].append(node)
    return list(groups.values())
