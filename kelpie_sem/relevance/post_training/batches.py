"""The training sets of many entities, laid out so that a step of all their mimics is a few matrix products.

A fact gives a mimic two rows: one in which it asks, and the reciprocal, in which it is the answer. The mimics are one
tensor (sets, mimics, width). shortlist.py says what groups and lanes are.
"""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from torch import Tensor

from kelpie_sem.kg.index import Ids, spans, starts_of
from kelpie_sem.kg.roles import reciprocal
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import on
from kelpie_sem.relevance.post_training.shortlist import Shortlister, lane_width
from kelpie_sem.relevance.post_training.totals import Totals, doubts_of
from kelpie_sem.relevance.post_training.training_sets import TrainingSet

NEVER = -1e30  # a score that adds nothing to a softmax, and unlike -inf leaves gradients finite

# A batch should fit the processor's cache, yet be large enough to hide the cost of calling torch.
_CANDIDATE_BYTES = 2**23
_MOST_SCORES = 2**19
_WORTH_A_BATCH = 2**18  # lanes times mimics times width: so much padding costs what one more batch does
_READING = 6  # mimics whose arithmetic takes as long as reading the candidates does


class Batch(NamedTuple):
    """The rows of several training sets, sorted by set and role. Absent mimics are padded in with no facts."""

    sets: Ids  # (rows,), as are the next three
    entities: Ids
    roles: Ids
    answers: Ids
    weights: np.ndarray  # (rows, mimics)
    set_starts: Ids  # (sets,): the first row of each

    @classmethod
    def of(cls, sets: Sequence[TrainingSet]) -> Batch:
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


def batches_of(network: Model, sets: Sequence[TrainingSet], exact: bool) -> Iterator[list[int]]:
    """Put sets of about one shape together, since a batch pads all to the most lanes and the most mimics."""
    entities = network.entities
    width, lane = entities.shape[1], lane_width(network)
    most_lanes = _CANDIDATE_BYTES // (lane * width * entities.element_size())
    scores_a_lane = len(entities) // 16 if exact else lane
    shapes = [(each.mimic_count + _READING, len(set(each.roles.tolist())) + len(each.roles) // lane) for each in sets]
    chosen: list[int] = []
    mimics = lanes = needed = 0
    for i in sorted(range(len(sets)), key=lambda i: (round(4 * math.log2(shapes[i][0])), shapes[i][1])):
        own_mimics, own_lanes = shapes[i]
        mimics, lanes, needed = max(mimics, own_mimics), max(lanes, own_lanes), needed + own_mimics * own_lanes
        all_lanes = lanes * (len(chosen) + 1)
        is_too_large = all_lanes > most_lanes or all_lanes * (mimics - _READING) * scores_a_lane > _MOST_SCORES
        if chosen and (is_too_large or (all_lanes * mimics - needed) * width > _WORTH_A_BATCH):
            yield chosen
            chosen, mimics, lanes, needed = [], own_mimics, own_lanes, own_mimics * own_lanes
        chosen.append(i)
    if chosen:
        yield chosen


class Padding:
    """Lays items out in a table (sets, the most items of a set)."""

    def __init__(self, network: Model, sets: Ids) -> None:
        sizes = np.bincount(sets)
        self._shape = len(sizes), int(sizes.max())
        _, places = spans(np.arange(len(sizes)) * sizes.max(), sizes)
        items = np.zeros(math.prod(self._shape), dtype=np.int64)
        items[places] = np.arange(len(places))
        self._places, self._items = on(network, places), on(network, items)

    def repeating(self, values: Tensor) -> Tensor:
        """Map (items, ...) to (sets, most, ...), with the first item in the spare places."""
        return values.index_select(0, self._items).unflatten(0, self._shape)

    def filling(self, values: Tensor, spare: float = 0) -> Tensor:
        table = values.new_full((len(self._items), *values.shape[1:]), spare)
        return table.index_copy_(0, self._places, values).unflatten(0, self._shape)


class Asking:
    """The rows in which the mimics ask. Those of a group share a softmax over its lanes and the mimic itself."""

    def __init__(self, network: Model, batch: Batch, shortlister: Shortlister) -> None:
        opens_group = (np.diff(batch.sets, prepend=-1) != 0) | (np.diff(batch.roles, prepend=-1) != 0)
        group_of_row = np.cumsum(opens_group) - 1
        first_rows = np.flatnonzero(opens_group)
        is_loop = batch.is_loop
        self.queries = np.stack([batch.entities, batch.roles], 1)[first_rows]  # (groups, 2)
        self.set_of_group = batch.sets[first_rows]
        self.relations = network.relations[on(network, batch.roles[first_rows])][:, None]  # (groups, 1, _)
        self.weights = on(network, np.add.reduceat(batch.weights, first_rows))  # (groups, mimics)
        of_loops = batch.weights * is_loop[:, None]
        self.loop_weights = on(network, np.add.reduceat(of_loops, first_rows))

        lanes = shortlister.lanes(self.queries, group_of_row[~is_loop], batch.answers[~is_loop])
        self.group_of_lane = lanes.groups
        self.candidates = on(network, lanes.entities)  # (lanes, places), as is the next
        self.log_counts = on(network, lanes.log_counts.clip(min=NEVER))
        if network.settings.reasoned_negatives:
            self.log_counts += doubts_of(network, self.queries[lanes.groups], lanes.entities)
        answer_weights = np.zeros((lanes.entities.size, batch.weights.shape[1]), dtype=np.float32)
        answer_weights[lanes.answer_places] = batch.weights[~is_loop]
        self.answer_weights = on(network, answer_weights).unflatten(0, lanes.entities.shape)  # (lanes, places, mimics)


class Answering:
    """The reciprocal rows, in which the mimics are the answer, as tables (sets, rows, ...).

    Their queries are frozen, and so is the rest of their softmax, whose log-sum-exp is `log_totals`.
    """

    def __init__(self, network: Model, batch: Batch, totals: Totals) -> None:
        padding = Padding(network, batch.sets)
        queries = np.stack([batch.answers, reciprocal(batch.roles)], 1)
        askers, roles = padding.repeating(on(network, queries)).unbind(-1)
        self.weights = padding.filling(on(network, batch.weights * ~batch.is_loop[:, None]))  # a self-loop only asks
        self.log_totals = padding.repeating(
            totals.of(queries, batch.entities, np.bincount(batch.sets)[batch.sets])[:, None]
        )
        self.relations = network.relations[roles]
        self.queries = network.query(network.entities[askers], self.relations)
