"""Finding what breaks the ontology: in the whole graph, or because of a hypothesis."""

from collections import defaultdict
from collections.abc import Iterator
from functools import cache
from itertools import islice
from typing import NamedTuple

from kelpie_sem.kg.terms import Triple
from kelpie_sem.progress import progress
from kelpie_sem.semantics.atoms import Edge, Member, Premises, Property
from kelpie_sem.semantics.automata import Automaton, Move
from kelpie_sem.semantics.closure import Closure
from kelpie_sem.semantics.constraints import AtMost, Constraint, NoCycle, OfDatatype, constraints_of
from kelpie_sem.semantics.cycles import nodes_on_cycles
from kelpie_sem.semantics.grounding import grounds_of
from kelpie_sem.semantics.literals import Node
from kelpie_sem.semantics.search import Answers, AnswerSets, Search


class Breach(NamedTuple):
    kind: str
    node: Node
    premises: Premises


class _Use(NamedTuple):
    """A place for a link in a path that a constraint is about."""

    constraint: Constraint
    automaton: Automaton
    move: Move


class Checker:
    def __init__(self, sets: AnswerSets) -> None:
        self._sets = sets
        closure = sets.closure
        self._rules = rules = closure.rules
        given_values = {upper for each in rules.values for upper in rules.schema.over(each.prop)}
        self._constraints = [
            each
            for each in constraints_of(rules.schema)
            if not isinstance(each, OfDatatype) or closure.stated.sources(each.prop) or each.prop in given_values
        ]
        self._of_scope: dict[str, list[Constraint]] = defaultdict(list)
        self._of_filler: dict[str, list[AtMost]] = defaultdict(list)
        self._of_property: dict[Property | None, list[_Use]] = defaultdict(list)
        for constraint in self._constraints:
            if constraint.scope:
                self._of_scope[constraint.scope].append(constraint)
            if isinstance(constraint, AtMost) and constraint.filler:
                self._of_filler[constraint.filler].append(constraint)
            for automaton in (rules.automata.of(*path) for path in constraint.paths):
                for move in automaton.moves:
                    self._of_property[move.prop].append(_Use(constraint, automaton, move))
        self._triggers = rules.classes.set_of([*self._of_scope, *self._of_filler])
        self._uses = cache(self._find_uses)
        self.is_idle = not self._constraints and not rules.schema.disjoint

    def all_breaches(self) -> Iterator[Breach]:
        closure = self._sets.closure
        clash = cache(self._rules.classes.clash)
        for node, bits in closure.bits.items():
            if found := clash(bits):
                yield _disjoint(node, *found)
        with progress("Checking the axioms", len(self._constraints)) as advance:
            for constraint in self._constraints:
                yield from self._breaches_of(constraint)
                advance(1)

    def new_breach(self, layer: Closure) -> Breach | None:
        """Return a breach that rests on what the layer supposes. Those that the graph has anyway do not count."""
        return next((each for each in self._breaches_near(layer) if _is_new(layer, each)), None)

    def _breaches_of(self, constraint: Constraint) -> Iterator[Breach]:
        """Where a cycle can be of any length, one breach stands for all the nodes of a component."""
        sets = self._sets
        if isinstance(constraint, NoCycle) and self._rules.automata.of(*constraint.path).loops:
            for nodes in nodes_on_cycles(sets.closure, self._rules.automata.of(*constraint.path)):
                yield from islice((each for node in nodes for each in _breaches(constraint, sets, node)), 1)
        else:
            for node in constraint.suspects(sets.closure):
                yield from _breaches(constraint, sets, node)

    def _breaches_near(self, layer: Closure) -> Iterator[Breach]:
        classes, sets = self._rules.classes, AnswerSets(layer)
        gains = {node: bits - layer.under.classes_of(node) for node, bits in layer.bits.items() if layer.under}
        for node, gained in gains.items():
            if found := classes.clash(layer.bits[node], gained):
                yield _disjoint(node, *found)
        for edge in (each for link in layer.links for each in (link, link.reversed)):
            for use in self._uses(edge.prop):
                yield from _breaches_through(sets, edge, use)
        for node, gained in gains.items():
            for name in classes.names_in(gained & self._triggers):
                for constraint in self._of_scope.get(name, ()):
                    yield from _breaches(constraint, sets, node)
                for bound in self._of_filler.get(name, ()):
                    for asker in Answers(layer, node, bound.prop.inverse):
                        yield from _breaches(bound, sets, asker)

    def _find_uses(self, prop: Property) -> list[_Use]:
        return [use for upper in self._rules.schema.over(prop) for use in self._of_property.get(upper, ())]


def _disjoint(node: Node, first: str, second: str, axiom: Triple) -> Breach:
    return Breach("disjoint", node, (Member(node, first), Member(node, second), axiom))


def _breaches(constraint: Constraint, sets: AnswerSets, node: Node) -> Iterator[Breach]:
    return (Breach(constraint.kind, node, premises) for premises in constraint.breaches(sets, node))


def _breaches_through(sets: AnswerSets, edge: Edge, use: _Use) -> Iterator[Breach]:
    """Yield the breaches at the nodes whose paths can take the link."""
    constraint, automaton, move = use
    before = Search(sets.closure, [(move.source, edge.source)], backwards=True)
    if not isinstance(constraint, NoCycle):
        for node in before.nodes_at(automaton.start):
            yield from _breaches(constraint, sets, node)
    elif starts := set(before.nodes_at(automaton.start)):
        after = Search(sets.closure, [(move.target, edge.target)])
        for node in filter(starts.__contains__, after.nodes_at(automaton.end)):
            way = (
                *before.premises((automaton.start, node)),
                *move.premises(edge),
                *after.premises((automaton.end, node)),
            )
            yield Breach(constraint.kind, node, (*way, *constraint.axioms))


def _is_new(layer: Closure, breach: Breach) -> bool:
    return any(layer.supposes(fact) for fact in grounds_of(layer, breach.premises).facts)
