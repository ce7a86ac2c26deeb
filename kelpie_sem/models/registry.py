"""The models by name."""

from .base import Model
from .complex import ComplEx
from .conve import ConvE
from .crosse import CrossE
from .distmult import DistMult
from .transe import TransE
from .transowl import TransOWL, TransROWL, TransROWLR
from .transr import TransR

MODELS: dict[str, type[Model]] = {
    "complex": ComplEx,
    "transe": TransE,
    "conve": ConvE,
    "distmult": DistMult,
    "crosse": CrossE,
    "transr": TransR,
    "transowl": TransOWL,
    "transrowl": TransROWL,
    "transrowl-r": TransROWLR,
}
