"""The gradient of losses.py for a bilinear model, in closed form. It takes a third of the operations of autograd."""

import numpy as np
import torch
from torch import Tensor

from kelpie_sem.models.base import Bilinear
from kelpie_sem.models.scoring.ranking import on
from kelpie_sem.relevance.post_training.batches import NEVER, Answering, Asking, Padding

_FAINTEST = -30.0  # a logit, below the best. Further down, products of shares become denormal numbers, which are slow


class BilinearGradient:
    """The relation moves over to the frozen side, so a logit is the mimic's dot product with a fixed vector.

    A cross-entropy's gradient is then the mean of those vectors under the softmax, less the answers'.
    """

    def __init__(self, network: Bilinear, asking: Asking, answering: Answering) -> None:
        scale = network.settings.post_scale
        sets, groups = asking.set_of_group, asking.group_of_lane
        by_group, by_lane = Padding(network, sets), Padding(network, sets[groups])

        relations = scale * asking.relations
        transposed = by_lane.repeating(network.transposed(relations)[on(network, groups)])
        candidates = torch.embedding(network.entities, by_lane.repeating(asking.candidates))
        self._vectors = network.query(candidates, transposed).flatten(1, 2)  # (sets, lanes * places, width)
        self._log_counts = by_lane.filling(asking.log_counts, NEVER).flatten(1)[:, None]
        self._pulls = by_lane.filling(asking.answer_weights).flatten(1, 2).mT @ self._vectors  # (sets, mimics, width)
        self._diagonals = by_group.repeating(network.diagonal(relations[:, 0]))  # (sets, groups, width)
        self._weights, self._loop_weights = (
            by_group.filling(each).mT for each in (asking.weights, asking.loop_weights)
        )
        order_in_set = np.arange(len(sets)) - sets.searchsorted(sets)
        self._group_of_lane = by_lane.filling(on(network, order_in_set[groups]))[:, None].expand(
            -1, self._pulls.shape[1], -1
        )

        self._queries = scale * answering.queries  # (sets, rows, width)
        self._log_totals, self._row_weights = answering.log_totals.mT, answering.weights.mT.contiguous()

    def added_to(self, gradient: Tensor, mimics: Tensor) -> Tensor:
        logits = torch.baddbmm(self._log_counts, mimics, self._vectors.mT).unflatten(
            -1, (self._group_of_lane.shape[2], -1)
        )
        peaks = logits.amax(-1)  # (sets, mimics, lanes)
        shares = logits.sub_(peaks[..., None]).clamp_(min=_FAINTEST).exp_()
        own_logits = mimics.square() @ self._diagonals.mT  # (sets, mimics, groups)

        groups = self._group_of_lane
        group_peaks = own_logits.scatter_reduce(2, groups, peaks, "amax")
        of_lanes = peaks.sub_(group_peaks.gather(2, groups)).clamp_(min=_FAINTEST).exp_()
        own_shares = own_logits.sub_(group_peaks).clamp_(min=_FAINTEST).exp_()
        weights = self._weights / own_shares.scatter_add(2, groups, of_lanes * shares.sum(-1))

        shares.mul_(of_lanes.mul_(weights.gather(2, groups))[..., None])
        gradient = torch.baddbmm(gradient - self._pulls, shares.flatten(2), self._vectors)
        gradient.addcmul_(own_shares.mul_(weights).sub_(self._loop_weights) @ self._diagonals, mimics, value=2)

        log_odds_against = torch.baddbmm(self._log_totals, mimics, self._queries.mT, alpha=-1)
        return gradient.baddbmm_(log_odds_against.sigmoid_().mul_(self._row_weights), self._queries, alpha=-1)
