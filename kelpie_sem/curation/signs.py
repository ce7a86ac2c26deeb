"""What speaks against a fact, without the fact's own say."""

from functools import cache

import numpy as np

from kelpie_sem.curation.folds import Folds
from kelpie_sem.curation.planting import Cases
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Ids, Row, as_array, as_facts, reversed_rows, rows_of
from kelpie_sem.kg.roles import is_reciprocal, reciprocal
from kelpie_sem.progress import progress
from kelpie_sem.rules.miner import Miner
from kelpie_sem.rules.restrictions import Restrictions
from kelpie_sem.rules.rule import Proposal, RuleKind, strength_of
from kelpie_sem.rules.traits import Traits

_HALF_KNOWN = 2  # facts of an entity, at which the model's word on it counts half
_FEWEST_WITH_A_COMPANION = 20
_NEARLY_ALWAYS = 0.9
_EDGE = 0.02  # keeps the log of a strength finite
_INDIRECT = Restrictions(direct_links=False)


class Signs:
    def __init__(self, kg: KnowledgeGraph) -> None:
        self._kg = kg
        self._stated = kg.stated
        self.miner = Miner(kg.stated)
        self.traits = Traits(kg)
        self._companion = cache(self._find_companion)

    def quick(self, cases: Cases, folds: Folds) -> np.ndarray:
        """Return (cases, signs): the word of a model that lacks the fact, and the room that the ends have for it."""
        stated, forward = self._stated, rows_of(cases.facts)
        shares = folds.log_shares(cases.facts, cases.folds)
        degrees = folds.degrees[cases.folds, [forward[:, 0], forward[:, 2]]].min(0)
        known = degrees / (degrees + _HALF_KNOWN)
        role_sizes = np.bincount(stated.rows[:, 1])
        signs = [known, known * np.log1p(degrees)]
        for rows, share, own, theirs in zip(
            (forward, reversed_rows(forward)), shares, cases.own_answers, cases.own_answers[::-1], strict=True
        ):
            uses = stated.answer_counts(rows[:, 2], reciprocal(rows[:, 1])) - theirs
            popularity = np.log((uses + 0.5) / role_sizes[rows[:, 1]])
            surprise = np.arcsinh((popularity - share) / 2)
            signs += [known * surprise, known * share, uses == 0, self.traits.log_room(rows, without=own)]
        return np.column_stack(signs)

    def of_rules(self, cases: Cases, folds: Folds) -> np.ndarray:
        """Return (cases, signs): the strength of each one's best rule and, if there is one answer, of its rival's."""
        kg = self._kg
        rows = as_array(Row.of(fact, is_reciprocal(kg.narrower_role(fact[1]))) for fact in as_facts(cases.facts))
        rivals = folds.best_rivals(rows)
        own, against = np.zeros((2, len(rows)))
        with progress("Seeking rules for the doubtful facts", len(rows)) as advance:
            for i, (entity, role, answer) in enumerate(rows.tolist()):
                own[i] = self._strength(Row(entity, role, answer))
                if kg.to_one[role]:
                    against[i] = self._strength(Row(entity, role, int(rivals[i])))
                advance(1)
        return np.column_stack([own, np.log(own + _EDGE), against, -np.log(1 + _EDGE - np.maximum(against - own, 0))])

    def _strength(self, row: Row) -> float:
        is_stated = row.fact in self._stated
        found = self.support(self.miner.from_lighter_end(row))
        return max((_strength_without_own(each, is_stated) for each in found), default=0)

    def support(self, row: Row) -> list[Proposal]:
        """Return the rules that lead to the fact. An inverse that only restates it is as right or wrong as itself."""
        links = [each for each in self.miner.links(row) if not self.miner.restates(row, each.grounding(0).rows[0])]
        return sorted([*links, *self.miner.proposals(row, _INDIRECT)], key=lambda each: -each.counts.strength)

    def lacking_companions(self, facts: Ids) -> Ids:
        """Return, for each fact, the role that nearly always joins the ends of its like, but not its own; or -1."""
        rows = rows_of(facts)
        roles, positions = np.unique(rows[:, 1], return_inverse=True)
        rows[:, 1] = companions = np.array(list(map(self._companion, roles.tolist())), dtype=np.int64)[positions]
        return np.where(self._stated.holds(rows), -1, companions)

    def _find_companion(self, role: int) -> int:
        stated = self._stated
        rows = stated.rows[stated.rows[:, 1] == role]
        if len(rows) < _FEWEST_WITH_A_COMPANION:
            return -1
        some = rows[:: len(rows) // _FEWEST_WITH_A_COMPANION].tolist()
        roles = {other for s, _, o in some for other in stated.roles_between(s, o)} - {role}
        shares = {other: stated.holds(rows + np.array([0, other - role, 0])).mean() for other in sorted(roles)}
        best = max(shares, key=shares.__getitem__, default=-1)
        return best if shares.get(best, 0) >= _NEARLY_ALWAYS else -1


def _strength_without_own(proposal: Proposal, is_stated: bool) -> float:
    """A chain's counts have the fact itself among their cases. Those of peers do not."""
    counts = proposal.counts
    own = proposal.rule.kind is not RuleKind.PEERS and not counts.sampled
    return float(strength_of(counts.hits - (own and is_stated), counts.cases - own))
