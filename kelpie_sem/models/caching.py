"""Trained models, kept under a hash of all that went into them."""

import hashlib
import json
import logging
import shutil
from collections.abc import Callable

from filelock import FileLock

from kelpie_sem.errors import KelpieError
from kelpie_sem.models.saving import DESCRIPTION, load_model, save_model
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.storage import cache_folder
from kelpie_sem.version import VERSION

_log = logging.getLogger(__name__)


def cached(inputs: object, device: str, make: Callable[[], TrainedModel]) -> TrainedModel:
    """Return the model cached for these inputs, or make and keep it. Concurrent runs make it once."""
    key = hashlib.sha256(json.dumps([VERSION, inputs], sort_keys=True).encode()).hexdigest()[:24]
    folder = cache_folder() / "models" / key
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(folder.with_suffix(".lock")).acquire()
    except OSError as error:
        _log.warning("The cache cannot be used (%s). Set KELPIE_SEM_CACHE to a folder of yours.", error)
        return make()
    with lock:
        if (folder / DESCRIPTION).exists():
            try:
                return load_model(folder, device)
            except KelpieError:
                _log.warning("The cached model is damaged, and is trained again.")
                shutil.rmtree(folder)
        model = make()
        try:
            save_model(model, folder)
        except (OSError, KelpieError) as error:
            _log.warning("The model could not be cached: %s", error)
        return model
