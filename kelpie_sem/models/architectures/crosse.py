"""CrossE (Zhang et al., 2019)."""

from dataclasses import replace

import torch
from torch import Tensor, nn

from kelpie_sem.models.base import Model
from kelpie_sem.models.settings import Settings


class CrossE(Model):
    """The score is tanh(c * head + c * head * p + bias) . tail, before the paper's sigmoid, which saturates.

    A role's row is its vector p, then its interaction vector c.
    """

    def __init__(self, entity_count: int, role_count: int, settings: Settings) -> None:
        super().__init__(entity_count, role_count, settings)
        self.bias = nn.Parameter(torch.zeros(settings.dim))

    @classmethod
    def adapt(cls, settings: Settings) -> Settings:
        return replace(settings, dropout=0.2)

    def start_relations(self, count: int) -> Tensor:
        return torch.cat([self.start(count), self.start(count)], 1)

    def query(self, head: Tensor, relation: Tensor) -> Tensor:
        step, interaction = relation.chunk(2, -1)
        crossed = torch.tanh(head * (interaction * (1 + step)) + self.bias)
        return nn.functional.dropout(crossed, self.settings.dropout, self.training)
