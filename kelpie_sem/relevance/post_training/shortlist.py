"""The few entities that stand for all of them in a mimic's softmax.

A *group* is one entity asking one role: its facts share a softmax. A group's candidates are cut into *lanes*
of equal width, so that a hub and a leaf can share a batch without padding.
"""

from typing import NamedTuple

import numpy as np
import torch

from kelpie_sem.kg.index import Ids, spans
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import on, score_queries

LANE = 48
LEAST_RIVALS = 36  # in a group's lanes, besides its answers


class Lanes(NamedTuple):
    groups: Ids  # (lanes,)
    entities: Ids  # (lanes, LANE)
    log_weights: np.ndarray  # (lanes, LANE): how many entities each stands for; -inf for an empty slot
    places: Ids  # where each of the given answers is, as lane * LANE + slot


class Shortlister:
    """Chooses rivals by priority sampling (Duffield, Lund and Thorup, 2007) from the real entity's softmax.

    Its likeliest answers are all taken and count once. Less likely ones are taken by chance and weighted up,
    so that the softmax's sum has no bias. One draw of chances serves every group.
    """

    def __init__(self, model: Model, generator: torch.Generator) -> None:
        self._model = model
        self._luck = torch.empty(len(model.entities)).exponential_(generator=generator).to(model.entities.device)

    def lanes(self, queries: Ids, groups: Ids, answers: Ids) -> Lanes:
        """Lay out the candidates of each (entity, role) query: its `answers` first, then rivals."""
        model, count = self._model, len(self._model.entities)
        sizes = np.bincount(groups, minlength=len(queries))
        lane_counts = -(-(sizes + LEAST_RIVALS) // LANE)
        starts = (np.cumsum(lane_counts) - lane_counts) * LANE
        rival_counts = np.minimum(lane_counts * LANE, count) - sizes
        entities, log_weights = (
            np.zeros(lane_counts.sum() * LANE, dtype=np.int64),
            np.full(lane_counts.sum() * LANE, -np.inf, dtype=np.float32),
        )
        _, places = spans(starts, sizes)
        entities[places], log_weights[places] = answers, 0

        for part, scores in score_queries(model, queries):
            line_of = np.full(len(queries), -1)
            line_of[part] = np.arange(len(part))
            here = line_of[groups] >= 0
            priorities = torch.add(self._luck, scores, alpha=model.settings.post_scale, out=scores)
            priorities[on(model, line_of[part]), on(model, queries[part, 0])] = torch.inf  # the mimic's double
            priorities[on(model, line_of[groups[here]]), on(model, answers[here])] = -torch.inf
            top = priorities.topk(min(rival_counts.max() + 1, count))
            best, chosen = (
                np.pad(top.values.cpu().numpy(), [(0, 0), (0, 1)], constant_values=-np.inf),
                top.indices.cpu().numpy(),
            )
            bar = best[line_of[part], rival_counts[part]]  # the best priority of those that are left out
            lines, ranks = spans(np.zeros_like(part), rival_counts[part])
            slots = (starts + sizes)[part][lines] + ranks
            entities[slots] = chosen[lines, ranks]
            log_weights[slots] = (bar[lines] - best[lines, ranks] + self._luck.cpu().numpy()[entities[slots]]).clip(
                min=0
            )
        lane_groups = np.repeat(np.arange(len(queries)), lane_counts)
        return Lanes(lane_groups, entities.reshape(-1, LANE), log_weights.reshape(-1, LANE), places)
