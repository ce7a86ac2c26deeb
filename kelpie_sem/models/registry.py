"""The models by name."""

from kelpie_sem.models.architectures.complex import ComplEx
from kelpie_sem.models.architectures.conve import ConvE
from kelpie_sem.models.architectures.crosse import CrossE
from kelpie_sem.models.architectures.distmult import DistMult
from kelpie_sem.models.architectures.transe import TransE
from kelpie_sem.models.architectures.transowl import TransOWL, TransROWL, TransROWLR
from kelpie_sem.models.architectures.transr import TransR
from kelpie_sem.models.base import Model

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
