"""The rules that hold so nearly always that the ontology might state them."""

import functools
import operator
from collections.abc import Iterable, Iterator

import numpy as np
from scipy.sparse import csr_array

from kelpie_sem.curation.learnt import Axiom
from kelpie_sem.kg.index import Ids, Row
from kelpie_sem.kg.roles import is_reciprocal, reciprocal, relation_of
from kelpie_sem.reasons.description import rule_text
from kelpie_sem.rules.miner import Miner
from kelpie_sem.rules.rule import Proposal, Rule, RuleKind
from kelpie_sem.semantics.atoms import Property, property_of
from kelpie_sem.semantics.reasoner import Reasoner

_FEWEST_HITS = 10
_PROMISING = 0.85  # a share of hits, by the rough counts
_MOST_EXCEPTIONS = 0.05  # as a share of hits and exceptions
_LEAST_STATED = 0.75  # of all the links that it entails. Otherwise it may only hold for some class of subjects
_MOST_WALKS = 5_000_000
_MOST_LISTED = 100  # exceptions


class AxiomFinder:
    """Counts as OWL would: every pair that the chain joins is a case, and its entities need not be distinct."""

    def __init__(self, reasoner: Reasoner, miner: Miner) -> None:
        self._miner = miner
        self._reasoner = reasoner
        self._kg = reasoner.kg
        self._matrix = functools.lru_cache(64)(self._make_matrix)

    def axioms(self, proposals: Iterable[Proposal]) -> Iterator[Axiom]:
        """Of chains that differ only by roles which go together, the plainest is enough."""
        chains = {each.rule: each.counts for each in proposals if each.rule.kind is not RuleKind.PEERS}
        promising = [
            rule for rule, counts in chains.items() if counts.hits >= max(_FEWEST_HITS, _PROMISING * counts.cases)
        ]
        promising.sort(key=lambda rule: (len(rule.body), sum(map(is_reciprocal, _forward(rule).body)), rule))
        settled = list(filter(self._is_declared, promising))
        for rule in promising:
            alike = (other for other in settled if len(other.body) == len(rule.body))
            if any(all(map(self._miner.go_together, rule.body, other.body, strict=True)) for other in alike):
                continue
            if axiom := self._checked(rule):
                settled.append(rule)
                yield axiom

    def _checked(self, rule: Rule) -> Axiom | None:
        kg, rows = self._kg, self._entailed_by(rule)
        lacking = rows[~kg.known.holds(rows)]
        hits = len(rows) - len(lacking)
        if hits < max(_FEWEST_HITS, _LEAST_STATED * len(rows)):
            return None
        unstated = [Row(*row) for row in lacking.tolist()]
        statuses = [self._reasoner.status(row) for row in unstated]
        has_others = kg.stated.answer_counts(lacking[:, 0], rule.role) > 0
        exceptions = [
            row
            for row, status, is_answered in zip(unstated, statuses, has_others, strict=True)
            if status == "contradicted" or (status == "open" and is_answered)
        ]
        if len(exceptions) > _MOST_EXCEPTIONS * (hits + len(exceptions)) or set(statuses) == {"entailed"}:
            return None
        forward = _forward(rule)
        return Axiom(
            relation=kg.relations[relation_of(rule.role)],
            chain=tuple(property_of(kg, role) for role in forward.body),
            rule=rule_text(self._reasoner, forward),
            hits=hits,
            adds=len(lacking) - len(exceptions) - statuses.count("entailed"),
            exception_count=len(exceptions),
            exceptions=tuple(kg.triple(row.fact) for row in exceptions[:_MOST_LISTED]),
            leaves_owl_dl=len(rule.body) > 1 and self._must_be_simple(property_of(kg, rule.role)),
        )

    def _entailed_by(self, rule: Rule) -> Ids:
        """Return the rows that the rule gives, or none if they are too many to list."""
        matrices = list(map(self._matrix, rule.body))
        walks = functools.reduce(operator.matmul, matrices, np.ones(len(self._kg.entities)))
        if walks.sum() > _MOST_WALKS:
            return np.zeros((0, 3), dtype=np.int64)
        askers, answers = functools.reduce(operator.matmul, matrices).nonzero()
        return np.stack([askers, np.full_like(askers, rule.role), answers], 1).astype(np.int64)

    def _make_matrix(self, role: int) -> csr_array[np.float64]:
        stated = self._kg.stated
        askers = stated.askers(role)
        owners, answers = stated.all_answers(askers, np.full_like(askers, role))
        return csr_array((np.ones(len(owners)), (askers[owners], answers)), shape=(stated.entity_count,) * 2)

    def _is_declared(self, rule: Rule) -> bool:
        schema = self._reasoner.schema
        steps = [schema.properties.above(property_of(self._kg, role)) for role in rule.body]
        for head in schema.properties.below(property_of(self._kg, rule.role)):
            chains = [chain for chain, _ in schema.chains.get(head, ()) if len(chain) == len(steps)]
            if len(steps) == 1 or head in schema.transitive:
                chains.append((head,) * len(steps))
            if any(all(map(operator.contains, steps, chain, strict=True)) for chain in chains):
                return True
        return False

    def _must_be_simple(self, prop: Property) -> bool:
        schema = self._reasoner.schema
        above = {*schema.properties.above(prop), *schema.properties.above(prop.inverse)}
        return not above.isdisjoint({*schema.functional, *schema.irreflexive, *schema.exclusive})


def _forward(rule: Rule) -> Rule:
    """Return the same rule, read from its subject."""
    if not is_reciprocal(rule.role):
        return rule
    return Rule(reciprocal(rule.role), tuple(map(reciprocal, reversed(rule.body))))
