"""The axioms that a graph can break, other than disjoint classes. Different names are different things."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import TYPE
from kelpie_sem.semantics import expressions as owl
from kelpie_sem.semantics.atoms import Edge, Member, Premises, Property
from kelpie_sem.semantics.closure import Closure
from kelpie_sem.semantics.literals import Datum, Node, is_datatype
from kelpie_sem.semantics.schema import Schema
from kelpie_sem.semantics.search import Answers, AnswerSets, why_linked


@dataclass(eq=False, kw_only=True)
class Constraint:
    """It binds the members of a `scope`, or with none, every node. Only links along its `paths` bear on it."""

    kind: str
    axioms: Premises = ()
    scope: str | None = None

    @property
    def paths(self) -> Sequence[tuple[Property, ...]]:
        return ()

    def suspects(self, closure: Closure) -> Iterable[Node]:
        """Return the nodes that may break it."""
        return closure.askers(closure.rules.automata.of(*self.paths[0]).first)

    def breaches(self, sets: AnswerSets, node: Node) -> Iterator[Premises]:
        if self.scope is None or sets.closure.is_in(node, self.scope):
            membership = (Member(node, self.scope),) if self.scope else ()
            yield from ((*membership, *found, *self.axioms) for found in self._breaches(sets, node))

    def _breaches(self, sets: AnswerSets, node: Node) -> Iterator[Premises]:
        raise NotImplementedError


@dataclass(eq=False)
class AtMost(Constraint):
    """A node has at most so many answers, or so many that are in the class or datatype `filler`."""

    prop: Property
    most: int
    filler: str | None = None

    @property
    def paths(self) -> Sequence[tuple[Property, ...]]:
        return [(self.prop,)]

    def suspects(self, closure: Closure) -> Iterable[Node]:
        if len(closure.rules.automata.of(self.prop).moves) > 1 or closure.links:
            return super().suspects(closure)
        counts = Counter(closure.stated.askers(self.prop))
        return [node for node, number in counts.items() if number > self.most]

    def _breaches(self, sets: AnswerSets, node: Node) -> Iterator[Premises]:
        answers = Answers(sets.closure, node, self.prop)
        allowed: list[Premises] = []
        for answer in answers:
            if (self.most == 0 or owl.is_named(answer)) and (fits := self._fits(sets.closure, answer)) is not None:
                premises = (*answers.premises(answer), *fits)
                if len(allowed) < self.most:
                    allowed.append(premises)
                    continue
                yield (*premises, *(premise for other in allowed for premise in other))
                if answers.automaton.loops:
                    return

    def _fits(self, closure: Closure, answer: Node) -> Premises | None:
        if self.filler is None:
            return ()
        if is_datatype(self.filler):
            return () if isinstance(answer, Datum) and answer.is_of(self.filler) else None
        return (Member(answer, self.filler),) if closure.is_in(answer, self.filler) else None


@dataclass(eq=False)
class OfDatatype(Constraint):
    prop: Property
    datatype: str

    @property
    def paths(self) -> Sequence[tuple[Property, ...]]:
        return [(self.prop,)]

    def suspects(self, closure: Closure) -> Iterable[Node]:
        wrong = filter(self._is_wrong, closure.askers([self.prop.inverse]))
        return dict.fromkeys(edge.target for value in wrong for edge in closure.edges(value, self.prop.inverse))

    def _breaches(self, sets: AnswerSets, node: Node) -> Iterator[Premises]:
        answers = Answers(sets.closure, node, self.prop)
        return map(answers.premises, filter(self._is_wrong, answers))

    def _is_wrong(self, node: Node) -> bool:
        return isinstance(node, Datum) and node.is_of(self.datatype) is False


@dataclass(eq=False)
class NoCycle(Constraint):
    """No path leads back to its start: an irreflexive property, or one and then the inverse of a disjoint one."""

    path: tuple[Property, ...]

    @property
    def paths(self) -> Sequence[tuple[Property, ...]]:
        return [self.path]

    def _breaches(self, sets: AnswerSets, node: Node) -> Iterator[Premises]:
        first, *rest = self.path
        others = sets.of(node, rest[0].inverse) if rest else {node}
        if common := others and others & sets.of(node, first):
            answers = Answers(sets.closure, node, first)
            for answer in filter(common.__contains__, answers):
                back = why_linked(sets.closure, Edge(node, rest[0].inverse, answer)) if rest else ()
                yield (*answers.premises(answer), *(back or ()))


@dataclass(eq=False)
class Denials(Constraint):
    """The negative assertions about one property."""

    prop: Property
    denied: dict[Node, dict[Node, Triple]] = field(default_factory=lambda: defaultdict(dict))

    @property
    def paths(self) -> Sequence[tuple[Property, ...]]:
        return [(self.prop,)]

    def suspects(self, closure: Closure) -> Iterable[Node]:
        return list(self.denied)

    def _breaches(self, sets: AnswerSets, node: Node) -> Iterator[Premises]:
        for target, axiom in self.denied.get(node, {}).items():
            if target in sets.of(node, self.prop):
                yield (*(why_linked(sets.closure, Edge(node, self.prop, target)) or ()), axiom)


@dataclass(eq=False)
class Key(Constraint):
    props: list[Property]

    @property
    def paths(self) -> Sequence[tuple[Property, ...]]:
        return [(prop,) for prop in self.props]

    def _breaches(self, sets: AnswerSets, node: Node) -> Iterator[Premises]:
        if not owl.is_named(node):
            return
        closure = sets.closure
        sharing = [
            {value: sets.of(value, prop.inverse) for value in Answers(closure, node, prop) if owl.is_named(value)}
            for prop in self.props
        ]
        fewest = min(sharing, key=lambda by_value: sum(map(len, by_value.values())))
        for other in sorted({str(each) for nodes in fewest.values() for each in nodes if each != node}):
            values = [next((value for value, nodes in own.items() if other in nodes), None) for own in sharing]
            if None not in values and owl.is_named(other) and (not self.scope or closure.is_in(other, self.scope)):
                shared = [(prop, value) for prop, value in zip(self.props, values, strict=True) if value is not None]
                edges = [Edge(each, prop, value) for prop, value in shared for each in (node, other)]
                premises = [premise for edge in edges for premise in why_linked(closure, edge) or ()]
                yield (*premises, Member(other, self.scope)) if self.scope else tuple(premises)
                return


@dataclass(eq=False)
class Among(Constraint):
    """A class has no members but those listed."""

    members: frozenset[Node]

    def suspects(self, closure: Closure) -> Iterable[Node]:
        return closure.bits

    def _breaches(self, sets: AnswerSets, node: Node) -> Iterator[Premises]:
        if not self.members or (node not in self.members and owl.is_named(node)):
            yield ()


def constraints_of(schema: Schema) -> Iterator[Constraint]:
    for prop, axiom in schema.functional.items():
        yield AtMost(prop, 1, kind="functional", axioms=(axiom,))
    for prop, axiom in schema.irreflexive.items():
        if not prop.inverted:
            yield NoCycle((prop,), kind="irreflexive", axioms=(axiom,))
    for prop, others in schema.exclusive.items():
        for other, axiom in others:
            if prop <= other and not prop.inverted:
                kind = "asymmetric" if axiom.predicate == TYPE else "disjoint"
                yield NoCycle((prop, other.inverse), kind=kind, axioms=(axiom,))
    for prop, datatype, axiom in schema.datatypes:
        yield OfDatatype(prop, datatype, kind="datatype", axioms=(axiom,))
    yield from _of_restrictions(schema)
    for name, props, axiom in schema.keys:
        yield Key(props, kind="key", axioms=(axiom,), scope=None if name == owl.THING else name)
    for name, members, axiom in schema.enumerations:
        if all(map(owl.is_named, members)):
            yield Among(frozenset(members), kind="enumeration", axioms=(axiom,), scope=name)
    if schema.impossible or owl.NOTHING in schema.class_names():
        yield Among(frozenset(), kind="nothing", scope=owl.NOTHING)

    denials: dict[Property, Denials] = {}
    for (source, prop, target), axiom in schema.denied.items():
        denials.setdefault(prop, Denials(prop, kind="negative")).denied[source][target] = axiom
    yield from denials.values()


def _of_restrictions(schema: Schema) -> Iterator[Constraint]:
    for name, kind, prop, filler, number, axiom in schema.restrictions:
        if number is not None and not isinstance(filler, Datum):
            yield AtMost(prop, number, filler, kind="cardinality", axioms=(axiom,), scope=name)
        elif kind == owl.ONLY and isinstance(filler, str) and is_datatype(filler):
            yield OfDatatype(prop, filler, kind="datatype", axioms=(axiom,), scope=name)
