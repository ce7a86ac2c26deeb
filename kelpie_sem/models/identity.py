"""Which model a result is about."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any

_BEFORE_THEY_WERE_SETTINGS = {"popularity": 0.0, "averaged": False}  # as in every model of release 0.1.0


@dataclass(frozen=True)
class ModelIdentity:
    """The training facts and the settings determine a model of ours. One from elsewhere is known by its `weights`."""

    graph: str
    settings: Mapping[str, Any]
    weights: str | None = None
    supposed: int | None = None  # facts that it only learnt by post-training

    def difference_from(self, other: ModelIdentity) -> str | None:
        """Say how this model differs from the other, if it does. How mimics are trained is no part of a model."""
        if self.graph != other.graph:
            return "it was trained on other facts"
        if self.supposed != other.supposed:
            return f"it has {self.supposed or 'no'} supposed facts, not {other.supposed or 'none'}"
        for name, value in (_BEFORE_THEY_WERE_SETTINGS | dict(self.settings)).items():
            if not name.startswith("post_") and other.settings.get(name, value) != value:
                return f"it has {name} = {value}, not {other.settings[name]}"
        if self.weights and other.weights and self.weights != other.weights:
            return "it has other weights"
        return None
