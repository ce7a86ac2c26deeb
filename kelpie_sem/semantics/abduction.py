"""Working backwards from a goal to the places where a missing link or type would bring it nearer."""

from collections import defaultdict
from collections.abc import Iterator
from itertools import islice
from typing import NamedTuple

from kelpie_sem.kg.vocabulary import is_user_term
from kelpie_sem.semantics.atoms import Atom, Edge, Member, Property
from kelpie_sem.semantics.automata import Automaton, State
from kelpie_sem.semantics.closure import Closure
from kelpie_sem.semantics.literals import Node
from kelpie_sem.semantics.rules import PathRule
from kelpie_sem.semantics.search import Place, Search

MOST_PLACES = 2000  # that a search from one end of the goal visits, the nearest first
_MOST_TYPED = 5  # nodes at one place that a type is supposed of
_MOST_CLASSES = 100  # under one that is needed
_DEEPEST = 4  # rules in a row


class Gap(NamedTuple):
    """A link by the property, or one below it, from one of the sources to one of the targets, or with None, to any."""

    sources: list[Node]
    prop: Property
    targets: list[Node] | None


Lead = Gap | Member


class Abducer:
    """A lead may complete a proof, or be one of two that do, or neither: trying it in a layer tells.

    `open_ended` also gives the links that lengthen a path from one end without reaching the other.
    """

    def __init__(self, closure: Closure, open_ended: bool) -> None:
        self._closure = closure
        self._rules = closure.rules
        self._open_ended = open_ended
        self._needed: set[Member] = set()

    def leads(self, goal: Edge) -> Iterator[Lead]:
        return self._along([goal.source], self._rules.automata.of(goal.prop), [goal.target], 0)

    def _along(self, sources: list[Node], automaton: Automaton, targets: list[Node], depth: int) -> Iterator[Lead]:
        ahead = self._reached([(automaton.start, node) for node in sources], backwards=False)
        behind = self._reached([(automaton.end, node) for node in targets], backwards=True)
        for source, prop, target, _ in automaton.moves:
            if prop and ahead[source] and behind[target]:
                yield from self._across(Gap(ahead[source], prop, behind[target]), depth)
            if prop and self._open_ended and ahead[source] and target.leaving:
                yield from self._across(Gap(ahead[source], prop, None), depth)
            if prop and self._open_ended and behind[target] and source.arriving:
                yield from self._across(Gap(behind[target], prop.inverse, None), depth)

    def _reached(self, starts: list[Place], backwards: bool) -> dict[State, list[Node]]:
        found = defaultdict(list)
        for state, node in islice(Search(self._closure, starts, backwards), MOST_PLACES):
            found[state].append(node)
        return found

    def _across(self, gap: Gap, depth: int) -> Iterator[Lead]:
        """The link may be supposed itself, or follow from a type or from a chain that is listed."""
        yield gap
        if depth == _DEEPEST:
            return
        sources, prop, targets = gap
        lower = self._rules.schema.under(prop)
        for each in self._rules.values:
            typed = []
            if each.prop in lower and (targets is None or each.filler in targets):
                typed += sources[:_MOST_TYPED]
            if each.prop.inverse in lower and each.filler in sources:
                typed += (targets or [])[:_MOST_TYPED]
            for node in typed:
                yield from self._for_type(Member(node, each.name), depth + 1)
        for rule in self._rules.paths:
            if targets and rule.head in lower:
                yield from self._along(sources, rule.automaton, targets, depth + 1)

    def _for_type(self, needed: Member, depth: int) -> Iterator[Lead]:
        if needed in self._needed or self._closure.is_in(*needed):
            return
        self._needed.add(needed)
        rules, node = self._rules, needed.node
        lower = dict.fromkeys(islice(rules.schema.classes.below(needed.name), _MOST_CLASSES))
        yield from (Member(node, name) for name in lower if is_user_term(name))
        if depth >= _DEEPEST:
            return
        for prop, domains in rules.schema.domains.items():
            if any(name in lower for name, _ in domains):
                yield Gap([node], prop, None)
        for conjunction in rules.conjunctions:
            for member in conjunction.members if conjunction.head in lower else ():
                yield from self._for_type(Member(node, member), depth + 1)
        for number, rule in enumerate(rules.paths):
            if rule.head in lower:
                yield from self._for_path(number, rule, node, depth + 1)

    def _for_path(self, number: int, rule: PathRule, node: Node, depth: int) -> Iterator[Lead]:
        """Either a link is missing from a path of the rule, or the type at its start."""
        automaton = rule.automaton
        behind = self._reached([(automaton.end, node)], backwards=True)
        for source, prop, target, _ in automaton.moves:
            if prop and behind[target]:
                ahead = None if rule.starts_anywhere else list(self._closure.visitors(number, source))
                yield from self._across(Gap(behind[target], prop.inverse, ahead), depth)
        for start in behind[automaton.start][:_MOST_TYPED]:
            if rule.source:
                yield from self._for_type(Member(start, rule.source), depth)


def restates(closure: Closure, atom: Atom, goal: Edge) -> bool:
    """Tell whether the atom is the goal in other words: each follows from the other by the ontology alone."""
    schema, classes = closure.rules.schema, closure.rules.classes
    if isinstance(atom, Member):
        same = [
            Edge(atom.node, each.prop, each.filler)
            for each in closure.rules.values
            if each.filler is not None and classes.implied_by(each.name) == classes.above.get(atom.name)
        ]
        return any(restates(closure, edge, goal) for edge in same)
    return any(
        (edge.source, edge.target) == (goal.source, goal.target)
        and edge.prop in schema.under(goal.prop)
        and edge.prop in schema.over(goal.prop)
        for edge in (atom, atom.reversed)
    )


def can_follow(closure: Closure, prop: Property) -> bool:
    """Tell whether any rule could give a link by the property from more than the same link in other words."""
    rules = closure.rules
    lower = rules.schema.under(prop)
    return (
        len(rules.automata.of(prop).moves) > 1
        or not lower.isdisjoint(rules.automata.listed)
        or any(each not in rules.schema.over(prop) for each in closure.stated.sources(prop))
        or any(each.prop in lower or each.prop.inverse in lower for each in rules.values)
    )
