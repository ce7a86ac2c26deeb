"""The settings of training and post-training."""

import math
from dataclasses import dataclass

from kelpie_sem.errors import LARGEST_SEED, KelpieError, check_range

MOST_POST_STEPS = 10_000

_MOST_EPOCHS = 100_000
_HIGHEST_RATE = 1000


@dataclass(frozen=True)
class Settings:
    """With the training facts, these determine a model. A trained model's `epochs` are those it really ran."""

    model: str = "complex"
    dim: int = 200
    epochs: int = 30
    batch: int = 1024
    negatives: int = 512  # shared by a batch, and weighted to stand for all entities
    popularity: float = 0.0  # a negative is drawn as often as it is an answer, to this power
    reasoned_negatives: bool = False
    rate: float = 0.1
    shared_rate: float = 0.01  # of the weights that all roles share, such as ConvE's filters
    penalty: float = 0.05
    dropout: float = 0.0
    averaged: bool = False  # whether the model is the running mean of the weights
    seed: int = 0
    post_steps: int = 20
    post_rate: float = 0.1
    post_scale: float = 1.0  # turns scores into logits, for a model that was trained with another loss

    def check(self) -> None:
        check_range(1, dim=self.dim, batch=self.batch, negatives=self.negatives)
        check_range(1, _MOST_EPOCHS, epochs=self.epochs)
        check_range(1, MOST_POST_STEPS, post_steps=self.post_steps)
        check_range(0, 2 * LARGEST_SEED, seed=self.seed)
        for name in ("rate", "shared_rate", "post_rate", "post_scale"):
            value = getattr(self, name)
            if not isinstance(value, int | float) or not 0 < value <= _HIGHEST_RATE:
                raise KelpieError(f"{name} must be a number above 0 and at most {_HIGHEST_RATE:,}, not {value}.")
        if not 0 <= self.popularity <= 1:
            raise KelpieError("popularity must be between 0 and 1.")
        if not 0 <= self.penalty < math.inf or not 0 <= self.dropout < 1:
            raise KelpieError("penalty must be at least 0, and dropout between 0 and 1.")
