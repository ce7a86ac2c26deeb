"""A saved model: a folder with `model.json` and one safetensors file.

The weights are named by their hash, and `model.json`, which names them, is replaced last and in one step.
So a folder holds the old model or the new one whenever a save is interrupted.
"""

import hashlib
import json
import os
import re
from dataclasses import asdict
from pathlib import Path
from typing import Any

import safetensors.torch
import torch
from filelock import FileLock

from kelpie_sem.errors import KelpieError
from kelpie_sem.models.axiom_tables import Guidance
from kelpie_sem.models.devices import pick_device
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.scoring.probability import Calibration
from kelpie_sem.models.settings import Settings
from kelpie_sem.models.trained import TrainedModel, TrainingFacts
from kelpie_sem.storage import PARTIAL, check_creatable, write_atomically
from kelpie_sem.version import VERSION

FORMAT = 1
DESCRIPTION = "model.json"

_KIND = "kelpie-sem model"
_LOCK = ".kelpie-sem-lock"
_WEIGHTS = re.compile(r"weights-[0-9a-f]{16}\.safetensors")


def check_writable(folder: Path) -> None:
    """Refuse a place where saving would replace, or mix with, what is not ours."""
    if folder.exists() and not folder.is_dir():
        raise KelpieError(f"{folder} is a file. A model is saved as a folder; choose a new name.")
    check_creatable(folder)
    if (folder / DESCRIPTION).is_file():
        with (folder / DESCRIPTION).open("rb") as file:
            if f'"{_KIND}"'.encode() in file.read(200):
                return
    if folder.exists() and not all(_is_leftover(path) or path.name == _LOCK for path in folder.iterdir()):
        raise KelpieError(f"{folder} holds files that are not a kelpie-sem model. Choose a new or empty folder.")


def save_model(model: TrainedModel, folder: Path) -> None:
    check_writable(folder)
    tensors = {name: tensor.cpu().contiguous() for name, tensor in model.network.state_dict().items()}
    weights = safetensors.torch.save(tensors | {"facts": torch.from_numpy(model.trained_on.facts).int()})
    name = _weights_name(weights)
    description = {
        "format": FORMAT,
        "kind": _KIND,
        "version": VERSION,
        "settings": asdict(model.settings),
        "valid": model.valid,
        "held_out": model.held_out,
        "fidelity": model.fidelity,
        "calibration": model.calibration and asdict(model.calibration),
        "classes": model.classes,
        "weights": name,
        "graph": model.trained_on.fingerprint,
        "relations": model.trained_on.relations,
        "entities": model.trained_on.entities,
    }
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        write_atomically(folder / name, weights)
        write_atomically(folder / DESCRIPTION, json.dumps(description, indent=1).encode())
        for path in folder.iterdir():
            if _is_leftover(path) and path.name != name:
                path.unlink()


def load_model(folder: str | os.PathLike[str], device: str = "auto") -> TrainedModel:
    """Open a model that `TrainedModel.save` or `kelpie-sem train` wrote."""
    folder, target = Path(folder), pick_device(device)
    if not (folder / DESCRIPTION).is_file():
        raise KelpieError(f"{folder} is not a saved model: it has no {DESCRIPTION}.")
    try:
        description, weights = _read(folder)
        return _rebuild(description, safetensors.torch.load(weights), target)
    except (OSError, ValueError, LookupError, TypeError, RuntimeError, safetensors.SafetensorError) as error:
        cause = f"it lacks {error}" if isinstance(error, KeyError) else " ".join(str(error).split())
        raise KelpieError(f"The model in {folder} is damaged: {cause}. Train it again.") from None


def _read(folder: Path) -> tuple[dict[str, Any], bytes]:
    text = (folder / DESCRIPTION).read_bytes()
    description = json.loads(text)
    if description["format"] > FORMAT:
        raise KelpieError(
            f"The model in {folder} has format {description['format']}, from a newer kelpie-sem. "
            f"This one reads up to format {FORMAT}; upgrade it."
        )
    if not _WEIGHTS.fullmatch(description["weights"]):
        raise ValueError(f"{DESCRIPTION} names no weights file")
    try:
        weights = (folder / description["weights"]).read_bytes()
    except FileNotFoundError:
        if (folder / DESCRIPTION).read_bytes() != text:  # another run has just saved over it
            return _read(folder)
        raise ValueError(f"{description['weights']} is missing") from None
    if _weights_name(weights) != description["weights"]:
        raise ValueError(f"{description['weights']} has changed since it was saved")
    return description, weights


def _rebuild(description: dict[str, Any], tensors: dict[str, torch.Tensor], device: torch.device) -> TrainedModel:
    settings = Settings(**description["settings"])
    entities, relations = description["entities"], description["relations"]
    facts = TrainingFacts(entities, relations, tensors.pop("facts").long().numpy(), description["graph"])
    with torch.random.fork_rng(devices=[]):
        network = MODELS[settings.model](0, 0, settings)
    for name in ("entities", "relations"):  # empty tables spare drawing random ones
        setattr(network, name, torch.empty(len(tensors[name]), getattr(network, name).shape[1]))
    network.guidance = Guidance({name.removeprefix("guidance."): table for name, table in tensors.items()})
    network.load_state_dict(tensors, assign=True)
    network.to(device).eval().requires_grad_(False)
    calibration = description["calibration"] and Calibration(**description["calibration"])
    fidelity, valid, held_out = float(description["fidelity"]), description["valid"], description["held_out"]
    return TrainedModel(network, facts, fidelity, valid, held_out, calibration, description["classes"])


def _weights_name(weights: bytes) -> str:
    return f"weights-{hashlib.sha256(weights).hexdigest()[:16]}.safetensors"


def _is_leftover(path: Path) -> bool:
    return path.name.startswith(PARTIAL) or bool(_WEIGHTS.fullmatch(path.name))
