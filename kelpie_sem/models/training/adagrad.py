"""Adagrad on plain tensors. torch.optim takes a second to import and cannot update a few rows cheaply."""

from torch import Tensor


def adagrad_step(values: Tensor, squares: Tensor, gradient: Tensor, rate: float) -> None:
    """Update the values, and the running sums of their squared gradients, in place."""
    squares.addcmul_(gradient, gradient)
    values.detach().addcdiv_(gradient, squares.sqrt().add_(1e-10), value=-rate)
