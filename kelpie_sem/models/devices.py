"""Choosing the processor."""

import os
from collections.abc import Iterator
from contextlib import contextmanager

import torch

from kelpie_sem.errors import KelpieError, check_choice


def pick_device(name: str) -> torch.device:
    """Return the named device; "auto" is a CUDA GPU if there is one."""
    if check_choice("device", name, ("auto", "cpu", "cuda")) == "cpu":
        return torch.device("cpu")
    if not torch.cuda.is_available():
        if name == "cuda":
            raise KelpieError("torch finds no CUDA GPU on this machine. Use --device cpu.")
        return torch.device("cpu")
    os.environ.setdefault("CUBLAS_WORKSPACE_CONFIG", ":4096:8")  # cuBLAS repeats its results only with this
    return torch.device("cuda")


@contextmanager
def repeatable(device: torch.device) -> Iterator[None]:
    """Make gradients the same in every run. On a GPU, `index_select` otherwise adds them up in any order."""
    if device.type != "cuda" or torch.are_deterministic_algorithms_enabled():
        yield
        return
    torch.use_deterministic_algorithms(True, warn_only=True)
    try:
        yield
    finally:
        torch.use_deterministic_algorithms(False)
