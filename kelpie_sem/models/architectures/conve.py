"""ConvE (Dettmers et al., 2018)."""

import math
from dataclasses import replace

import torch
from torch import Tensor, nn

from kelpie_sem.models.base import Model
from kelpie_sem.models.settings import Settings

FILTERS = 32


class ConvE(Model):
    """Head and relation are stacked as an image and convolved; the score is the result's dot product with the
    tail, before the paper's sigmoid, which saturates.
    """

    warm_start = "distmult"  # from random vectors, it learns symmetric relations poorly

    def __init__(self, entity_count: int, role_count: int, settings: Settings) -> None:
        super().__init__(entity_count, role_count, settings)
        dim, dropout = settings.dim, settings.dropout
        width = max(side for side in range(1, math.isqrt(dim) + 1) if dim % side == 0)
        self._image = (-1, 1, 2 * dim // width, width)
        padding = int(width < 3)
        features = FILTERS * (2 * dim // width - 2 + 2 * padding) * (width - 2 + 2 * padding)
        self.layers = nn.Sequential(
            nn.BatchNorm2d(1),
            nn.Dropout(dropout),
            nn.Conv2d(1, FILTERS, 3, padding=padding),
            nn.BatchNorm2d(FILTERS),
            nn.ReLU(inplace=True),
            nn.Flatten(),
            nn.Linear(features, dim),
            nn.Dropout(dropout),
            nn.BatchNorm1d(dim),
            nn.ReLU(),
        )

    @classmethod
    def adapt(cls, settings: Settings) -> Settings:
        return replace(
            settings, dim=100, batch=min(settings.batch, 256), dropout=0.2, penalty=0.03, rate=0.1, shared_rate=0.03
        )

    def query(self, head: Tensor, relation: Tensor) -> Tensor:
        head, relation = torch.broadcast_tensors(head, relation)
        return self.layers(torch.cat([head, relation], -1).view(self._image)).view(head.shape)
