"""Trained models, kept in the cache under a hash of all that went into them."""

import logging
import shutil
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from kelpie_sem.cache import FOLDER_VARIABLE, SIZE_VARIABLE, Cache, digest
from kelpie_sem.errors import KelpieError
from kelpie_sem.models.loading import load_model
from kelpie_sem.models.saving import DESCRIPTION, DamagedModel
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.version import TRAINING_VERSION

_log = logging.getLogger(__name__)


def cached(inputs: object, device: str, make: Callable[[], TrainedModel]) -> TrainedModel:
    """Return the model cached for these inputs, or make and keep it. Concurrent runs make it once."""
    cache = Cache()
    folder = cache.folder / "models" / digest([TRAINING_VERSION, inputs])[:24]
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder.with_suffix(".lock")).acquire()
    except OSError as error:
        _log.warning("The cache cannot be used (%s). Set %s to a folder of yours.", error, FOLDER_VARIABLE)
        return make()
    with lock:
        if model := _load(folder, device):
            cache.mark_used(folder)
            return model
        model = make()
        _keep(model, folder, cache)
    cache.trim()
    return model


def _load(folder: Path, device: str) -> TrainedModel | None:
    if not (folder / DESCRIPTION).exists():
        return None
    try:
        return load_model(folder, device)
    except DamagedModel:
        _log.warning("The cached model is damaged, and is trained again.")
        shutil.rmtree(folder)
        return None


def _keep(model: TrainedModel, folder: Path, cache: Cache) -> None:
    if sum(tensor.nbytes for tensor in model.network.state_dict().values()) > cache.limit:
        _log.warning("The model is larger than the cache, and is not kept. Raise %s, or save it.", SIZE_VARIABLE)
        return
    try:
        model.save(folder)
    except (OSError, KelpieError) as error:
        _log.warning("The model could not be cached: %s", error)
