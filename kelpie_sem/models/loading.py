"""Opening a saved model."""

import math
import os
from pathlib import Path

import torch
from torch import Tensor

from kelpie_sem.errors import KelpieError, check_choice, check_range, check_type
from kelpie_sem.kg.graph import fingerprint_of
from kelpie_sem.memory import exhaustion_as_error
from kelpie_sem.models.base import Model
from kelpie_sem.models.devices import pick_device
from kelpie_sem.models.guidance import Guidance
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.saving import DamagedModel, Description, read_model
from kelpie_sem.models.scoring.probability import EXPECTED
from kelpie_sem.models.scoring.ranking import Metrics
from kelpie_sem.models.settings import Settings
from kelpie_sem.models.trained import TrainedModel, TrainingFacts

_METRICS = ("facts", "mrr", "hits@1", "hits@3", "hits@10")


@exhaustion_as_error()
def load_model(folder: str | os.PathLike[str], device: str = "auto") -> TrainedModel:
    """Open a model that `TrainedModel.save` or `kelpie-sem train` wrote."""
    check_type("folder", folder, (str, os.PathLike), "a path")
    folder, target = Path(folder), pick_device(device)
    description, tensors = read_model(folder)
    check_choice("model", description.settings.model, MODELS)
    try:
        with exhaustion_as_error():
            facts = tensors.pop("facts").int().numpy()
            trained_on = TrainingFacts(description.entities, description.relations, facts, description.graph)
            _check(description, trained_on, tensors)
            network = _network(description.settings, tensors)
    except (ValueError, KeyError, RuntimeError) as error:
        raise DamagedModel(folder, error) from None
    return TrainedModel(
        network.to(target).eval().requires_grad_(False),
        trained_on,
        description.fidelity,
        description.valid,
        description.held_out,
        description.calibration,
        description.classes,
        description.confidence,
    )


def _check(description: Description, trained_on: TrainingFacts, tensors: dict[str, Tensor]) -> None:
    """Raise ValueError for a description that does not fit the weights, as after an edit by hand."""
    if fingerprint_of(trained_on.entities, trained_on.relations, trained_on.facts) != trained_on.fingerprint:
        raise ValueError("its entities or relations are not those that it was trained on")
    if len(tensors["entities"]) != len(description.entities) + len(description.classes):
        raise ValueError("its classes do not fit its weights")
    if not 0 <= description.fidelity <= 1:
        raise ValueError("its fidelity is not between 0 and 1")
    if not all(math.isfinite(weight) for own in description.confidence.values() for weight in own.values()):
        raise ValueError("the weights of its confidence are not all numbers")
    valid = description.valid
    if valid and not all(math.isfinite(valid.get(key, math.nan)) for key in _metrics_due(valid)):
        raise ValueError("its validation metrics are incomplete")
    if (calibration := description.calibration) is not None:
        is_finite = math.isfinite(sum(calibration.weights.values(), calibration.slope + calibration.intercept))
        is_known = calibration.weights.keys() <= EXPECTED.keys() - {"intercept"}
        if not is_finite or not is_known or len(calibration.thresholds) < len(description.relations):
            raise ValueError("its calibration is incomplete")
    try:
        check_range(1, tensors["entities"].shape[1], dim=description.settings.dim)
        description.settings.check()
    except KelpieError as error:
        raise ValueError(error) from None


def _metrics_due(valid: Metrics) -> list[str]:
    prefixes = ["", "new_"] if valid.get("new_facts") or "new_mrr" in valid else [""]
    return [prefix + name for prefix in prefixes for name in _METRICS]


def _network(settings: Settings, tensors: dict[str, Tensor]) -> Model:
    with torch.random.fork_rng(devices=[]):
        network = MODELS[settings.model](0, 0, settings)  # empty tables spare drawing random ones
    network.entities = torch.empty(len(tensors["entities"]), network.entities.shape[1])
    network.relations = torch.empty(len(tensors["relations"]), network.relations.shape[1])
    network.guidance = Guidance({name.removeprefix("guidance."): table for name, table in tensors.items()})
    network.load_state_dict(tensors, assign=True)
    return network
