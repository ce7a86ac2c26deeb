"""All the classes that follow from a graph, and the links that no automaton stands for, each with its premises."""

from collections import defaultdict, deque
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.names import local_name
from kelpie_sem.progress import progress
from kelpie_sem.semantics.assertions import Assertions
from kelpie_sem.semantics.atoms import Atom, Edge, Member, Premises, Property, Visit
from kelpie_sem.semantics.automata import Move, State
from kelpie_sem.semantics.classes import NO_CLASSES, ClassSet
from kelpie_sem.semantics.expressions import Restriction
from kelpie_sem.semantics.literals import Node
from kelpie_sem.semantics.rules import Conjunction, Rules
from kelpie_sem.wording import some_of

Cause = Premises | None  # None for what is supposed


class _Gain(NamedTuple):
    node: Node
    bits: ClassSet


class Closure:
    """Forward chaining, in which each conclusion is drawn once.

    `supposing` lays another closure over this one. It holds just what is new, so a hypothesis costs what it changes.
    """

    def __init__(self, rules: Rules, stated: Assertions, most_steps: int, under: Closure | None = None) -> None:
        self.rules = rules
        self.stated = stated
        self.under = under
        self.bits: dict[Node, ClassSet] = {}  # all the classes of each node that has gained one here
        self.gains: dict[Node, dict[str, Cause]] = defaultdict(dict)  # those that rules gave, in order
        self.links: dict[Edge, Cause] = {}  # read forwards
        self._targets: dict[Node, dict[Property, dict[Node, None]]] = defaultdict(lambda: defaultdict(dict))
        self._visits: dict[Node, dict[Visit, Premises]] = defaultdict(dict)
        self._agenda: deque[_Gain | Edge | Visit] = deque()
        self._steps_left = self._most_steps = most_steps

    def start(self, seeds: Mapping[Node, ClassSet]) -> None:
        """Take the classes that are asserted or come from stated links, and draw all that follows."""
        rules = self.rules
        self.bits.update(seeds)
        first: list[_Gain | Visit] = []
        if rules.triggers:
            first += [_Gain(node, bits) for node, bits in seeds.items() if bits.intersect(rules.triggers)]
        for number, rule in enumerate(rules.paths):
            starts: Iterable[Node] = [] if rule.value is None else [rule.value]
            if rule.starts_anywhere:
                starts = filter(
                    rule.admits, (node for prop in rule.automaton.first for node in self.stated.askers(prop))
                )
            first += [self._first_visit(number, node) for node in starts]
        with progress("Reasoning", len(first)) as advance:
            for item in first:
                if isinstance(item, Visit):
                    self._visit(item, ())
                else:
                    self._agenda.append(item)
                self._run()
                advance(1)

    def supposing(self, atoms: Iterable[Atom]) -> Closure:
        layer = Closure(self.rules, self.stated, self._most_steps, self)
        layer.add(atoms, None)
        return layer

    def add(self, atoms: Iterable[Atom], cause: Cause) -> None:
        for atom in atoms:
            if isinstance(atom, Edge):
                self._link(atom, cause)
            else:
                self._classify(*atom, cause)
        self._run()

    def supposes(self, atom: Atom) -> bool:
        if isinstance(atom, Edge):
            return self.links.get(atom.forward, ()) is None
        return self.gains.get(atom.node, {}).get(atom.name, ()) is None

    def layers(self) -> Iterator[Closure]:
        """Yield this closure, and then those under it."""
        layer: Closure | None = self
        while layer:
            yield layer
            layer = layer.under

    def classes_of(self, node: Node) -> ClassSet:
        bits = self.bits.get(node)
        return bits if bits is not None else self.under.classes_of(node) if self.under else NO_CLASSES

    def is_in(self, node: Node, name: str) -> bool:
        return self.rules.classes.has(self.classes_of(node), name)

    def edges(self, node: Node, prop: Property) -> Iterator[Edge]:
        """Yield the node's single links by the property or one below it: supposed, stated and then concluded ones."""
        if not self.under:
            yield from self.stated.edges(node, prop)
        if node in self._targets:
            lower = self.rules.schema.under(prop)
            for own, targets in list(self._targets[node].items()):
                if own in lower:
                    yield from [Edge(node, own, target) for target in targets]
        if self.under:
            yield from self.under.edges(node, prop)

    def askers(self, props: Iterable[Property]) -> list[Node]:
        """Return the nodes that have a single link by one of the properties."""
        found: dict[Node, None] = {}
        for prop in props:
            found.update(dict.fromkeys(self.stated.askers(prop)))
            lower = self.rules.schema.under(prop)
            for layer in self.layers():
                found.update((node, None) for node, own in layer._targets.items() if not lower.isdisjoint(own))
        return list(found)

    def visitors(self, rule: int, state: State) -> Iterator[Node]:
        """Yield the nodes at which a path of a rule that concludes a class has come to this state."""
        for layer in self.layers():
            yield from (node for node, visits in layer._visits.items() if (node, rule, state, None) in visits)

    def cause_of_visit(self, visit: Visit) -> Premises | None:
        cause = self._visits[visit.node].get(visit) if visit.node in self._visits else None
        return self.under.cause_of_visit(visit) if cause is None and self.under else cause

    def _classify(self, node: Node, name: str, cause: Cause) -> None:
        had = self.classes_of(node)
        if gained := self.rules.classes.implied_by(name) - had:
            self.bits[node] = had | gained
            self.gains[node][name] = cause
            self._agenda.append(_Gain(node, gained))

    def _link(self, edge: Edge, cause: Cause) -> None:
        edge = edge.forward
        if any(edge in layer.links for layer in self.layers()) or self.stated.has(edge):
            return
        self.links[edge] = cause
        for each in (edge, edge.reversed):
            self._targets[each.source][each.prop][each.target] = None
            self._agenda.append(each)

    def _visit(self, visit: Visit, cause: Premises) -> None:
        if visit.origin is not None:
            self._spend_a_step()
        if self.cause_of_visit(visit) is None:
            self._visits[visit.node][visit] = cause
            self._agenda.append(visit)

    def _first_visit(self, number: int, node: Node) -> Visit:
        rule = self.rules.paths[number]
        return Visit(node, number, rule.automaton.start, node if isinstance(rule.head, Property) else None)

    def _run(self) -> None:
        while self._agenda:
            item = self._agenda.popleft()
            if isinstance(item, Visit):
                self._follow_visit(item)
            elif isinstance(item, Edge):
                self._follow_link(item)
            else:
                self._follow_gain(*item)

    def _follow_gain(self, node: Node, gained: ClassSet) -> None:
        rules = self.rules
        for name in rules.classes.names_in(gained & rules.triggers):
            for rule in rules.of_class[name]:
                if isinstance(rule, Conjunction):
                    if all(self.is_in(node, member) for member in rule.members):
                        self._classify(node, rule.head, (*(Member(node, each) for each in rule.members), rule.axiom))
                elif not isinstance(rule, Restriction):
                    self._visit(self._first_visit(rule, node), (Member(node, name),))
                elif rule.filler is not None:
                    self._link(Edge(node, rule.prop, rule.filler), (Member(node, name), rule.axiom))

    def _follow_link(self, edge: Edge) -> None:
        rules, node = self.rules, edge.source
        if isinstance(node, str) and not rules.classes.domain(edge.prop) <= self.classes_of(node):
            for name, axioms in rules.classes.domain_sources(edge.prop):
                self._classify(node, name, (edge, *axioms))
        for number in rules.begun_by(edge.prop):
            if rules.paths[number].admits(node):
                self._visit(self._first_visit(number, node), ())
        uppers = rules.schema.over(edge.prop)
        for visit in [visit for layer in self.layers() for visit in layer._visits.get(node, ())]:
            for move in visit.state.leaving:
                if move.prop in uppers:
                    self._move(visit, move, edge)

    def _follow_visit(self, visit: Visit) -> None:
        rule = self.rules.paths[visit.rule]
        if visit.state is rule.automaton.end:
            if isinstance(rule.head, str):
                self._classify(visit.node, rule.head, (visit, *rule.axioms))
            elif visit.origin is not None:
                self._link(Edge(visit.origin, rule.head, visit.node), (visit,))
        for move in visit.state.leaving:
            if move.prop is None:
                self._visit(visit._replace(state=move.target), (visit, *move.axioms))
            else:
                for edge in self.edges(visit.node, move.prop):
                    self._move(visit, move, edge)

    def _move(self, visit: Visit, move: Move, edge: Edge) -> None:
        self._visit(Visit(edge.target, visit.rule, move.target, visit.origin), (visit, *move.premises(edge)))

    def _spend_a_step(self) -> None:
        self._steps_left -= 1
        if self._steps_left < 0:
            names = some_of(sorted({local_name(prop.iri) for prop in self.rules.automata.listed}))
            raise KelpieError(
                f"The property chains of {names} depend on one another or nest deeply, so their links must all be "
                f"listed, and that takes more than the limit of {self._most_steps:,} steps. Remove one of those chains."
            )
