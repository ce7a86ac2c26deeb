"""Default settings, which adapt to the size of the graph. They were chosen on validation facts alone."""

import math
from dataclasses import replace
from enum import StrEnum
from typing import Any

from kelpie_sem.errors import check_choice, member_of
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.settings import Settings

_SMALL = 25_000  # facts
_DIMS = {_SMALL: 200, 60_000: 300, 1_000_000: 200, math.inf: 100}  # up to so many facts; then time and memory bind
_MOST_ROWS = 6_600_000  # over all epochs, which bounds the time on a large graph

# By whether a graph is small, and whether it is sparse. In a sparse one most entities are rare and learn slowly,
# so popular negatives do harm. On a large one, so does averaging.
_BY_SHAPE: dict[tuple[bool, bool], dict[str, Any]] = {
    (True, True): {"averaged": True, "dim": 100},
    (True, False): {"averaged": True, "popularity": 0.7, "negatives": 256, "rate": 0.15, "penalty": 0.1},
    (False, True): {"rate": 0.15, "penalty": 0.1},
    (False, False): {"averaged": True, "popularity": 0.7, "rate": 0.15},
}
# A vector is penalised once for each of its facts, which in a small graph with so many of them leaves it no room.
_CROWDED = 25  # facts for each entity
_PENALTY_IF_CROWDED = 0.02


class Effort(StrEnum):
    """How long training may take."""

    QUICK = "quick"
    NORMAL = "normal"
    BEST = "best"


_FACTORS = {  # on the usual settings
    Effort.QUICK: {"dim": 1 / 3, "epochs": 1 / 2},
    Effort.NORMAL: {},
    Effort.BEST: {"dim": 3, "negatives": 2, "epochs": 1.25},
}


def settings_for(kg: KnowledgeGraph, model: str, effort: str = Effort.NORMAL, **chosen: Any) -> Settings:
    """Return the model's defaults for this graph, overridden by those of `chosen` that are not None."""
    kind = MODELS[check_choice("model", model, MODELS)]
    rows = 2 * len(kg.facts)
    is_small = len(kg.facts) < _SMALL
    is_sparse = len(kg.facts) < 3 * len(kg.entities)
    if is_small:
        epochs = 24 if rows > 1000 else 100
        batch = min(max(rows // 16, 32), 256 if is_sparse else 512)
    else:
        epochs = min(max(_MOST_ROWS // rows, 3), 16)
        batch = 1024
    settings = Settings(
        model=model,
        dim=next(dim for most, dim in _DIMS.items() if len(kg.facts) < most),
        epochs=epochs,
        batch=batch,
        reasoned_negatives=kind.axiom_weights is not None,
    )
    settings = replace(settings, **_BY_SHAPE[is_small, is_sparse])
    if is_small and len(kg.facts) >= _CROWDED * len(kg.entities):
        settings = replace(settings, penalty=_PENALTY_IF_CROWDED)
    settings = kind.adapt(settings)
    factors = _FACTORS[member_of(Effort, "effort", effort)]
    scaled: dict[str, Any] = {name: math.ceil(getattr(settings, name) * factor) for name, factor in factors.items()}
    given = {name: value for name, value in chosen.items() if value is not None}
    settings = replace(settings, **scaled | given)
    settings.check()
    return settings
