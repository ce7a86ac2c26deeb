"""The settings of training and post-training."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Settings:
    """With the training facts, these determine a model. A trained model's `epochs` are those it really ran."""

    model: str = "complex"
    dim: int = 200
    epochs: int = 30
    batch: int = 1024
    negatives: int = 512  # shared by a batch, and weighted to stand for all entities
    reasoned_negatives: bool = False
    rate: float = 0.1
    shared_rate: float = 0.01  # of the weights that all roles share, such as ConvE's filters
    penalty: float = 0.05
    dropout: float = 0.0
    seed: int = 0
    post_steps: int = 20
    post_rate: float = 0.1
    post_scale: float = 1.0  # turns scores into logits, for a model that was trained with another loss
