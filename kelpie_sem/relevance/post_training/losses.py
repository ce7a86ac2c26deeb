"""The post-training loss of many mimics of many entities, laid out so that a step is a few matrix products."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from kelpie_sem.kg.index import Ids, spans
from kelpie_sem.models.base import Bilinear, Model
from kelpie_sem.models.scoring.ranking import on
from kelpie_sem.relevance.post_training.shortlist import Shortlister
from kelpie_sem.relevance.post_training.training_sets import Lesson

_WIDEST_TILE = 64
_NEVER = -1e30  # a score that adds nothing to a softmax, and unlike -inf leaves gradients finite


class Rows(NamedTuple):
    """The rows of several lessons, sorted by lesson and role. Absent mimics are padded in with no facts."""

    lessons: Ids
    entities: Ids
    roles: Ids
    answers: Ids
    weights: np.ndarray  # (rows, mimics)

    @classmethod
    def of(cls, lessons: Sequence[Lesson]) -> "Rows":
        owners = np.repeat(np.arange(len(lessons)), [len(lesson.roles) for lesson in lessons])
        weights = np.zeros((len(owners), max(lesson.weights.shape[1] for lesson in lessons)), dtype=np.float32)
        for start, lesson in zip(owners.searchsorted(np.arange(len(lessons))), lessons, strict=True):
            weights[start : start + len(lesson.roles), : lesson.weights.shape[1]] = lesson.weights
        entities = np.array([lesson.entity for lesson in lessons])[owners]
        roles, answers = (np.concatenate([lesson[field] for lesson in lessons]) for field in (1, 2))
        return cls(owners, entities, roles, answers, weights)


class Asking:
    """The loss of the rows in which the mimic asks: a softmax over the entities and the mimic itself."""

    def __init__(self, model: Model, rows: Rows, shortlister: Shortlister, exact: bool) -> None:
        self._model, self._exact = model, exact
        is_first = (np.diff(rows.lessons, prepend=-1) != 0) | (np.diff(rows.roles, prepend=-1) != 0)
        groups, starts = np.cumsum(is_first) - 1, np.flatnonzero(is_first)
        is_loop = rows.answers == rows.entities
        self._asked = on(model, np.add.reduceat(rows.weights, starts))  # (groups, mimics)
        self._loops = on(model, np.add.reduceat(rows.weights * is_loop[:, None], starts))
        self._lesson = on(model, rows.lessons[starts])
        self._relation = model.relations[on(model, rows.roles[starts])][:, None]

        queries = np.stack([rows.entities, rows.roles], 1)[starts]
        lanes = shortlister.lanes(queries, groups[~is_loop], rows.answers[~is_loop])
        count, width = lanes.entities.shape
        targets = np.zeros((count * width, rows.weights.shape[1]), dtype=np.float32)
        targets[lanes.places] = rows.weights[~is_loop]
        self._targets = on(model, targets.reshape(count, width, -1).swapaxes(1, 2))
        self._log_weights = on(model, lanes.log_weights.clip(min=_NEVER))[:, None]
        self._doubts: Tensor | float = 0.0  # of all entities, in the exact mode
        if model.settings.reasoned_negatives:
            askers, roles = on(model, queries).T[..., None]
            lane_groups = on(model, lanes.groups)
            self._log_weights += model.guidance.doubt(
                askers[lane_groups], roles[lane_groups], on(model, lanes.entities)
            )[:, None]
            if exact:
                self._doubts = model.guidance.doubt(askers, roles, on(model, np.arange(len(model.entities))))[:, None]
        self._group = on(model, lanes.groups)
        self._lane_lesson, self._lane_relation = self._lesson[self._group], self._relation[self._group]
        self._candidates = model.entities.index_select(0, on(model, lanes.entities.ravel())).view(count, width, -1)
        order_in_group = np.arange(count) - lanes.groups.searchsorted(lanes.groups)
        self._depth = int(order_in_group.max()) + 1
        self._cell = on(model, lanes.groups * self._depth + order_in_group)

        self._diagonal = None
        if isinstance(model, Bilinear) and not exact:
            # Move the relation over to the frozen side, and a step needs no arithmetic but matrix products.
            self._candidates = model.query(self._candidates, model.transposed(self._lane_relation))
            self._diagonal = model.diagonal(self._relation[:, 0])
            self._own_cell = self._lesson * len(starts) + on(model, np.arange(len(starts)))

    def loss(self, mimics: Tensor) -> Tensor:
        model, mimic_count = self._model, mimics.shape[1]
        if self._diagonal is not None:
            scores = mimics.index_select(0, self._lane_lesson) @ self._candidates.mT
            own = (mimics.square() @ self._diagonal.T).mT.flatten(0, 1).index_select(0, self._own_cell)
        else:
            askers = mimics.index_select(0, self._lesson)
            queries = model.query(askers, self._relation)
            own = model.match_each(queries, askers, self._relation)
            by_lane = queries.index_select(0, self._group) if self._depth > 1 else queries
            scores = model.match(by_lane, self._candidates, self._lane_relation)
        scale = model.settings.post_scale
        scores, own = (scores, own) if scale == 1 else (scores * scale, own * scale)
        if self._exact:
            parts = (model.match(queries, model.entities, self._relation) * scale + self._doubts).logsumexp(-1)
        else:
            parts = own.new_full((len(own) * self._depth, mimic_count), _NEVER)
            parts = parts.index_copy(0, self._cell, (scores + self._log_weights).logsumexp(-1))
        totals = torch.cat([parts.view(len(own), -1, mimic_count), own[:, None]], 1).logsumexp(1)
        return (self._asked * totals - self._loops * own).sum() - (self._targets * scores).sum()


class Answering:
    """The loss of the reciprocal rows, in which the mimic is the answer. Their queries are frozen, and so is
    the rest of their softmax: `log_totals` gives its log-sum-exp for (entity, role) pairs.
    """

    def __init__(self, model: Model, rows: Rows, log_totals: Callable[[Ids], Tensor]) -> None:
        self._model = model
        sizes = np.bincount(rows.lessons)
        width = min(int(np.ceil(sizes.mean())), _WIDEST_TILE)
        tile_counts = -(-sizes // width)
        _, places = spans((np.cumsum(tile_counts) - tile_counts) * width, sizes)
        row_of = np.zeros(tile_counts.sum() * width, dtype=np.int64)
        row_of[places] = np.arange(len(places))
        weights = np.zeros((len(row_of), rows.weights.shape[1]), dtype=np.float32)
        weights[places] = rows.weights * (rows.answers != rows.entities)[:, None]  # a self-loop asks both ways

        queries = np.stack([rows.answers, rows.roles ^ 1], 1)[row_of]
        self._lesson = on(model, np.repeat(np.arange(len(sizes)), tile_counts))
        self._weights = on(model, weights).unflatten(0, (-1, width))
        self._log_totals = log_totals(queries).view(-1, width, 1)
        self._relation = model.relations[on(model, queries[:, 1])].unflatten(0, (-1, width))
        self._queries = model.query(model.entities[on(model, queries[:, 0])].unflatten(0, (-1, width)), self._relation)

    def loss(self, mimics: Tensor) -> Tensor:
        scores = self._model.match(self._queries, mimics.index_select(0, self._lesson), self._relation)
        return (self._weights * softplus(self._log_totals.sub(scores, alpha=self._model.settings.post_scale))).sum()
