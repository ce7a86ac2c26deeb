"""TransE (Bordes et al., 2013)."""

from dataclasses import replace

import torch
from torch import Tensor

from kelpie_sem.models.base import Model
from kelpie_sem.models.settings import Settings


def distance(squared: Tensor) -> Tensor:
    """Return the root, which rounding could make of a negative number and which has no gradient at zero."""
    return squared.clamp(min=1e-6).sqrt()


class TransE(Model):
    """A relation is a step from head to tail. The score is minus the Euclidean length of what is missed."""

    dot_product = False

    @classmethod
    def adapt(cls, settings: Settings) -> Settings:
        return replace(settings, dim=min(settings.dim, 200), rate=0.2, penalty=0, post_rate=0.3)

    def project(self, entity: Tensor, relation: Tensor) -> Tensor:
        """Return the entity as the relation sees it."""
        return entity

    def query(self, head: Tensor, relation: Tensor) -> Tensor:
        return self.project(head, relation) + relation[..., : self.settings.dim]

    def match(self, queries: Tensor, candidates: Tensor, relation: Tensor) -> Tensor:
        lengths = queries.square().sum(-1, keepdim=True) + candidates.square().sum(-1).unsqueeze(-2)
        return -distance(torch.add(lengths, queries @ candidates.mT, alpha=-2))

    def match_each(self, queries: Tensor, candidates: Tensor, relation: Tensor) -> Tensor:
        return -distance((queries - self.project(candidates, relation)).square().sum(-1))

    def penalty(self, vectors: Tensor) -> Tensor:
        return vectors.square().sum(-1)
