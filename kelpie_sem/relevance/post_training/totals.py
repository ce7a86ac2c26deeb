"""The frozen part of the softmax of each row in which a mimic is the answer."""

import math
from collections.abc import Iterator

import numpy as np
from torch import Tensor

from kelpie_sem.kg.index import Ids
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import on, score_all, score_queries
from kelpie_sem.relevance.memo import Memo

_MOST_SCORES = 2 * 10**8  # for one entity's rows. Past that, their sums are estimated
_LONGEST, _SAMPLED = 1024, 1024  # entities
_MOST_REMEMBERED = 1_000_000


def doubts_of(network: Model, queries: Ids, candidates: Ids | None = None) -> Tensor:
    """Return what reasoned negatives add to the logits (queries, candidates); by default, of all entities."""
    if candidates is None:
        candidates = np.arange(len(network.entities))
    return network.guidance.doubt(on(network, queries[:, :1]), on(network, queries[:, 1:]), on(network, candidates))


class Totals:
    """Gives the log-sum-exp over all entities for frozen (entity, role) queries."""

    def __init__(self, network: Model, exact: bool) -> None:
        self._network = network
        self._exact = exact
        self._memo = Memo[tuple[int, ...], float](_MOST_REMEMBERED)

    def of(self, queries: Ids, answers: Ids, row_counts: Ids) -> Tensor:
        """For each query, `answers` has the entity that the mimic stands for, and `row_counts` its number of rows."""
        is_estimated = (row_counts * len(self._network.entities) > _MOST_SCORES) & (not self._exact)
        keys = list(map(tuple, np.column_stack([queries, np.where(is_estimated, answers, -1)]).tolist()))
        return on(self._network, np.array(self._memo.of(keys, self._work_out), dtype=np.float32))

    def _work_out(self, keys: list[tuple[int, ...]]) -> Iterator[tuple[tuple[int, ...], float]]:
        """A key is an entity, a role, and the hub for which the sum is estimated, or -1."""
        missing = np.array(sorted(keys), dtype=np.int64)
        for hub in np.unique(missing[:, 2]).tolist():
            asked = missing[missing[:, 2] == hub]
            for positions, totals in self._exactly(asked[:, :2]) if hub < 0 else self._by_a_sample(asked[:, :2], hub):
                yield from zip(map(tuple, asked[positions].tolist()), totals.tolist(), strict=True)

    def _exactly(self, queries: Ids) -> Iterator[tuple[Ids, Tensor]]:
        for positions, scores in score_queries(self._network, queries):
            yield positions, self._logits(scores, queries[positions]).logsumexp(1)

    def _by_a_sample(self, queries: Ids, hub: int) -> Iterator[tuple[Ids, Tensor]]:
        """The hub and the longest vectors, which can score highest, count once. An even sample stands for the rest."""
        network = self._network
        longest_first = network.entities.norm(dim=1).argsort(descending=True, stable=True).cpu().numpy()
        longest, rest = np.split(longest_first[longest_first != hub], [_LONGEST])
        stride = 1 + len(rest) // _SAMPLED
        candidates = np.concatenate([[hub], longest, rest[stride // 2 :: stride]])
        log_counts = on(network, np.where(np.arange(len(candidates)) > len(longest), np.float32(math.log(stride)), 0))
        askers, vectors = (network.entities[on(network, ids)] for ids in (queries[:, 0], candidates))
        for positions, scores in score_all(network, askers, queries[:, 1], vectors):
            yield positions, (self._logits(scores, queries[positions], candidates) + log_counts).logsumexp(1)

    def _logits(self, scores: Tensor, queries: Ids, candidates: Ids | None = None) -> Tensor:
        network = self._network
        logits = scores.mul_(network.settings.post_scale)
        return logits + doubts_of(network, queries, candidates) if network.settings.reasoned_negatives else logits
