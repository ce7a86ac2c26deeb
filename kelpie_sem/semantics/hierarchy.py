"""A hierarchy of classes or of properties, which may have cycles and may be very deep."""

from collections import defaultdict
from collections.abc import Hashable, Iterable, Mapping
from typing import Generic, TypeVar

from kelpie_sem.kg.terms import Triple

Node = TypeVar("Node", bound=Hashable)


class Hierarchy(Generic[Node]):
    """Edges lead up, from a node to one that it implies, and each keeps the axiom that says so."""

    def __init__(self) -> None:
        self.parents: dict[Node, dict[Node, Triple]] = defaultdict(dict)
        self.children: dict[Node, dict[Node, Triple]] = defaultdict(dict)

    def add(self, lower: Node, upper: Node, axiom: Triple, both_ways: bool = False) -> None:
        self.parents[lower].setdefault(upper, axiom)
        self.children[upper].setdefault(lower, axiom)
        if both_ways:
            self.add(upper, lower, axiom)

    def above(self, *nodes: Node) -> dict[Node, Node | None]:
        """Return the nodes and all that they imply, nearest first, each with the node it was reached from."""
        return _reached(nodes, self.parents)

    def below(self, node: Node) -> dict[Node, Node | None]:
        """Return the node and all that imply it, nearest first."""
        return _reached([node], self.children)

    def why(self, lower: Node, upper: Node) -> list[Triple]:
        """Return the axioms along a shortest way up from `lower` to `upper`."""
        came_from, axioms = self.above(lower), []
        while (previous := came_from[upper]) is not None:
            axioms.append(self.parents[previous][upper])
            upper = previous
        return axioms[::-1]

    def closure(self, nodes: Iterable[Node]) -> tuple[list[Node], dict[Node, int]]:
        """Number the nodes and all above them, top down. Return them, and each one's ancestors as a bit set.

        A node is its own ancestor. Bit sets keep a chain of 10,000 classes to a few megabytes.
        """
        reached = self.above(*nodes)
        groups = [[node] for node in reached]
        if any(self.parents.get(node) for node in reached):
            import networkx as nx

            edges: nx.DiGraph[Node] = nx.DiGraph()
            edges.add_nodes_from(reached)
            edges.add_edges_from((node, parent) for node in reached for parent in self.parents.get(node, ()))
            graph = nx.condensation(edges)
            groups = [sorted(graph.nodes[i]["members"], key=str) for i in nx.topological_sort(graph)][::-1]
        ordered: list[Node] = []
        ancestors: dict[Node, int] = {}
        for group in groups:
            bits = (1 << len(group)) - 1 << len(ordered)
            for node in group:
                for parent in self.parents.get(node, ()):
                    bits |= ancestors.get(parent, 0)
            ancestors.update(dict.fromkeys(group, bits))
            ordered += group
        return ordered, ancestors


def _reached(starts: Iterable[Node], edges: Mapping[Node, Mapping[Node, Triple]]) -> dict[Node, Node | None]:
    came_from: dict[Node, Node | None] = dict.fromkeys(starts)
    queue = list(came_from)
    for node in queue:
        for neighbour in edges.get(node, ()):
            if neighbour not in came_from:
                came_from[neighbour] = node
                queue.append(neighbour)
    return came_from
