"""ComplEx (Trouillon et al., 2016), trained as in Lacroix et al. (2018)."""

from typing import Any

import torch
from torch import Tensor

from kelpie_sem.models.base import Bilinear


def _as_complex(vectors: Tensor) -> Tensor:
    return torch.view_as_complex(vectors.unflatten(-1, (-1, 2)))


def conjugate(vectors: Tensor) -> Tensor:
    return torch.view_as_real(_as_complex(vectors).conj_physical()).flatten(-2)


class _CubedModuli(torch.autograd.Function):
    """Their sum over each vector. The gradient, 3 |z| z, is written out, which takes fewer operations than autograd."""

    @staticmethod
    def forward(ctx: Any, vectors: Tensor) -> Tensor:
        real, imaginary = vectors.square().unflatten(-1, (-1, 2)).unbind(-1)
        squares = real + imaginary
        moduli = squares.sqrt()
        ctx.save_for_backward(vectors, moduli)
        return squares.mul_(moduli).sum(-1)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> Tensor:
        vectors, moduli = ctx.saved_tensors
        return torch.view_as_real(_as_complex(vectors) * (moduli * (3 * gradient[..., None]))).flatten(-2)


class ComplEx(Bilinear):
    """The score is Re(sum(head * relation * conj(tail))). A vector interleaves real and imaginary parts."""

    def start(self, count: int, generator: torch.Generator | None = None) -> Tensor:
        return torch.randn(count, 2 * self.settings.dim, generator=generator) * 1e-3

    def query(self, head: Tensor, relation: Tensor) -> Tensor:
        return torch.view_as_real(_as_complex(head) * _as_complex(relation)).flatten(-2)

    def transposed(self, relation: Tensor) -> Tensor:
        return conjugate(relation)

    def penalty(self, vectors: Tensor) -> Tensor:
        return _CubedModuli.apply(vectors)
