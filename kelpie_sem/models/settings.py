"""The settings of training and post-training."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """With the training facts, these determine a model. A trained model's `epochs` are those it really ran."""

    model: str = "complex"
    dim: int = 200
    epochs: int = 30
    batch: int = 1024
    negatives: int = 1024  # shared by a batch, and weighted to stand for all entities
    rate: float = 0.1
    penalty: float = 0.05
    seed: int = 0
    post_steps: int = 20
    post_rate: float = 0.1
