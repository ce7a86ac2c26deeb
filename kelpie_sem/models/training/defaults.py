"""Default settings, which adapt to the size of the graph. They were chosen on validation facts alone."""

import math
from dataclasses import replace
from typing import Any

import psutil
import torch

from kelpie_sem.errors import KelpieError, check_at_least, check_choice
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.settings import Settings

_SMALL = 25_000  # facts; on a smaller graph, short vectors do as well and the answer comes sooner
_DIMS = {_SMALL: 100, 60_000: 300, 1_000_000: 200, math.inf: 100}  # up to so many facts; then time and memory bind
_MOST_ROWS = 6_000_000  # over all epochs, which bounds the time on a large graph


def settings_for(kg: KnowledgeGraph, model: str, **chosen: Any) -> Settings:
    """Return the model's defaults for this graph, overridden by those of `chosen` that are not None."""
    kind = MODELS[check_choice("model", model, MODELS)]
    rows = 2 * len(kg.facts)
    is_small = len(kg.facts) < _SMALL
    is_sparse = not is_small and len(kg.facts) < 3 * len(kg.entities)
    settings = Settings(
        model=model,
        dim=next(dim for most, dim in _DIMS.items() if len(kg.facts) < most),
        epochs=(40 if rows > 1000 else 100) if is_small else min(max(_MOST_ROWS // rows, 3), 16),
        batch=min(max(rows // 16, 32), 256) if is_small else 1024,
        reasoned_negatives=kind.axiom_weights is not None,
        rate=0.15 if is_sparse else 0.1,
        penalty=0.1 if is_sparse else 0.05,
    )
    given = {name: value for name, value in chosen.items() if value is not None}
    settings = replace(kind.adapt(settings), **given)
    check_at_least(1, dim=settings.dim, epochs=settings.epochs, batch=settings.batch)
    check_at_least(0, seed=settings.seed)
    if not 0 < settings.rate < math.inf:
        raise KelpieError(f"rate must be a number above 0, not {settings.rate}.")
    return settings


def check_memory(kg: KnowledgeGraph, settings: Settings) -> None:
    """Refuse a model that would not fit. torch takes half a second to set up its tensors without data."""
    with torch.device("meta"):
        shapes = MODELS[settings.model](len(kg.entities), 2 * len(kg.relations), settings).state_dict()
    in_a_batch = (2 * settings.batch + settings.negatives) * shapes["entities"].shape[1]
    in_a_batch += settings.batch * shapes["relations"].shape[1]
    # The weights, Adagrad's sums, the best weights so far and their saved form; a batch has more copies still.
    needed = 4 * (4 * sum(tensor.numel() for tensor in shapes.values()) + 8 * in_a_batch)
    if needed > (memory := psutil.virtual_memory().total):
        raise KelpieError(
            f"Training {settings.model} with {settings.dim:,} coordinates on this graph needs about "
            f"{needed / 1e9:,.1f} GB of memory, and this machine has {memory / 1e9:,.1f} GB. Lower --dim."
        )
