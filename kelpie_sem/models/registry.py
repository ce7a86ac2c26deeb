"""The models by name."""

from .base import Model
from .complex import ComplEx

MODELS: dict[str, type[Model]] = {"complex": ComplEx}
