"""Following an automaton through the graph."""

from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache

from kelpie_sem.semantics.atoms import Edge, Premise, Premises, Property
from kelpie_sem.semantics.automata import Automaton, Move, State
from kelpie_sem.semantics.closure import Closure
from kelpie_sem.semantics.literals import Node

Place = tuple[State, Node]

_LARGE = 64  # places, for a search to be worth sharing


class Search:
    """Breadth first from some places, and only as far as it is asked to go, or as `goes_on` allows."""

    def __init__(
        self,
        closure: Closure,
        starts: Iterable[Place],
        backwards: bool = False,
        goes_on: Callable[[Place], bool] | None = None,
    ) -> None:
        self._closure = closure
        self._backwards = backwards
        self._goes_on = goes_on
        self.reached: dict[Place, tuple[Place, Move, Edge | None] | None] = dict.fromkeys(starts)
        self._order = list(self.reached)
        self._further = self._explore()

    def __iter__(self) -> Iterator[Place]:
        position = 0
        while position < len(self._order) or next(self._further, None):
            yield self._order[position]
            position += 1

    def nodes_at(self, state: State) -> Iterator[Node]:
        return (node for own, node in self if own is state)

    def premises(self, place: Place) -> Premises:
        """Return what the way to a place rests on, in the order of the path."""
        parts = []
        while step := self.reached[place]:
            place, move, edge = step
            parts.append(move.premises(edge.reversed if edge and self._backwards else edge))
        found: list[Premise] = []
        for part in parts if self._backwards else reversed(parts):
            found += part
        return tuple(found)

    def onward(self, place: Place) -> Iterator[tuple[Place, Move, Edge | None]]:
        """Yield the places that one move leads to."""
        state, node = place
        for move in state.arriving if self._backwards else state.leaving:
            other = move.source if self._backwards else move.target
            if move.prop is None:
                yield (other, node), move, None
            else:
                for edge in self._closure.edges(node, move.prop.inverse if self._backwards else move.prop):
                    yield (other, edge.target), move, edge

    def _explore(self) -> Iterator[Place]:
        for place in filter(self._goes_on, self._order):
            for other, move, edge in self.onward(place):
                if other not in self.reached:
                    self.reached[other] = place, move, edge
                    self._order.append(other)
                    yield other


class Answers:
    """The stated and entailed answers to one query, the nearest first."""

    def __init__(self, closure: Closure, node: Node, prop: Property) -> None:
        self.automaton = closure.rules.automata.of(prop)
        self.search = Search(closure, [(self.automaton.start, node)])

    def __iter__(self) -> Iterator[Node]:
        return self.search.nodes_at(self.automaton.end)

    def __contains__(self, answer: object) -> bool:
        return (self.automaton.end, answer) in self.search.reached or any(node == answer for node in self)

    def premises(self, answer: Node) -> Premises:
        return self.search.premises((self.automaton.end, answer))


def why_linked(closure: Closure, edge: Edge) -> Premises | None:
    answers = Answers(closure, edge.source, edge.prop)
    return answers.premises(edge.target) if edge.target in answers else None


class AnswerSets:
    """Remembers the answers to queries. Places that reach one another, as those of a clique do, share one set."""

    def __init__(self, closure: Closure) -> None:
        self.closure = closure
        self._shared: dict[Place, frozenset[Node]] = {}
        self.of: Callable[[Node, Property], frozenset[Node]] = lru_cache(maxsize=1024)(self._find)

    def _find(self, node: Node, prop: Property) -> frozenset[Node]:
        automaton = self.closure.rules.automata.of(prop)
        search = Search(self.closure, [(automaton.start, node)], goes_on=lambda place: place not in self._shared)
        found = frozenset(search.nodes_at(automaton.end))
        if not automaton.loops:
            return found
        for shared in {id(each): each for each in map(self._shared.get, search.reached) if each}.values():
            found = shared if found <= shared else found | shared
        if len(search.reached) > _LARGE:
            self._share_a_component(automaton, search)
        return found

    def _share_a_component(self, automaton: Automaton, search: Search) -> None:
        entry = next((place for place in search if place[0] in automaton.loops and place not in self._shared), None)
        if entry is None:
            return
        way_back = Search(self.closure, [entry], backwards=True, goes_on=search.reached.__contains__)
        component = [place for place in way_back if place in search.reached]
        if len(component) > _LARGE / 2:
            answers = frozenset(Search(self.closure, [entry]).nodes_at(automaton.end))
            self._shared.update(dict.fromkeys(component, answers))
