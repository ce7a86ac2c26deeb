"""A hierarchy of classes or of properties, which may have cycles and may be very deep."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping

from pyroaring import FrozenBitMap
lazy import networkx as nx

from kelpie_sem.kg.terms import Triple

Axioms = tuple[Triple, ...]


class Hierarchy[Node: Hashable]:
    """Edges lead up, from a node to one that it implies, and each keeps the axioms that say so."""

    def __init__(self) -> None:
        self.parents: dict[Node, dict[Node, Axioms]] = defaultdict(dict)
        self.children: dict[Node, dict[Node, Axioms]] = defaultdict(dict)

    def add(self, lower: Node, upper: Node, axioms: Axioms, both_ways: bool = False) -> None:
        self.parents[lower].setdefault(upper, axioms)
        self.children[upper].setdefault(lower, axioms)
        if both_ways:
            self.add(upper, lower, axioms)

    def above(self, *nodes: Node) -> dict[Node, Node | None]:
        """Return the nodes and all that they imply, nearest first, each with the node it was reached from."""
        return _reached(nodes, self.parents)

    def below(self, node: Node) -> dict[Node, Node | None]:
        """Return the node and all that imply it, nearest first."""
        return _reached([node], self.children)

    def why(self, lower: Node, upper: Node) -> list[Triple]:
        """Return the axioms along a shortest way up from `lower` to `upper`."""
        came_from = self.above(lower)
        axioms: list[Triple] = []
        while (previous := came_from[upper]) is not None:
            axioms += self.parents[previous][upper][::-1]
            upper = previous
        return axioms[::-1]

    def closure(self, nodes: Iterable[Node]) -> tuple[list[Node], dict[Node, FrozenBitMap]]:
        """Number the nodes and all above them, top down. Return them, and each one's ancestors as a bit set.

        A node is its own ancestor. The sets are compressed, so no hierarchy, deep or wide, takes its square.
        """
        reached = self.above(*nodes)
        ordered: list[Node] = []
        ancestors: dict[Node, FrozenBitMap] = {}
        for group in self._groups(list(reached)):
            bits = FrozenBitMap(range(len(ordered), len(ordered) + len(group)))
            for node in group:
                for parent in self.parents.get(node, ()):
                    if parent in ancestors:
                        bits = bits | ancestors[parent]
            ancestors.update(dict.fromkeys(group, bits))
            ordered += group
        return ordered, ancestors

    def _groups(self, nodes: list[Node]) -> list[list[Node]]:
        """Return the sets of equivalent nodes, each after all that it implies."""
        if not any(self.parents.get(node) for node in nodes):
            return [[node] for node in nodes]

        edges: nx.DiGraph[Node] = nx.DiGraph()
        edges.add_nodes_from(nodes)
        edges.add_edges_from((node, parent) for node in nodes for parent in self.parents.get(node, ()))
        graph = nx.condensation(edges)
        return [sorted(graph.nodes[i]["members"], key=str) for i in nx.topological_sort(graph)][::-1]


def _reached[Node: Hashable](
    starts: Iterable[Node], edges: Mapping[Node, Mapping[Node, Axioms]]
) -> dict[Node, Node | None]:
    came_from: dict[Node, Node | None] = dict.fromkeys(starts)
    queue = list(came_from)
    for node in queue:
        for neighbour in edges.get(node, ()):
            if neighbour not in came_from:
                came_from[neighbour] = node
                queue.append(neighbour)
    return came_from
