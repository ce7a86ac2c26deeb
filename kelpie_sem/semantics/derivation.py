"""Goal-directed derivation of the links that the property axioms entail.

Only the goals that a question needs are opened, and each once. A transitive property is unrolled from the
asking entity, so a symmetric and transitive one costs the size of a clique and not its square.
"""

from collections import defaultdict, deque
from typing import NamedTuple

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.kg.roles import role_of
from kelpie_sem.kg.terms import Triple
from kelpie_sem.semantics.proof import Proof
from kelpie_sem.semantics.schema import Property, Schema


class _Step(NamedTuple):
    prop: Property
    single: bool = False  # leave out the property's own transitivity


class _Rule(NamedTuple):
    """The goal follows from `source`: from its stated facts, or from a path of `steps`."""

    source: Property
    steps: tuple[_Step, ...] = ()
    axioms: tuple[Triple, ...] = ()


_Goal = tuple[int, _Step]
_Premises = tuple[tuple[_Goal, int], ...]


class Deriver:
    """Answers (entity, property, ?) by subproperty, equivalence, inverse, symmetry, transitivity and chains."""

    def __init__(self, kg: KnowledgeGraph, schema: Schema) -> None:
        self.kg, self.schema = kg, schema
        self._rules: dict[_Step, list[_Rule]] = {}

    def answers(self, entity: int, prop: Property) -> "Answers":
        return Answers(self, (entity, _Step(prop)))

    def role(self, prop: Property) -> int:
        return role_of(self.kg.relations.ids[prop.iri], prop.inverted)

    def askers(self, prop: Property) -> list[int]:
        """Return the entities that may have an answer for the property."""
        rules = self.rules(_Step(prop))
        if any(rule.steps for rule in rules):
            return list(range(len(self.kg.entities)))
        entities, roles = self.kg.stated.queries.T
        return sorted({e for rule in rules for e in entities[roles == self.role(rule.source)].tolist()})

    def rules(self, step: _Step) -> list[_Rule]:
        if step not in self._rules:
            schema = self.schema
            rules = []
            implied = schema.properties.above(step.prop)
            for source in schema.properties.below(step.prop):
                if source.iri in self.kg.relations.ids:
                    rules.append(_Rule(source))
                for chain, axioms in schema.chains.get(source, ()):
                    rules.append(_Rule(source, tuple(map(_Step, chain)), tuple(axioms)))
                if source in schema.transitive and source not in implied:
                    rules.append(_Rule(source, (_Step(source),)))
                elif source in schema.transitive and not step.single:
                    axioms = [*schema.properties.why(step.prop, source), schema.transitive[source]]
                    rules.append(_Rule(source, (step, step._replace(single=True)), tuple(axioms)))
            self._rules[step] = rules
        return self._rules[step]


class Answers:
    """The stated and entailed answers to one goal, each with a proof."""

    def __init__(self, deriver: Deriver, goal: _Goal) -> None:
        self._deriver, self._goal = deriver, goal
        self._found: dict[_Goal, dict[int, tuple[_Rule, _Premises]]] = {}
        self._waiting: dict[_Goal, list[tuple[_Goal, _Rule, _Premises]]] = defaultdict(list)
        self._agenda: deque[tuple[_Goal, _Rule, _Premises, int]] = deque()
        self._open(goal)
        seen = set()
        while self._agenda:
            asked, rule, premises, entity = self._agenda.popleft()
            if (state := (asked, id(rule), len(premises), entity)) not in seen:
                seen.add(state)
                self._advance(asked, rule, premises, entity)
        self.entities = self._found[goal].keys()

    def proof(self, answer: int) -> Proof:
        deriver = self._deriver
        facts: list[Fact] = []
        axioms: list[Triple] = []
        stack, seen = [(self._goal, answer)], set()
        while stack:
            if (claim := stack.pop()) in seen:
                continue
            seen.add(claim)
            (entity, step), answer = claim
            rule, premises = self._found[entity, step][answer]
            axioms += [*rule.axioms, *deriver.schema.properties.why(rule.source, step.prop)]
            if not rule.steps:
                facts.append(Row(entity, deriver.role(rule.source), answer).fact)
            stack += reversed(premises)
        return Proof.of(map(deriver.kg.triple, facts), axioms)

    def _open(self, goal: _Goal) -> None:
        entity, step = goal
        self._found[goal] = {}
        for rule in self._deriver.rules(step):
            ends = [entity]
            if not rule.steps:
                ends = self._deriver.kg.stated.answers(entity, self._deriver.role(rule.source)).tolist()
            self._agenda.extend((goal, rule, (), end) for end in ends)

    def _advance(self, goal: _Goal, rule: _Rule, premises: _Premises, entity: int) -> None:
        """The premises have led from the goal's entity to `entity`. Take the rule's next step, or conclude."""
        if len(premises) < len(rule.steps):
            needed = (entity, rule.steps[len(premises)])
            if needed not in self._found:
                self._open(needed)
            self._waiting[needed].append((goal, rule, premises))
            self._agenda.extend((goal, rule, (*premises, (needed, end)), end) for end in self._found[needed])
        elif entity not in self._found[goal]:
            self._found[goal][entity] = (rule, premises)
            for asker, its_rule, so_far in self._waiting[goal]:
                self._agenda.append((asker, its_rule, (*so_far, (goal, entity)), entity))
