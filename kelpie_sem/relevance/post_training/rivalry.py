"""A vector that is to stand among all entities must also learn to lose the queries that it is no answer to.

Kelpie's mimic only asks, and does without this. A new entity would otherwise crowd out everybody's true answers.
"""

from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from kelpie_sem.kg.index import FactIndex, Ids
from kelpie_sem.kg.roles import reciprocal
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import on, score_queries

_MOST_QUERIES = 500_000  # that are looked through; more are sampled
_AT_ONCE = 8192


class Rivalries(NamedTuple):
    """For each training set, stated queries that its mimics are rivals in."""

    queries: Ids  # (sets, some, 2)
    weights: np.ndarray  # (sets, some): the number of each query's stated answers
    log_totals: np.ndarray  # (sets, some): the log-sum-exp of each over the other entities

    def of_sets(self, chosen: list[int]) -> Rivalries:
        return Rivalries(*(each[chosen] for each in self))


class RivalryLoss:
    """What the mimics add to the cross-entropy of those queries' own answers."""

    def __init__(self, network: Model, rivalries: Rivalries) -> None:
        self._network = network
        askers, roles = (on(network, rivalries.queries[..., i]) for i in (0, 1))
        self._relations = network.relations[roles]
        self._queries = network.query(network.entities[askers], self._relations)  # (sets, some, width)
        self._log_totals = on(network, rivalries.log_totals)[..., None]
        self._weights = on(network, rivalries.weights.astype(np.float32))[..., None]

    def __call__(self, mimics: Tensor) -> Tensor:
        network = self._network
        logits = network.match(self._queries, mimics, self._relations) * network.settings.post_scale
        return (self._weights * softplus(logits - self._log_totals)).sum()


def keenest_rivalries(network: Model, stated: FactIndex, entities: Ids, number: int) -> Rivalries:
    """Return the queries in which each entity's vector leads a stated answer most, though it is none."""
    stride = 1 + len(stated.queries) // _MOST_QUERIES
    queries = stated.queries[::stride]
    queries = queries[np.argsort(queries[:, 1], kind="stable")]  # some models have work to do once for each role
    firsts, counts = stated.answer_spans(*queries.T)
    codes = queries[:, 1] * stated.entity_count + queries[:, 0]
    taken = [np.stack([own[:, 2], reciprocal(own[:, 1])], 1) for own in map(stated.rows_about, entities.tolist())]
    owners = np.repeat(np.arange(len(entities)), list(map(len, taken)))
    taken_codes = np.concatenate(taken) @ np.array([1, stated.entity_count])
    places = codes.searchsorted(taken_codes).clip(max=len(codes) - 1)
    owners, places = owners[codes[places] == taken_codes], places[codes[places] == taken_codes]

    vectors = network.entities[on(network, entities)]
    leads, positions = [], []
    for start in range(0, len(queries), _AT_ONCE):
        some = slice(start, start + _AT_ONCE)
        askers, roles = (on(network, queries[some, i]) for i in (0, 1))
        relations = network.relations[roles]
        asked = network.query(network.entities[askers], relations)
        bars = network.match_each(asked, network.entities[on(network, stated.rows[firsts[some], 2])], relations)
        ahead = (network.match(asked, vectors, relations) - bars[:, None]).T  # (entities, some queries)
        is_here = (places >= start) & (places < start + _AT_ONCE)
        ahead[on(network, owners[is_here]), on(network, places[is_here] - start)] = -torch.inf
        best = ahead.topk(min(number, ahead.shape[1]))
        leads.append(best.values)
        positions.append(best.indices + start)
    best = torch.cat(leads, 1).topk(min(number, len(queries)))
    chosen = torch.cat(positions, 1).gather(1, best.indices).cpu().numpy()
    weights = stride * counts[chosen] * best.values.isfinite().cpu().numpy()
    distinct, slots = np.unique(chosen, return_inverse=True)
    return Rivalries(queries[chosen], weights, _log_totals(network, queries[distinct], without=entities)[slots])


def _log_totals(network: Model, queries: Ids, without: Ids) -> np.ndarray:
    totals = np.zeros(len(queries), dtype=np.float32)
    for positions, scores in score_queries(network, queries):
        scores[:, on(network, without)] = -torch.inf
        totals[positions] = scores.mul_(network.settings.post_scale).logsumexp(1).cpu().numpy()
    return totals
