"""TransR (Lin et al., 2015)."""

from dataclasses import replace

import torch
from torch import Tensor

from kelpie_sem.models.architectures.transe import TransE, distance
from kelpie_sem.models.settings import Settings

_PROJECTED_AT_ONCE = 2**23  # numbers


class TransR(TransE):
    """TransE in a space of each relation's own. A role's row is its step, then its matrix less the identity."""

    @classmethod
    def adapt(cls, settings: Settings) -> Settings:
        return replace(super().adapt(settings), dim=64, negatives=256)

    def start_relations(self, count: int) -> Tensor:
        return torch.cat([self.start(count), torch.zeros(count, self.settings.dim**2)], 1)

    def project(self, entity: Tensor, relation: Tensor) -> Tensor:
        return torch.einsum("...j,...ij->...i", entity, self._matrix(relation))

    def match(self, queries: Tensor, candidates: Tensor, relation: Tensor) -> Tensor:
        matrix = self._matrix(relation)
        dots = torch.einsum("...i,...ij->...j", queries, matrix) @ candidates.mT
        if relation.dim() == 2:  # projecting the candidates is the cost, so do it once for a run of equal roles
            is_new = torch.cat([relation.new_ones(1, dtype=torch.bool), (relation[1:] != relation[:-1]).any(1)])
            parts = matrix[is_new].split(max(1, _PROJECTED_AT_ONCE // candidates.numel()))
            lengths = torch.cat([(part @ candidates.T).square().sum(1) for part in parts])
            lengths = lengths.index_select(0, is_new.cumsum(0) - 1)
        else:
            lengths = torch.einsum("...nij,...mj->...nmi", matrix, candidates).square().sum(-1)
        return -distance(queries.square().sum(-1, keepdim=True) + lengths - 2 * dots)

    def _matrix(self, relation: Tensor) -> Tensor:
        dim = self.settings.dim
        # Adagrad moves every weight by about the rate, and a row of the matrix has `dim` of them.
        return relation[..., dim:].unflatten(-1, (dim, dim)) / dim + torch.eye(dim, device=relation.device)

    def relation_penalty(self, relations: Tensor) -> Tensor:
        return self.penalty(relations[..., : self.settings.dim])
