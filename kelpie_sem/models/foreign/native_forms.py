"""Our own forms of PyKEEN's commonest models. They give the same scores, many times faster."""

from collections.abc import Callable

import torch
from torch import Tensor

from kelpie_sem.models.architectures.complex import ComplEx, conjugate
from kelpie_sem.models.architectures.distmult import DistMult
from kelpie_sem.models.architectures.transe import TransE
from kelpie_sem.models.base import Model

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


# For an interaction: the forms that it may take, and how to turn a relation round.
_FORMS: dict[str, tuple[list[type[Model]], Callable[[Tensor], Tensor]]] = {
    "ComplExInteraction": ([ComplEx], conjugate),
    "DistMultInteraction": ([DistMult], torch.clone),
    "RotatEInteraction": ([_RotatE], conjugate),
    "TransEInteraction": ([TransE, _ManhattanTransE], torch.neg),
}


def native_form_of(model: Model, interaction: str) -> Model | None:
    """Return a form that scores as the wrapped PyKEEN model does, if there is one.

    Options such as the norm change an interaction's scores, so each form is checked against them.
    """
    relations = model.relations[:, :-1]
    is_swapped = model.relations[:, -1:] > 0
    if interaction not in _FORMS or relations.shape[1] != model.entities.shape[1]:
        return None
    kinds, turned = _FORMS[interaction]
    random = torch.Generator().manual_seed(0)
    heads, tails = model.entities[torch.randint(len(model.entities), (2, _CHECKED), generator=random)]
    roles = torch.randint(len(relations), (_CHECKED,), generator=random)
    wanted = model.score(heads, model.relations[roles], tails)
    for kind in kinds:
        form = kind(0, 0, model.settings)
        form.entities = model.entities
        form.relations = torch.where(is_swapped, turned(relations.contiguous()), relations)
        if (form.score(heads, form.relations[roles], tails) - wanted).abs().max() <= 1e-4 * wanted.std():
            return form
    return None
