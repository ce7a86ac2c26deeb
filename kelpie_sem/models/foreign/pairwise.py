"""Scoring for a model that makes a vector for each pair of a query and a candidate."""

import torch
from torch import Tensor

from kelpie_sem.models.base import Model

_NUMBERS_AT_ONCE = 2**21
_FEWEST_AT_ONCE = 8  # candidates


def match_in_parts(model: Model, queries: Tensor, candidates: Tensor, relation: Tensor) -> Tensor:
    """As `Model.match`, for a few candidates at a time, so that the pairs' vectors fit in memory."""
    parts = candidates.split(max(_FEWEST_AT_ONCE, _NUMBERS_AT_ONCE // queries.numel()), -2)
    return torch.cat([match_all_pairs(model, queries, part, relation) for part in parts], -1)


def match_all_pairs(model: Model, queries: Tensor, candidates: Tensor, relation: Tensor) -> Tensor:
    """As `Model.match`, by the model's `match_each`."""
    return model.match_each(queries.unsqueeze(-2), candidates.unsqueeze(-3), relation.unsqueeze(-2))
