"""The post-training loss of a batch, for any model. Its gradient comes from autograd."""

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import softplus

from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import on
from kelpie_sem.relevance.post_training.batches import NEVER, Answering, Asking
from kelpie_sem.relevance.post_training.totals import doubts_of


class AskingLoss:
    """The cross-entropy of a group's rows is their weight times its log-sum-exp, less their answers' logits."""

    def __init__(self, network: Model, asking: Asking, exact: bool) -> None:
        self._network = network
        self._asking = asking
        self._exact = exact
        groups = asking.group_of_lane
        self._set_of_group, self._group_of_lane = on(network, asking.set_of_group), on(network, groups)
        self._lane_relations = asking.relations[self._group_of_lane]
        self._candidates = network.entities.index_select(0, asking.candidates.ravel()).unflatten(0, (len(groups), -1))
        self._answer_weights = asking.answer_weights.mT.contiguous()
        self._all_doubts: Tensor | float = 0.0
        if exact and network.settings.reasoned_negatives:
            self._all_doubts = doubts_of(network, asking.queries)[:, None]

        # The lanes' sums are gathered in a table (groups, the most lanes of a group).
        order_in_group = np.arange(len(groups)) - groups.searchsorted(groups)
        self._most_lanes = int(order_in_group.max()) + 1
        self._cell_of_lane = on(network, groups * self._most_lanes + order_in_group)

    def __call__(self, mimics: Tensor) -> Tensor:
        network, asking = self._network, self._asking
        scale = network.settings.post_scale
        askers = mimics.index_select(0, self._set_of_group)
        queries = network.query(askers, asking.relations)
        own_logits = network.match_each(queries, askers, asking.relations)  # (groups, mimics)
        by_lane = queries.index_select(0, self._group_of_lane) if self._most_lanes > 1 else queries
        logits = network.match(by_lane, self._candidates, self._lane_relations)  # (lanes, mimics, places)
        if scale != 1:
            logits, own_logits = logits * scale, own_logits * scale

        group_count, mimic_count = own_logits.shape
        if self._exact:
            all_logits = network.match(queries, network.entities, asking.relations) * scale
            log_sums = (all_logits + self._all_doubts).logsumexp(-1)
        else:
            table = own_logits.new_full((group_count * self._most_lanes, mimic_count), NEVER)
            log_sums = table.index_copy(0, self._cell_of_lane, (logits + asking.log_counts[:, None]).logsumexp(-1))
        log_totals = torch.cat([log_sums.view(group_count, -1, mimic_count), own_logits[:, None]], 1).logsumexp(1)
        by_group = asking.weights * log_totals - asking.loop_weights * own_logits
        return by_group.sum() - (self._answer_weights * logits).sum()


class AnsweringLoss:
    def __init__(self, network: Model, answering: Answering) -> None:
        self._network = network
        self._answering = answering

    def __call__(self, mimics: Tensor) -> Tensor:
        network, answering = self._network, self._answering
        scores = network.match(answering.queries, mimics, answering.relations)
        log_odds_against = answering.log_totals.sub(scores, alpha=network.settings.post_scale)
        return (answering.weights * softplus(log_odds_against)).sum()
