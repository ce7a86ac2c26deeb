"""Finding the rules that apply to one prediction."""

from collections.abc import Iterator
from dataclasses import replace
from functools import lru_cache, partial

import numpy as np

from kelpie_sem.kg.index import Fact, FactIndex, Ids, Row
from kelpie_sem.kg.roles import reciprocal
from kelpie_sem.rules.counting import CAREFUL, ROUGH, Counter
from kelpie_sem.rules.restrictions import Restrictions
from kelpie_sem.rules.rule import Counts, Proposal, Rule, Walk, strength_of
from kelpie_sem.rules.walks import Walks, walks_between

_PATTERNS_COUNTED = {1: 20, 2: 20, 3: 12}  # for each length: the most promising
_MOST_PEERS_RULES = 20
_REMEMBERED = 256  # predictions: the probability, the confidence and the reasons each need their rules
_STRONG = 0.5  # with a shorter rule of this strength, paths of three facts are not sought
_NEARLY_ALWAYS = 0.9
_HUB_DISCOUNT = 0.4  # a grounding counts less by its middle entities' degrees to this power (Himmelstein et al., 2017)
_UNRESTRICTED = Restrictions()


class Miner:
    """Mines from the paths between a prediction's ends and from their own facts, so no rule is sought in advance."""

    def __init__(self, stated: FactIndex) -> None:
        self._stated = stated
        self.counter = Counter(stated)
        self._best_strength = lru_cache(2**17)(self._strongest)
        self._unrestricted = lru_cache(_REMEMBERED)(partial(self._mine, restrictions=_UNRESTRICTED))

    def proposals(self, row: Row, restrictions: Restrictions = _UNRESTRICTED) -> list[Proposal]:
        """Return the rules that apply and beat their base rate, the strongest first. Their counts are rough."""
        return self._unrestricted(row) if restrictions.are_none else self._mine(row, restrictions)

    def _mine(self, row: Row, restrictions: Restrictions) -> list[Proposal]:
        found = [each for steps in (1, 2) for each in self._chains(row, steps, restrictions)]
        if not any(each.counts.strength >= _STRONG for each in found):
            found += self._chains(row, 3, restrictions)
        if restrictions.through is None:
            found += self._peers(row, restrictions)
            if self._stated.degrees[row.entity] > self._stated.degrees[row.answer]:
                found += self._mirrored_peers(row, restrictions)
        return sorted(found, key=lambda each: -each.counts.strength)

    def links(self, row: Row) -> list[Proposal]:
        """Return only the rules of one fact."""
        return list(self._chains(row, 1, _UNRESTRICTED))

    def strengths(self, row: Row) -> dict[Fact, float]:
        """Return, for each of the asker's facts that starts a grounding, the strength of its best rule."""
        strengths: dict[Fact, float] = {}
        for proposal in self.proposals(row):
            for neighbour in np.unique(proposal.stops[:, 1]).tolist():
                strengths.setdefault(Row(row.entity, proposal.pattern[0], neighbour).fact, proposal.counts.strength)
        return strengths

    def best_strength(self, row: Row) -> float:
        """Return that of the link's best rule, as mined from the end with fewer facts."""
        return self._best_strength(self.from_lighter_end(row))

    def from_lighter_end(self, row: Row) -> Row:
        return min(row, row.reversed, key=lambda each: (self._stated.degrees[each.entity], each))

    def along(self, role: int, walk: Walk) -> Proposal:
        """Return the rule that one given walk grounds, however it does."""
        rule = Rule(role, walk.pattern)
        return Proposal(rule, self.counter.chain(rule, CAREFUL), np.array([walk.stops]), walk.pattern)

    def recounted(self, proposal: Proposal) -> Proposal:
        """Return the proposal with counts that are fit to cite: exact, or from a large sample."""
        if proposal.rule.constant is not None or not proposal.counts.sampled:
            return proposal
        return replace(proposal, counts=self.counter.chain(proposal.rule, CAREFUL))

    def restates(self, row: Row, other: Row) -> bool:
        """Tell whether two rows are one piece of evidence: the same, or by roles that nearly always go together."""
        return (row.entity, row.answer) == (other.entity, other.answer) and self.go_together(row.role, other.role)

    def go_together(self, role: int, other: int) -> bool:
        if role == other:
            return True
        both_ways = (self.counter.chain(Rule(a, (b,)), ROUGH) for a, b in ((role, other), (other, role)))
        return all(counts.hits >= max(1, _NEARLY_ALWAYS * counts.cases) for counts in both_ways)

    def is_restated(self, row: Row) -> bool:
        """Tell whether the link's ends are joined by a stated fact that mostly comes with such a link."""
        return any(proposal.restates for proposal in self.links(row))

    def _strongest(self, row: Row) -> float:
        return next((proposal.counts.strength for proposal in self.proposals(row)), 0.0)

    def _chains(self, row: Row, steps: int, restrictions: Restrictions) -> Iterator[Proposal]:
        walks = walks_between(self._stated, row, steps, restrictions)
        if not len(walks.stops):
            return
        specificity = (self._stated.degrees[walks.stops[:, 1:-1]] ** -_HUB_DISCOUNT).prod(1)
        walks = walks.where(np.argsort(-specificity, kind="stable"))
        codes = np.ravel_multi_index(tuple(walks.roles.T), [self._stated.role_count] * steps)
        _, first_walks, pattern_of_walk = np.unique(codes, return_index=True, return_inverse=True)
        patterns = np.arange(len(first_walks))
        if len(patterns) > _PATTERNS_COUNTED[steps]:
            patterns = np.argsort(-self._promise(walks, pattern_of_walk), kind="stable")[: _PATTERNS_COUNTED[steps]]
        for pattern in patterns:
            rule = Rule(row.role, tuple(walks.roles[first_walks[pattern]].tolist()))
            counts = self.counter.chain(rule, ROUGH)
            if counts.is_telling:
                yield Proposal(rule, counts, walks.stops[pattern_of_walk == pattern], rule.body)

    def _promise(self, walks: Walks, pattern_of_walk: Ids) -> np.ndarray:
        """Return the chance that a random walk along each pattern gets from one end to the other, the better way."""
        chances = []
        for way in (walks, walks.reversed):
            choices = self._stated.answer_counts(way.stops[:, :-1], way.roles)
            chances.append(np.bincount(pattern_of_walk, 1 / choices.prod(1, dtype=float)))
        return np.asarray(np.maximum(*chances))

    def _peers(self, row: Row, restrictions: Restrictions) -> Iterator[Proposal]:
        own = restrictions.usable_first(self._stated.rows_about(row.entity))
        for rule, counts in self._peers_rules(row, own, restrictions):
            yield Proposal(rule, counts, np.array([[row.entity, rule.constant]]), rule.body)

    def _mirrored_peers(self, row: Row, restrictions: Restrictions) -> Iterator[Proposal]:
        """A grounding goes from the asker to an answer that it has, and on through what that shares with this one."""
        of_answer = restrictions.usable(self._stated.rows_about(row.answer))
        for rule, counts in self._peers_rules(row.reversed, of_answer, restrictions):
            (shared_role,) = rule.body
            stops = np.array([[row.entity, peer, rule.constant, row.answer] for peer in counts.examples[:, 0]])
            pattern = (row.role, shared_role, reciprocal(shared_role))
            steps = [np.stack([stops[:, i], np.full(len(stops), pattern[i]), stops[:, i + 1]], 1) for i in (0, 1)]
            is_usable = np.isin(stops[:, 1], restrictions.usable_first(steps[0])[:, 2])
            is_usable &= np.isin(stops[:, 1], restrictions.usable(steps[1])[:, 0])
            stops = stops[is_usable & restrictions.may_pass(stops[:, 1:-1])]
            if len(stops):
                degrees = self._stated.degrees[stops[:, 1]]
                most_specific_first = np.argsort(degrees, kind="stable")
                yield Proposal(rule._replace(is_mirrored=True), counts, stops[most_specific_first], pattern)

    def _peers_rules(self, row: Row, own: Ids, restrictions: Restrictions) -> Iterator[tuple[Rule, Counts]]:
        """Yield the strongest peers rules that start from some rows of the row's entity."""
        stated = self._stated
        own = own[(own[:, 2] != row.entity) & (own[:, 2] != row.answer) & restrictions.may_pass(own[:, 2:])]
        all_hits, all_cases, is_sampled = self.counter.peers(row, own)
        base_rate = self.counter.base_rate_for_peers(row)
        have_answer = stated.answers(row.answer, reciprocal(row.role))
        for i in np.argsort(-strength_of(all_hits, all_cases), kind="stable")[:_MOST_PEERS_RULES]:
            _, role, constant = own[i].tolist()
            counts = Counts(int(all_hits[i]), int(all_cases[i]), base_rate, bool(is_sampled[i]), np.zeros((0, 2), int))
            if counts.is_telling:
                peers = np.intersect1d(stated.answers(constant, reciprocal(role)), have_answer, assume_unique=True)
                peers = peers[peers != row.entity][:_MOST_PEERS_RULES]
                examples = np.stack([peers, np.full_like(peers, row.answer)], 1)
                yield Rule(row.role, (role,), constant, row.answer), replace(counts, examples=examples)
