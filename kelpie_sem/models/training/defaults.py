"""Default settings, which adapt to the size of the graph. They were chosen on validation facts alone."""

import math
from dataclasses import replace
from typing import Any

from kelpie_sem.errors import check_choice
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
    if is_small:
        epochs = 40 if rows > 1000 else 100
        batch = min(max(rows // 16, 32), 256)
    else:
        epochs = min(max(_MOST_ROWS // rows, 3), 16)
        batch = 1024
    settings = Settings(
        model=model,
        dim=next(dim for most, dim in _DIMS.items() if len(kg.facts) < most),
        epochs=epochs,
        batch=batch,
        reasoned_negatives=kind.axiom_weights is not None,
        rate=0.15 if is_sparse else 0.1,
        penalty=0.1 if is_sparse else 0.05,
    )
    given = {name: value for name, value in chosen.items() if value is not None}
    settings = replace(kind.adapt(settings), **given)
    settings.check()
    return settings
