"""The few entities that stand for all of them in a mimic's softmax.

A *group* is one entity asking one role: its facts share a softmax. A group's candidates are cut into *lanes*
of equal width, so that a hub and a leaf can share a batch without padding.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import torch

from kelpie_sem.kg.index import Ids, spans, starts_of
from kelpie_sem.models.base import Bilinear, Model
from kelpie_sem.models.scoring.ranking import on, score_queries
from kelpie_sem.relevance.memo import Memo

_RIVALS = 0.75  # of one lane: the fewest places that a group keeps for rivals
_MOST_REMEMBERED = 30_000  # groups


def lane_width(network: Model) -> int:
    """With these, the verdicts are those of the exact engine. A bilinear model's softmax needs fewer rivals."""
    return 32 if isinstance(network, Bilinear) else 48


class Lanes(NamedTuple):
    groups: Ids  # (lanes,)
    entities: Ids  # (lanes, places)
    log_counts: np.ndarray  # (lanes, places): how many entities each stands for; -inf for an empty place
    answer_places: Ids  # where each of the given answers is, as its place in the lanes laid end to end


class _Group(NamedTuple):
    entity: int
    role: int
    answers: bytes  # of their ids, so that a group can be a key
    rival_count: int


class _Rivals(NamedTuple):
    entities: Ids
    log_counts: np.ndarray


class Shortlister:
    """Chooses rivals by priority sampling (Duffield, Lund and Thorup, 2007) from the real entity's softmax.

    An entity's priority is its logit plus its luck, and the highest priorities are taken. So the likeliest answers
    are all taken, and count once. Less likely ones are taken by chance and weighted up, so that the softmax's sum
    has no bias. One draw of luck serves every group.
    """

    def __init__(self, network: Model, generator: torch.Generator) -> None:
        self._network = network
        self._luck = torch.empty(len(network.entities)).exponential_(generator=generator).numpy()
        self._memo = Memo[_Group, _Rivals](_MOST_REMEMBERED)

    def lanes(self, queries: Ids, groups: Ids, answers: Ids) -> Lanes:
        """Lay out the candidates of each (entity, role) query: its answers first, then rivals.

        `groups` says, for each of the `answers`, which query it is of.
        """
        lane = lane_width(self._network)
        answer_counts = np.bincount(groups, minlength=len(queries))
        lane_counts = (answer_counts + round(_RIVALS * lane) + lane - 1) // lane
        rival_counts = np.minimum(lane_counts * lane, len(self._network.entities)) - answer_counts
        first_places = starts_of(lane_counts) * lane
        _, answer_places = spans(first_places, answer_counts)
        _, rival_places = spans(first_places + answer_counts, rival_counts)

        own_answers = map(np.ndarray.tobytes, np.split(answers.astype(np.int64), answer_counts.cumsum()[:-1]))
        keys = list(map(_Group, *queries.T.tolist(), own_answers, rival_counts.tolist(), strict=True))
        rivals = self._memo.of(keys, self._draw)

        entities = np.zeros(lane_counts.sum() * lane, dtype=np.int64)
        log_counts = np.full(len(entities), -np.inf, dtype=np.float32)
        entities[answer_places], log_counts[answer_places] = answers, 0
        entities[rival_places] = np.concatenate([each.entities for each in rivals])
        log_counts[rival_places] = np.concatenate([each.log_counts for each in rivals])
        group_of_lane = np.repeat(np.arange(len(queries)), lane_counts)
        return Lanes(group_of_lane, entities.reshape(-1, lane), log_counts.reshape(-1, lane), answer_places)

    def _draw(self, groups: list[_Group]) -> Iterator[tuple[_Group, _Rivals]]:
        """Yield each group with its rivals, of which none is among its answers."""
        queries = np.array([(group.entity, group.role) for group in groups])
        counts = np.array([group.rival_count for group in groups])
        network = self._network
        luck = on(network, self._luck)
        for some, scores in score_queries(network, queries):  # scores: (some groups, entities)
            lines = np.arange(len(some))
            own = [np.frombuffer(groups[i].answers, np.int64) for i in some]
            priorities = torch.add(luck, scores, alpha=network.settings.post_scale, out=scores)
            priorities[on(network, lines), on(network, queries[some, 0])] = torch.inf  # the mimic's double
            priorities[on(network, lines.repeat(list(map(len, own)))), on(network, np.concatenate(own))] = -torch.inf

            top = priorities.topk(min(int(counts[some].max()) + 1, len(network.entities)))
            rivals, top_priorities = top.indices.cpu().numpy(), top.values.cpu().numpy()
            left_out = np.pad(top_priorities, [(0, 0), (0, 1)], constant_values=-np.inf)[lines, counts[some]]
            for line, position in enumerate(some.tolist()):
                taken = rivals[line, : counts[position]].copy()
                # A rival counts exp(the best priority that is left out - its logit) times, and at least once.
                log_counts = left_out[line] - top_priorities[line, : len(taken)] + self._luck[taken]
                yield groups[position], _Rivals(taken, log_counts.clip(min=0))
