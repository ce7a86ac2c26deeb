"""The few entities that stand for all of them in a mimic's softmax.

A *group* is one entity asking one role: its facts share a softmax. A group's candidates are cut into *lanes*
of equal width, so that a hub and a leaf can share a batch without padding.
"""

from typing import NamedTuple

import numpy as np
import torch

from kelpie_sem.kg.index import Ids, spans, starts_of
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import on, score_queries

LANE = 48
LEAST_RIVALS = 36  # in a group's lanes, besides its answers


class Lanes(NamedTuple):
    groups: Ids  # (lanes,)
    entities: Ids  # (lanes, LANE)
    log_counts: np.ndarray  # (lanes, LANE): how many entities each stands for; -inf for an empty place
    answer_places: Ids  # where each of the given answers is, as lane * LANE + its place in the lane


class Shortlister:
    """Chooses rivals by priority sampling (Duffield, Lund and Thorup, 2007) from the real entity's softmax.

    An entity's priority is its logit plus its luck, and the highest priorities are taken. So the likeliest answers
    are all taken, and count once. Less likely ones are taken by chance and weighted up, so that the softmax's sum
    has no bias. One draw of luck serves every group.
    """

    def __init__(self, network: Model, generator: torch.Generator) -> None:
        self._network = network
        self._luck = torch.empty(len(network.entities)).exponential_(generator=generator).numpy()

    def lanes(self, queries: Ids, groups: Ids, answers: Ids) -> Lanes:
        """Lay out the candidates of each (entity, role) query: its answers first, then rivals.

        `groups` says, for each of the `answers`, which query it is of.
        """
        network = self._network
        answer_counts = np.bincount(groups, minlength=len(queries))
        lane_counts = (answer_counts + LEAST_RIVALS + LANE - 1) // LANE
        rival_counts = np.minimum(lane_counts * LANE, len(network.entities)) - answer_counts
        first_places = starts_of(lane_counts) * LANE
        first_rival_places = first_places + answer_counts

        entities = np.zeros(lane_counts.sum() * LANE, dtype=np.int64)
        log_counts = np.full(len(entities), -np.inf, dtype=np.float32)
        _, answer_places = spans(first_places, answer_counts)
        entities[answer_places] = answers
        log_counts[answer_places] = 0

        luck = on(network, self._luck)
        for some, scores in score_queries(network, queries):  # scores: (some groups, entities)
            lines = np.arange(len(some))
            line_of_group = np.full(len(queries), -1)
            line_of_group[some] = lines
            is_here = line_of_group[groups] >= 0
            priorities = torch.add(luck, scores, alpha=network.settings.post_scale, out=scores)
            priorities[on(network, lines), on(network, queries[some, 0])] = torch.inf  # the mimic's double
            priorities[on(network, line_of_group[groups[is_here]]), on(network, answers[is_here])] = -torch.inf

            top = priorities.topk(min(rival_counts.max() + 1, len(network.entities)))
            top_priorities = np.pad(top.values.cpu().numpy(), [(0, 0), (0, 1)], constant_values=-np.inf)
            bars = top_priorities[lines, rival_counts[some]]  # the best priority of those that are left out
            owners, ranks = spans(np.zeros_like(some), rival_counts[some])
            rivals = top.indices.cpu().numpy()[owners, ranks]
            places = first_rival_places[some][owners] + ranks
            entities[places] = rivals
            # A rival counts exp(bar - logit) times, and at least once.
            log_counts[places] = (bars[owners] - top_priorities[owners, ranks] + self._luck[rivals]).clip(min=0)

        group_of_lane = np.repeat(np.arange(len(queries)), lane_counts)
        return Lanes(group_of_lane, entities.reshape(-1, LANE), log_counts.reshape(-1, LANE), answer_places)
