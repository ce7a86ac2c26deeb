"""The post-training loss of many mimics of many entities, laid out so that a step is a few matrix products.

A fact gives a mimic two rows: one in which it asks, and the reciprocal, in which it is the answer. Both losses
take the mimics as one tensor (sets, mimics, width). shortlist.py says what groups and lanes are.
"""

import math
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from kelpie_sem.kg.index import Ids, spans, starts_of
from kelpie_sem.kg.roles import reciprocal
from kelpie_sem.models.base import Bilinear, Model
from kelpie_sem.models.scoring.ranking import on
from kelpie_sem.relevance.post_training.shortlist import LANE, Shortlister
from kelpie_sem.relevance.post_training.training_sets import TrainingSet

_WIDEST_TILE = 64
_NEVER = -1e30  # a score that adds nothing to a softmax, and unlike -inf leaves gradients finite


class Batch(NamedTuple):
    """The rows of several training sets, sorted by set and role. Absent mimics are padded in with no facts."""

    sets: Ids  # (rows,), as are the next three
    entities: Ids
    roles: Ids
    answers: Ids
    weights: np.ndarray  # (rows, mimics)
    set_starts: Ids  # (sets,): the first row of each

    @classmethod
    def of(cls, sets: Sequence[TrainingSet]) -> "Batch":
        sizes = np.array([len(each.roles) for each in sets])
        starts = starts_of(sizes)
        weights = np.zeros((sizes.sum(), max(each.mimic_count for each in sets)), dtype=np.float32)
        for start, each in zip(starts, sets, strict=True):
            weights[start : start + len(each.roles), : each.mimic_count] = each.weights
        return cls(
            sets=np.repeat(np.arange(len(sets)), sizes),
            entities=np.repeat([each.entity for each in sets], sizes),
            roles=np.concatenate([each.roles for each in sets]),
            answers=np.concatenate([each.answers for each in sets]),
            weights=weights,
            set_starts=starts,
        )

    @property
    def is_loop(self) -> np.ndarray:
        """For each row, whether the mimic is its own answer."""
        return np.asarray(self.answers == self.entities)


def doubts_of(network: Model, queries: Ids, candidates: Ids | None = None) -> Tensor:
    """Return what reasoned negatives add to the logits (queries, candidates); by default, of all entities."""
    if candidates is None:
        candidates = np.arange(len(network.entities))
    return network.guidance.doubt(on(network, queries[:, :1]), on(network, queries[:, 1:]), on(network, candidates))


class AskingLoss:
    """The cross-entropy of the rows in which the mimic asks, under a softmax over the entities and the mimic.

    A group's rows share that softmax. So its loss is their weight times its log-sum-exp, less their answers' logits.
    """

    def __init__(self, network: Model, batch: Batch, shortlister: Shortlister, exact: bool) -> None:
        self._network = network
        self._exact = exact

        opens_group = (np.diff(batch.sets, prepend=-1) != 0) | (np.diff(batch.roles, prepend=-1) != 0)
        group_of_row = np.cumsum(opens_group) - 1
        first_rows = np.flatnonzero(opens_group)
        queries = np.stack([batch.entities, batch.roles], 1)[first_rows]  # (groups, 2)
        is_loop = batch.is_loop
        self._set_of_group = on(network, batch.sets[first_rows])
        self._group_relations = network.relations[on(network, batch.roles[first_rows])][:, None]  # (groups, 1, _)
        self._group_weights = on(network, np.add.reduceat(batch.weights, first_rows))  # (groups, mimics)
        self._loop_weights = on(network, np.add.reduceat(batch.weights * is_loop[:, None], first_rows))

        lanes = shortlister.lanes(queries, group_of_row[~is_loop], batch.answers[~is_loop])
        lane_count = len(lanes.groups)
        self._group_of_lane = on(network, lanes.groups)
        self._set_of_lane = self._set_of_group[self._group_of_lane]
        self._lane_relations = self._group_relations[self._group_of_lane]
        candidates = network.entities.index_select(0, on(network, lanes.entities.ravel()))
        self._candidates = candidates.view(lane_count, LANE, -1)

        # These two are (lanes, mimics or 1, LANE), as the scores are.
        answer_weights = np.zeros((lane_count * LANE, batch.weights.shape[1]), dtype=np.float32)
        answer_weights[lanes.answer_places] = batch.weights[~is_loop]
        self._answer_weights = on(network, answer_weights.reshape(lane_count, LANE, -1).swapaxes(1, 2))
        self._log_counts = on(network, lanes.log_counts.clip(min=_NEVER))[:, None]

        self._all_doubts: Tensor | float = 0.0
        if network.settings.reasoned_negatives:
            self._log_counts += doubts_of(network, queries[lanes.groups], lanes.entities)[:, None]
            if exact:
                self._all_doubts = doubts_of(network, queries)[:, None]

        # The lanes' sums are gathered in a table (groups, the most lanes of a group).
        order_in_group = np.arange(lane_count) - lanes.groups.searchsorted(lanes.groups)
        self._most_lanes = int(order_in_group.max()) + 1
        self._cell_of_lane = on(network, lanes.groups * self._most_lanes + order_in_group)

        self._diagonals = None
        if isinstance(network, Bilinear) and not exact:
            # Move the relation over to the frozen side, and a step needs no arithmetic but matrix products.
            self._candidates = network.query(self._candidates, network.transposed(self._lane_relations))
            self._diagonals = network.diagonal(self._group_relations[:, 0])  # (groups, width)
            # Where each group's own set is, in a table (sets, groups).
            self._own_cells = self._set_of_group * len(queries) + on(network, np.arange(len(queries)))

    def __call__(self, mimics: Tensor) -> Tensor:
        network = self._network
        scale = network.settings.post_scale
        # `logits` (lanes, mimics, LANE) are the candidates', and `own_logits` (groups, mimics) the mimic's own.
        if self._diagonals is not None:
            logits = mimics.index_select(0, self._set_of_lane) @ self._candidates.mT
            under_every_group = (mimics.square() @ self._diagonals.T).mT  # (sets, groups, mimics)
            own_logits = under_every_group.flatten(0, 1).index_select(0, self._own_cells)
        else:
            askers = mimics.index_select(0, self._set_of_group)
            queries = network.query(askers, self._group_relations)
            own_logits = network.match_each(queries, askers, self._group_relations)
            by_lane = queries.index_select(0, self._group_of_lane) if self._most_lanes > 1 else queries
            logits = network.match(by_lane, self._candidates, self._lane_relations)
        if scale != 1:
            logits, own_logits = logits * scale, own_logits * scale

        group_count, mimic_count = own_logits.shape
        if self._exact:
            all_logits = network.match(queries, network.entities, self._group_relations) * scale
            log_sums = (all_logits + self._all_doubts).logsumexp(-1)
        else:
            table = own_logits.new_full((group_count * self._most_lanes, mimic_count), _NEVER)
            log_sums = table.index_copy(0, self._cell_of_lane, (logits + self._log_counts).logsumexp(-1))
        log_totals = torch.cat([log_sums.view(group_count, -1, mimic_count), own_logits[:, None]], 1).logsumexp(1)
        by_group = self._group_weights * log_totals - self._loop_weights * own_logits
        return by_group.sum() - (self._answer_weights * logits).sum()


class AnsweringLoss:
    """The cross-entropy of the reciprocal rows, in which the mimic is the answer.

    Their queries are frozen, and so is the rest of their softmax: `log_totals_of` gives its log-sum-exp for
    (entity, role) pairs. A set's rows are cut into tiles of one size, so that all are scored by one product.
    """

    def __init__(self, network: Model, batch: Batch, log_totals_of: Callable[[Ids], Tensor]) -> None:
        self._network = network
        sizes = np.bincount(batch.sets)
        tile = min(math.ceil(sizes.mean()), _WIDEST_TILE)
        tile_counts = (sizes + tile - 1) // tile
        _, place_of_row = spans(starts_of(tile_counts) * tile, sizes)
        row_of_place = np.zeros(tile_counts.sum() * tile, dtype=np.int64)  # a spare place has row 0, and no weight
        row_of_place[place_of_row] = np.arange(len(place_of_row))
        weights = np.zeros((len(row_of_place), batch.weights.shape[1]), dtype=np.float32)
        weights[place_of_row] = batch.weights * ~batch.is_loop[:, None]  # a self-loop asks both ways

        def tiled(values: Tensor) -> Tensor:
            return values.unflatten(0, (-1, tile))

        askers = batch.answers[row_of_place]
        roles = reciprocal(batch.roles[row_of_place])
        self._set_of_tile = on(network, np.repeat(np.arange(len(sizes)), tile_counts))
        self._weights = tiled(on(network, weights))  # (tiles, tile, mimics)
        self._log_totals = tiled(log_totals_of(np.stack([askers, roles], 1))[:, None])
        self._relations = tiled(network.relations[on(network, roles)])
        self._queries = network.query(tiled(network.entities[on(network, askers)]), self._relations)

    def __call__(self, mimics: Tensor) -> Tensor:
        network = self._network
        scores = network.match(self._queries, mimics.index_select(0, self._set_of_tile), self._relations)
        log_odds_against = self._log_totals.sub(scores, alpha=network.settings.post_scale)
        return (self._weights * softplus(log_odds_against)).sum()
