"""Counting the cases and hits of rules over the training facts."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np

from kelpie_sem.kg.index import FactIndex, Ids, Row, spans, starts_of
from kelpie_sem.kg.roles import reciprocal
from kelpie_sem.rules.rule import Counts, Rule

_FEWEST_STARTS = 8  # of a sample, however many walks each has
_MOST_EXAMPLES = 200
_MOST_PEERS = 5000  # of one rule; more are sampled
_MOST_PEERS_IN_ALL = 500_000  # of all the facts of one entity


class Effort(NamedTuple):
    """How much of a rule is counted before the rest is left to a sample."""

    starts: int
    walks: int


ROUGH = Effort(starts=300, walks=1500)  # to choose among rules
CAREFUL = Effort(starts=5000, walks=50_000)  # for a rule that is cited


class _Askers(NamedTuple):
    """The entities that have some answer to one role."""

    shuffled: Ids
    answer_counts: np.ndarray  # (entities,)
    first_rows: np.ndarray  # (entities,): where each one's answers start in the index


class Counter:
    """Counts rules, and remembers the counts. A sample depends on the rule alone, so counts never vary."""

    def __init__(self, stated: FactIndex) -> None:
        self._stated = stated
        remembered_roles = max(8, 2**24 // max(1, stated.entity_count))
        self._askers = lru_cache(remembered_roles)(self._find_askers)
        self.chain = lru_cache(2**15)(self._count_chain)

    def fan_out(self, entities: Ids, role: int) -> Ids:
        """Return how many answers each entity has to the role."""
        return self._askers(role).answer_counts[entities]

    def share_with_answer(self, role: int, answers: Ids) -> np.ndarray:
        """Return, for each of the answers, the share of the role's askers that have it."""
        return self.fan_out(answers, reciprocal(role)) / max(1, len(self._askers(role).shuffled))

    def peers(self, row: Row, own: Ids) -> tuple[Ids, Ids, np.ndarray]:
        """Count the peers rule of each of some rows of the asker. Return the hits, the cases, and which are sampled."""
        owners, peers, is_sampled = self._peers_by(own)
        is_case = (self.fan_out(peers, row.role) > 0) & (peers != row.entity)
        has_answer = np.zeros(self._stated.entity_count, dtype=bool)
        has_answer[self._stated.answers(row.answer, reciprocal(row.role))] = True
        hits = np.bincount(owners[is_case & has_answer[peers]], minlength=len(own))
        return hits, np.bincount(owners[is_case], minlength=len(own)), is_sampled

    def base_rate_for_peers(self, row: Row) -> float:
        """Return the share of the role's other askers that have the answer."""
        have_answer = self._stated.answers(row.answer, reciprocal(row.role))
        askers = self._askers(row.role)
        others = len(askers.shuffled) - bool(askers.answer_counts[row.entity])
        return int(np.count_nonzero(have_answer != row.entity)) / max(1, others)

    def _peers_by(self, own: Ids) -> tuple[Ids, Ids, np.ndarray]:
        """Return the entities that have each row too, as (the row's position, the entity), and which are sampled."""
        stated = self._stated
        firsts, counts = stated.answer_spans(own[:, 2], reciprocal(own[:, 1]))
        most = _MOST_PEERS
        while most > _FEWEST_STARTS and counts.clip(max=most).sum() > _MOST_PEERS_IN_ALL:
            most //= 2
        taken = counts.clip(max=most)
        owners, turns = spans(np.zeros_like(taken), taken)
        evenly_spaced = turns * counts[owners] // taken[owners]
        return owners, stated.answers_at(firsts[owners] + evenly_spaced), taken < counts

    def _find_askers(self, role: int) -> _Askers:
        stated = self._stated
        entities, firsts, counts = stated.asker_spans(role)
        entities = entities.astype(np.int64)
        answer_counts = np.zeros(stated.entity_count, dtype=np.int32)
        first_rows = np.zeros(stated.entity_count, dtype=np.int32)
        first_rows[entities], answer_counts[entities] = firsts, counts
        return _Askers(np.random.default_rng(role).permutation(entities), answer_counts, first_rows)

    def _count_chain(self, rule: Rule, effort: Effort) -> Counts:
        """Count a link or a path rule by walking its body from each start, or from a random few."""
        starts = self._askers(rule.role).shuffled
        starts = starts[self.fan_out(starts, rule.body[0]) > 0]
        is_sampled = len(starts) > effort.starts
        stops = [starts[: effort.starts]]  # a column for each stop; the walks of one start stay together
        for role in rule.body:
            walks, ends, is_cut = self._step(stops, role, effort)
            stops = [column[walks] for column in stops]
            is_new = np.logical_and.reduce([column != ends for column in stops])
            stops = [column[is_new] for column in (*stops, ends)]
            is_sampled |= is_cut

        entity_count = self._stated.entity_count
        codes = np.sort(stops[0] * entity_count + stops[-1])
        xs, ys = np.divmod(codes[np.diff(codes, prepend=-1) > 0], entity_count)
        is_hit = self._stated.holds(np.stack([xs, np.full_like(xs, rule.role), ys], 1))
        base_rate = float(self.share_with_answer(rule.role, ys).mean()) if len(ys) else 0.0
        hits = np.stack([xs[is_hit], ys[is_hit]], 1)
        return Counts(len(hits), len(xs), base_rate, is_sampled, hits[:: 1 + len(hits) // _MOST_EXAMPLES].copy())

    def _step(self, stops: list[Ids], role: int, effort: Effort) -> tuple[Ids, Ids, bool]:
        """Extend the walks by a role. Return which walk each new one extends, its end, and whether any were dropped."""
        askers = self._askers(role)
        counts = askers.answer_counts[stops[-1]].astype(np.int64)
        firsts = askers.first_rows[stops[-1]]
        totals = np.cumsum(counts)
        if not len(counts) or totals[-1] <= effort.walks:
            walks, positions = spans(firsts, counts)
            return walks, self._stated.answers_at(positions), False

        # Keep the first starts, each with all its walks. If a few of them are too many already, thin their walks.
        ends_of_starts = totals[np.diff(stops[0], append=-1) != 0]
        ends_of_starts = np.unique(ends_of_starts[ends_of_starts > 0])
        kept_starts = max(_FEWEST_STARTS, ends_of_starts.searchsorted(effort.walks, "right"))
        kept = ends_of_starts[:kept_starts][-1]
        numbers = np.arange(min(kept, effort.walks)) * kept // min(kept, effort.walks)
        walks = totals.searchsorted(numbers, "right")
        return walks, self._stated.answers_at(firsts[walks] + numbers - starts_of(counts)[walks]), True
