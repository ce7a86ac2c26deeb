"""DistMult (Yang et al., 2015)."""

from torch import Tensor

from kelpie_sem.models.base import Bilinear


class DistMult(Bilinear):
    """The score is sum(head * relation * tail). Only the reciprocal roles let it tell directions apart."""

    def query(self, head: Tensor, relation: Tensor) -> Tensor:
        return head * relation
