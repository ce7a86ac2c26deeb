"""Choosing the processor."""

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
    return torch.device("cuda")
