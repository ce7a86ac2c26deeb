"""The memory that training needs, so that a model which would not fit is refused at once."""

import torch

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.memory import Room, room
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.settings import Settings

_BYTES = 4  # of a number
_COPIES_OF_WEIGHTS = 5  # the weights, their mean, Adagrad's sums, the best weights so far, and their saved form
_COPIES_IN_A_BATCH = 8


def check_memory(kg: KnowledgeGraph, settings: Settings, device: torch.device) -> None:
    free = room()
    if device.type == "cuda":
        unused_by_torch = torch.cuda.memory_reserved(device) - torch.cuda.memory_allocated(device)
        free = Room(torch.cuda.mem_get_info(device)[0] + unused_by_torch, "the GPU")
    entities, roles = len(kg.entities), 2 * len(kg.relations)
    # Even without data, torch cannot describe the tensors of an absurd size. So a lower bound is tried first.
    needed = _needed(settings, (entities + roles) * settings.dim, settings.dim, settings.dim)
    if needed <= free.size:
        with torch.device("meta"):
            tensors = MODELS[settings.model](entities, roles, settings).state_dict()
        weights = sum(tensor.numel() for tensor in tensors.values())
        needed = _needed(settings, weights, tensors["entities"].shape[1], tensors["relations"].shape[1])
    if needed > free.size:
        raise KelpieError(
            f"Training {settings.model} with {settings.dim:,} coordinates on this graph needs about "
            f"{needed / 1e9:,.1f} GB of memory, and {free.bound_by} leaves {max(free.size, 0) / 1e9:,.1f} GB. "
            "Lower --dim."
        )


def _needed(settings: Settings, weights: int, entity_width: int, role_width: int) -> int:
    in_a_batch = (2 * settings.batch + settings.negatives) * entity_width + settings.batch * role_width
    return _BYTES * (_COPIES_OF_WEIGHTS * weights + _COPIES_IN_A_BATCH * in_a_batch)
