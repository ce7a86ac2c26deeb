"""Our own forms of the commonest models of other libraries. They give PyKEEN's scores, many times faster."""

from collections.abc import Callable
from typing import NamedTuple

import torch
from torch import Tensor

from kelpie_sem.models.architectures.complex import ComplEx, conjugate
from kelpie_sem.models.architectures.distmult import DistMult
from kelpie_sem.models.architectures.transe import TransE
from kelpie_sem.models.base import Model
from kelpie_sem.models.foreign.pairwise import match_in_parts

_CHECKED = 256  # triples


class _ManhattanTransE(TransE):
    def match(self, queries: Tensor, candidates: Tensor, relation: Tensor) -> Tensor:
        return -torch.cdist(queries, candidates, p=1)

    def match_each(self, queries: Tensor, candidates: Tensor, relation: Tensor) -> Tensor:
        return -(queries - candidates).abs().sum(-1)


class _RotatE(TransE):
    """The Euclidean distance from the tail to the head, once the relation has turned it (Sun et al., 2019)."""

    start = ComplEx.start
    query = ComplEx.query


class _RotatEByModuli(_RotatE):
    """The sum of each complex coordinate's distance, as in the paper's own code."""

    def match(self, queries: Tensor, candidates: Tensor, relation: Tensor) -> Tensor:
        return match_in_parts(self, queries, candidates, relation)

    def match_each(self, queries: Tensor, candidates: Tensor, relation: Tensor) -> Tensor:
        real, imaginary = (queries - candidates).square().unflatten(-1, (-1, 2)).unbind(-1)
        return -(real + imaginary + 1e-12).sqrt().sum(-1)


class Scoring(NamedTuple):
    interaction: str  # PyKEEN's name for it
    forms: dict[type[Model], str]  # that it may mean, each with the words that tell it apart
    turned: Callable[[Tensor], Tensor]  # makes a relation's reciprocal
    is_complex: bool = False


SCORINGS = {
    "complex": Scoring("ComplExInteraction", {ComplEx: ""}, conjugate, is_complex=True),
    "distmult": Scoring("DistMultInteraction", {DistMult: ""}, torch.clone),
    "transe-l1": Scoring("TransEInteraction", {_ManhattanTransE: ""}, torch.neg),
    "transe-l2": Scoring("TransEInteraction", {TransE: ""}, torch.neg),
    "rotate": Scoring(
        "RotatEInteraction", {_RotatEByModuli: "", _RotatE: " with the Euclidean distance"}, conjugate, is_complex=True
    ),
}


def native_form_of(model: Model, interaction: str) -> Model | None:
    """Return a form that scores as the wrapped PyKEEN model does, if there is one.

    Options such as the norm change an interaction's scores, so each form is checked against them.
    """
    relations = model.relations[:, :-1]
    is_swapped = model.relations[:, -1:] > 0
    forms = [
        (kind, each.turned) for each in SCORINGS.values() if each.interaction == interaction for kind in each.forms
    ]
    if not forms or relations.shape[1] != model.entities.shape[1]:
        return None
    random = torch.Generator().manual_seed(0)
    heads, tails = model.entities[torch.randint(len(model.entities), (2, _CHECKED), generator=random)]
    roles = torch.randint(len(relations), (_CHECKED,), generator=random)
    wanted = model.score(heads, model.relations[roles], tails)
    for kind, turned in forms:
        form = kind(0, 0, model.settings)
        form.entities = model.entities
        form.relations = torch.where(is_swapped, turned(relations.contiguous()), relations)
        if (form.score(heads, form.relations[roles], tails) - wanted).abs().max() <= 1e-4 * wanted.std():
            return form
    return None
