"""The post-training loss of many mimics of many entities, laid out so that a step is a few matrix products.

A *group* is one entity asking one role: its facts share a softmax. A group's candidates are its answers and
the real entity's best other answers, cut into *lanes* of equal width, so that a hub and a leaf can share a
batch without padding. A weighted sample stands for all the remaining entities.
"""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from ..kg.index import Ids, spans
from ..models.base import Model
from ..models.ranking import on, score_queries
from .lessons import Lesson

LANE = 64
LEAST_RIVALS = 32  # in a group's lanes, besides its answers

_NEVER = -1e30  # a score that adds nothing to a softmax, and unlike -inf leaves gradients finite


class Batch:
    """All that stays fixed while the mimics of these lessons are trained."""

    def __init__(self, model: Model, lessons: Sequence[Lesson], log_totals: Callable[[Ids], Tensor]) -> None:
        """`log_totals` gives the log-sum-exp over all entities of frozen (entity, role) queries."""
        self._model = model
        self.mimic_count = max(lesson.weights.shape[1] for lesson in lessons)
        owners = np.repeat(np.arange(len(lessons)), [len(lesson.roles) for lesson in lessons])
        entities = np.array([lesson.entity for lesson in lessons])
        roles = np.concatenate([lesson.roles for lesson in lessons])
        answers = np.concatenate([lesson.answers for lesson in lessons])
        weights = np.concatenate(
            [
                np.pad(lesson.weights, [(0, 0), (0, self.mimic_count - lesson.weights.shape[1])])
                for lesson in lessons
            ]
        )
        is_first = (np.diff(owners, prepend=-1) != 0) | (np.diff(roles, prepend=-1) != 0)
        groups, starts = np.cumsum(is_first) - 1, np.flatnonzero(is_first)
        is_loop = answers == entities[owners]
        self._asked = on(model, np.add.reduceat(weights, starts))  # (groups, mimics)
        self._loops = on(model, np.add.reduceat(weights * is_loop[:, None], starts))
        self._owner = on(model, owners[starts])
        self._relation = model.relations[on(model, roles[starts])][:, None]
        self._uses = self._asked.new_zeros(len(lessons), self.mimic_count).index_add_(
            0, self._owner, 2 * self._asked
        )

        queries = np.stack([entities[owners], roles], 1)[starts]
        groups, roles, answers, weights = (array[~is_loop] for array in (groups, roles, answers, weights))
        lanes, slots = self._lay_out_lanes(queries, groups, answers)
        self._targets = self._asked.new_zeros(len(self._group), self.mimic_count, LANE)
        self._targets[lanes, :, slots] = on(model, weights)

        # Where the mimic is the answer, the query is frozen, and so is the rest of its softmax.
        width = int(slots.max()) + 1 if len(slots) else 1
        self._reciprocal = model.relations[on(model, queries[:, 1] ^ 1)][self._group, None]
        with torch.no_grad():
            self._frozen = model.query(self._candidates[:, :width], self._reciprocal)
        self._log_totals = self._asked.new_zeros(len(self._group), width, 1)
        self._log_totals[lanes, slots, 0] = log_totals(np.stack([answers, roles ^ 1], 1))
        self._answered = self._targets[:, :, :width].mT.contiguous()

    def _lay_out_lanes(self, queries: Ids, groups: Ids, answers: Ids) -> tuple[Tensor, Tensor]:
        """Choose each group's candidates, its answers first. Return the lane and the slot of each answer."""
        model, count = self._model, len(self._model.entities)
        sizes = np.bincount(groups, minlength=len(queries))
        lane_counts = -(-(sizes + LEAST_RIVALS) // LANE)
        first_lanes = np.cumsum(lane_counts) - lane_counts
        rival_counts = np.minimum(lane_counts * LANE, count) - sizes
        best = np.zeros((len(queries), rival_counts.max()), dtype=np.int64)
        for part, scores in score_queries(model, queries):
            position = np.full(len(queries), -1)
            position[part] = np.arange(len(part))
            here = position[groups] >= 0
            scores[on(model, position[part]), on(model, queries[part, 0])] = torch.inf  # the mimic's double
            scores[on(model, position[groups[here]]), on(model, answers[here])] = -torch.inf
            best[part] = scores.topk(best.shape[1]).indices.cpu().numpy()

        ids = np.full(lane_counts.sum() * LANE, -1)
        _, places = spans(first_lanes * LANE, sizes)
        ids[places] = answers
        owners, after = spans(first_lanes * LANE + sizes, rival_counts)
        ids[after] = best[owners, after - (first_lanes * LANE + sizes)[owners]]

        group_of_lane, lane_in_group = spans(np.zeros_like(lane_counts), lane_counts)
        self._group, self._lanes_a_group = on(model, group_of_lane), int(lane_counts.max())
        self._cell = on(model, group_of_lane * self._lanes_a_group + lane_in_group)
        self._lane_owner, self._lane_relation = self._owner[self._group], self._relation[self._group]
        self._candidates = model.entities.index_select(0, on(model, ids.clip(0))).view(
            len(group_of_lane), LANE, -1
        )
        self._padding = torch.where(on(model, ids >= 0), 0.0, _NEVER).view(-1, 1, LANE)
        listed = np.zeros((len(queries), count), dtype=bool)
        listed[group_of_lane.repeat(LANE)[ids >= 0], ids[ids >= 0]] = True
        self._listed, self._unlisted = on(model, listed), on(model, count - sizes - rival_counts)
        return on(model, places // LANE), on(model, places % LANE)

    def offsets(self, sample: Tensor) -> Tensor:
        """Return the log-weights that let the sample stand for each group's unlisted entities."""
        listed = self._listed[:, sample]
        weight = self._unlisted.clamp(min=1) / (~listed).sum(1).clamp(min=1)
        return torch.where(listed, _NEVER, weight.log()[:, None])[:, None]

    def loss(self, mimics: Tensor, sample: Tensor, offsets: Tensor) -> Tensor:
        """Return the summed loss of the mimics (lessons, mimics, width), given a sample's vectors and offsets."""
        model = self._model
        askers = mimics.index_select(0, self._owner)
        queries = model.query(askers, self._relation)
        own = model.match_each(queries, askers, self._relation)
        far = model.match(queries, sample, self._relation) + offsets
        if self._lanes_a_group > 1:
            queries, askers = queries.index_select(0, self._group), mimics.index_select(0, self._lane_owner)
        near = model.match(queries, self._candidates, self._lane_relation)

        by_lane = own.new_full((len(own) * self._lanes_a_group, self.mimic_count), _NEVER)
        by_lane = by_lane.index_copy(0, self._cell, (near + self._padding).logsumexp(-1))
        parts = [by_lane.view(len(own), -1, self.mimic_count), far.logsumexp(-1)[:, None], own[:, None]]
        asking = (self._asked * torch.cat(parts, 1).logsumexp(1) - self._loops * own).sum() - (
            self._targets * near
        ).sum()

        as_answer = model.match(self._frozen, askers, self._reciprocal)
        answering = (self._answered * softplus(self._log_totals - as_answer)).sum()
        if not model.settings.penalty:
            return asking + answering
        return asking + answering + model.settings.penalty * (self._uses * model.penalty(mimics)).sum()
