"""The folder of a saved model: `model.json` and one safetensors file.

The weights are named by their hash, and `model.json`, which names them, is replaced last and in one step.
So a folder holds the old model or the new one whenever a save is interrupted.
"""

import hashlib
import json
import re
from dataclasses import dataclass, field
from pathlib import Path

import safetensors.torch
from filelock import FileLock
from pydantic_core import to_jsonable_python
from torch import Tensor

from kelpie_sem.errors import KelpieError, validated
from kelpie_sem.models.scoring.probability import Calibration
from kelpie_sem.models.scoring.ranking import Metrics
from kelpie_sem.models.settings import Settings
from kelpie_sem.storage import PARTIAL, check_creatable, real, write_atomically
from kelpie_sem.version import VERSION

FORMAT = 1
DESCRIPTION = "model.json"

_KIND = "kelpie-sem model"
_LOCK = ".kelpie-sem-lock"
_WEIGHTS = re.compile(r"weights-[0-9a-f]{16}\.safetensors")
_ALWAYS_SET = frozenset(["model", "dim", "epochs", "batch", "rate", "seed"])  # their defaults are not a model's
_STORED_NAMES = {"guidance.equivalent_roles": "guidance.twins"}  # where the format's name is not the code's


class DamagedModel(KelpieError):
    """The files of a saved model are not as they were written."""

    def __init__(self, folder: Path, cause: object) -> None:
        cause = " ".join(str(cause).split()).rstrip(".")
        super().__init__(f"The model in {folder} is damaged: {cause}. Train it again.")


@dataclass(frozen=True)
class Description:
    """The keys of `model.json`, but for those that say what the file is."""

    settings: Settings
    valid: Metrics | None
    held_out: bool
    fidelity: float
    calibration: Calibration | None
    classes: list[str]
    graph: str
    relations: list[str]
    entities: list[str]
    confidence: dict[str, dict[str, float]] = field(default_factory=dict)


def check_model_folder(folder: Path) -> None:
    """Refuse a place where saving a model would replace, or mix with, what is not ours."""
    place = real(folder)
    if place.exists() and not place.is_dir():
        raise KelpieError(f"{folder} is a file. A model is saved as a folder; choose a new name.")
    check_creatable(place)
    if (place / DESCRIPTION).is_file():
        with (place / DESCRIPTION).open("rb") as file:
            if f'"{_KIND}"'.encode() in file.read(200):
                return
    if place.exists() and not all(_is_leftover(path) or path.name == _LOCK for path in place.iterdir()):
        raise KelpieError(f"{folder} holds files that are not a kelpie-sem model. Choose a new or empty folder.")


def write_model(folder: Path, description: Description, tensors: dict[str, Tensor]) -> None:
    check_model_folder(folder)
    folder = real(folder)
    stored = {_STORED_NAMES.get(name, name): tensor.cpu().contiguous() for name, tensor in tensors.items()}
    weights = safetensors.torch.save(stored)
    name = _weights_name(hashlib.sha256(weights).hexdigest())
    header = {"format": FORMAT, "kind": _KIND, "version": VERSION, "weights": name}
    folder.mkdir(parents=True, exist_ok=True)
    with FileLock(folder / _LOCK):
        write_atomically(folder / name, weights)
        write_atomically(folder / DESCRIPTION, json.dumps(header | to_jsonable_python(description), indent=1).encode())
        for path in folder.iterdir():
            if _is_leftover(path) and path.name != name:
                path.unlink()


def read_model(folder: Path) -> tuple[Description, dict[str, Tensor]]:
    if not (folder / DESCRIPTION).is_file():
        raise KelpieError(f"{folder} is not a saved model: it has no {DESCRIPTION}.")
    text = (folder / DESCRIPTION).read_bytes()
    try:
        content = json.loads(text)
        version = validated(int, content["format"], "format")
        if version <= FORMAT:
            if lacking := _ALWAYS_SET.difference(content["settings"]):
                raise ValueError(f"its settings lack {min(lacking)}")
            return validated(Description, content), _read_weights(folder, content["weights"])
    except FileNotFoundError:
        if (folder / DESCRIPTION).read_bytes() != text:  # another run has just saved over it
            return read_model(folder)
        raise DamagedModel(folder, "its weights are missing") from None
    except KeyError as error:
        raise DamagedModel(folder, f"it lacks {error}") from None
    except (KelpieError, ValueError, TypeError, RecursionError, safetensors.SafetensorError) as error:
        raise DamagedModel(folder, error) from None
    raise KelpieError(
        f"The model in {folder} has format {version}, from a newer kelpie-sem. "
        f"This one reads up to format {FORMAT}; upgrade it."
    )


def _read_weights(folder: Path, name: str) -> dict[str, Tensor]:
    if not _WEIGHTS.fullmatch(name):
        raise ValueError(f"{DESCRIPTION} names no weights file")
    with (folder / name).open("rb") as file:
        if _weights_name(hashlib.file_digest(file, "sha256").hexdigest()) != name:
            raise ValueError(f"{name} has changed since it was saved")
    own_names = {stored: own for own, stored in _STORED_NAMES.items()}
    try:
        mapped = safetensors.torch.load_file(folder / name)
    except RuntimeError:  # torch's own word for a file that has gone since it was hashed
        (folder / name).stat()
        raise
    return {own_names.get(stored, stored): tensor.clone() for stored, tensor in mapped.items()}


def _weights_name(sha256: str) -> str:
    return f"weights-{sha256[:16]}.safetensors"


def _is_leftover(path: Path) -> bool:
    return path.name.startswith(PARTIAL) or bool(_WEIGHTS.fullmatch(path.name))
