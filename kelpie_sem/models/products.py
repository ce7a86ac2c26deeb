"""The dot products of a few queries with many entities, which is most of the arithmetic of ranking."""

from torch import Tensor
from torch.nn.functional import conv2d, pad

_MANY = 2**20  # numbers in the candidates
_WIDE = 128  # with narrower vectors, transposing the result costs more than is gained
_STEP = 8  # each new number of queries compiles a kernel, so they are padded to a multiple of this


def dot_products(queries: Tensor, candidates: Tensor) -> Tensor:
    """Map (..., n, width) and (..., m, width) to (..., n, m).

    On a CPU, torch hands a convolution to oneDNN, which is up to three times as fast for this shape as its BLAS.
    """
    is_plain = queries.ndim == candidates.ndim == 2 and not queries.requires_grad and not candidates.requires_grad
    is_large = candidates.numel() >= _MANY and candidates.shape[-1] >= _WIDE and len(queries) > 0
    if not is_plain or not is_large or not candidates.is_cpu:
        return queries @ candidates.mT
    kernels = pad(queries, (0, 0, 0, -len(queries) % _STEP))[:, :, None, None]
    image = candidates.reshape(1, len(candidates), 1, -1).permute(0, 3, 1, 2)  # a pixel for each candidate
    return conv2d(image, kernels)[0, : len(queries), :, 0].contiguous()
