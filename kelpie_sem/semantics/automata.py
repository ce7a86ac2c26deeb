"""Each property as an automaton, which accepts the paths of links that entail it (Horrocks, Kutz and Sattler, 2006).

So the links that transitivity and chains entail are never listed: a chain or a clique of n facts costs n.
OWL 2 DL sees to it that there is such an automaton. Where chains depend on one another in a circle there may be none,
and one property of the circle is *listed*: its links are worked out, and count as stated ones do.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache, cached_property
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

from kelpie_sem.kg.terms import Triple
from kelpie_sem.semantics.atoms import Edge, Implication, Premises, Property
from kelpie_sem.semantics.schema import Schema

_MOST_MOVES = 300  # of one property. They can double with each level of chains, so a larger one is listed


@dataclass(eq=False)
class State:
    leaving: list[Move] = field(default_factory=list, repr=False)
    arriving: list[Move] = field(default_factory=list, repr=False)


class Move(NamedTuple):
    """A step along one link by the property or one below it, or with no property, along none."""

    source: State
    prop: Property | None
    target: State
    axioms: Premises

    def premises(self, edge: Edge | None) -> Premises:
        """Return what it takes to make this move along a link."""
        return (edge, Implication(edge.prop, self.prop), *self.axioms) if edge and self.prop else self.axioms


class Automaton:
    def __init__(self) -> None:
        self.start, self.end = State(), State()
        self.moves: list[Move] = []
        self.loops: list[State] = []  # where a part begins that can repeat

    def add(self, source: State, prop: Property | None, target: State, axioms: Premises = ()) -> None:
        move = Move(source, prop, target, axioms)
        self.moves.append(move)
        source.leaving.append(move)
        target.arriving.append(move)

    @cached_property
    def first(self) -> list[Property]:
        """The properties that a path can begin with."""
        states = [self.start]
        for state in states:
            states += [move.target for move in state.leaving if move.prop is None and move.target not in states]
        return list(dict.fromkeys(move.prop for state in states for move in state.leaving if move.prop))


class _Chain(NamedTuple):
    """A chain that implies `head`, less a first and a last step that are equivalent to the head."""

    head: Property
    steps: tuple[Property, ...]
    first: Property | None
    last: Property | None
    axiom: Triple


class Automata:
    """Of equivalent properties that have chains, the least stands for all."""

    def __init__(self, schema: Schema) -> None:
        self._schema = schema
        self._chains: dict[Property, list[_Chain]] = {}
        for head in sorted({*schema.chains, *schema.transitive}):
            same = {prop for prop in schema.over(head) if prop in schema.under(head)}
            chains = list(schema.chains.get(head, ()))
            if head in schema.transitive:
                chains.append(((head, head), schema.transitive[head]))
            self._chains.setdefault(min(same), []).extend(_trimmed(head, same, *each) for each in chains)
        self._highest_under = cache(self._find_highest_under)
        self.listed: set[Property] = set()
        self._choose_listed()
        self.of = cache(self._make)

    def defining(self, listed: Property) -> Automaton:
        """Return the automaton by which a listed property's links are worked out."""
        automaton = Automaton()
        self._lay_chains(automaton, listed, automaton.start, automaton.end, ())
        return automaton

    def _make(self, *path: Property) -> Automaton:
        """Return the automaton of one property, or of several in a row."""
        automaton = Automaton()
        self._lay_path(automaton, path, automaton.start, automaton.end, ())
        return automaton

    def _lay_path(
        self, automaton: Automaton, path: Sequence[Property], source: State, target: State, axioms: Premises
    ) -> None:
        if not path:
            automaton.add(source, None, target, axioms)
        for i, prop in enumerate(path, 1):
            reached = target if i == len(path) else State()
            automaton.add(source, prop, reached, axioms)
            self._lay_lower(automaton, self._highest_under(prop, False), prop, source, reached, axioms)
            source, axioms = reached, ()

    def _lay_lower(
        self,
        automaton: Automaton,
        heads: list[Property],
        upper: Property,
        source: State,
        target: State,
        axioms: Premises,
    ) -> None:
        for head in heads:
            if head not in self.listed:
                self._lay_chains(automaton, head, source, target, (*axioms, Implication(head, upper)))

    def _lay_chains(self, automaton: Automaton, head: Property, source: State, target: State, axioms: Premises) -> None:
        chains = self._chains[head]
        if any(chain.first or chain.last for chain in chains):
            before, after = State(), State()
            automaton.loops.append(before)
            automaton.add(source, None, before, axioms)
            automaton.add(before, head, after)
            automaton.add(after, None, target)
            source, target, axioms = before, after, ()
        self._lay_lower(automaton, self._highest_under(head, True), head, source, target, axioms)
        for chain in chains:
            ends = (Implication(head, end) for end in (chain.first, chain.last) if end)
            own = (*axioms, *ends, chain.axiom, Implication(chain.head, head))
            self._lay_path(
                automaton, chain.steps, target if chain.first else source, source if chain.last else target, own
            )

    def _find_highest_under(self, prop: Property, strictly: bool) -> list[Property]:
        """Return the heads of chains under the property that are under no other such head."""
        heads = {head for head in self._schema.under(prop) if head in self._chains and not (strictly and head == prop)}
        return sorted(head for head in heads if len(heads.intersection(self._schema.over(head))) == 1)

    def _parts(self, head: Property) -> list[Property]:
        """Return the heads that are laid out within this one, each as often as it is."""
        steps = [step for chain in self._chains[head] for step in chain.steps]
        parts = [
            *self._highest_under(head, True),
            *(each for step in steps for each in self._highest_under(step, False)),
        ]
        return [part for part in parts if part not in self.listed]

    def _choose_listed(self) -> None:
        while True:
            try:
                order = list(TopologicalSorter({head: self._parts(head) for head in self._chains}).static_order())
                break
            except CycleError as error:  # listing a transitive property would take the square of a clique
                circle = error.args[1]
                self.listed.add(min(circle, key=lambda head: (self._is_transitive(head), head)))
        sizes: dict[Property, int] = {}
        for head in order:
            own = 3 + sum(len(chain.steps) or 1 for chain in self._chains[head])
            sizes[head] = own + sum(sizes[part] for part in self._parts(head))
            if sizes[head] > _MOST_MOVES:
                self.listed.add(head)

    def _is_transitive(self, head: Property) -> bool:
        return any(not chain.steps for chain in self._chains[head])


def _trimmed(head: Property, same: set[Property], steps: tuple[Property, ...], axiom: Triple) -> _Chain:
    first = steps[0] if steps[0] in same else None
    steps = steps[1:] if first else steps
    last = steps[-1] if steps and steps[-1] in same else None
    return _Chain(head, steps[:-1] if last else steps, first, last, axiom)
