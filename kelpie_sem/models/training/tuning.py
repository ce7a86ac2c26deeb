"""Searching for better settings with Optuna, on validation facts, within a time budget."""

import contextlib
import math
import time
from dataclasses import replace

lazy import optuna

from kelpie_sem.errors import KelpieError, import_extra
from kelpie_sem.kg.index import Ids
from kelpie_sem.models.scoring.ranking import measure
from kelpie_sem.models.settings import Settings
from kelpie_sem.models.training.footprint import check_memory
from kelpie_sem.models.training.recipe import Recipe
from kelpie_sem.progress import progress, silence

_MOST_CHECKED = 1000


def tuned(recipe: Recipe, facts: Ids, valid: Ids, seconds: float, fixed: set[str]) -> Settings:
    """Return the best settings found. The defaults are tried first, and those named in `fixed` are kept.

    A trial that is still running when the time is up ends with its epoch.
    """
    library = import_extra("optuna", "tune", "Tuning")
    if not len(valid):
        raise KelpieError("Tuning needs validation facts, and the graph is too small to hold any out. Give --valid.")
    start = recipe.settings
    checked = valid[:: math.ceil(len(valid) / _MOST_CHECKED)]
    known = recipe.kg.index_of(facts, valid)
    deadline = time.monotonic() + seconds
    ranges = {
        "rate": (start.rate / 5, start.rate * 5),
        "penalty": (start.penalty / 20 or 1e-5, start.penalty * 4 or 0.1),
    }
    ranges = {name: bounds for name, bounds in ranges.items() if name not in fixed}
    dims = [start.dim] if "dim" in fixed else sorted({max(1, start.dim // 2), start.dim, start.dim * 2})

    def objective(trial: optuna.Trial) -> float:
        drawn = {name: trial.suggest_float(name, *bounds, log=True) for name, bounds in ranges.items()}
        settings = replace(start, dim=trial.suggest_categorical("dim", dims), **drawn)  # type: ignore[arg-type]
        check_memory(recipe.kg, settings, recipe.device)
        best = 0.0
        with silence(), contextlib.closing(replace(recipe, settings=settings).epochs(facts, "")) as epochs:
            for epoch, model in epochs:
                is_late = time.monotonic() > deadline
                if is_late or epoch % math.ceil(start.epochs / 8) == 0:
                    best = max(best, measure(model, checked, known)["mrr"])
                    trial.report(best, epoch)
                    if is_late or trial.should_prune():
                        break
        return best

    library.logging.set_verbosity(library.logging.ERROR)
    sampler = library.samplers.TPESampler(seed=start.seed, n_startup_trials=5)
    pruner = library.pruners.MedianPruner(2, 3)
    study = library.create_study(direction="maximize", sampler=sampler, pruner=pruner)
    study.enqueue_trial({"dim": start.dim} | {name: getattr(start, name) or ranges[name][0] for name in ranges})
    with progress("Tuning", math.ceil(seconds)) as advance:

        def tick(_study: optuna.Study, trial: optuna.trial.FrozenTrial) -> None:
            advance(round(trial.duration.total_seconds()) if trial.duration else 0)

        study.optimize(objective, timeout=seconds, catch=(KelpieError,), callbacks=[tick])
    finished = [trial for trial in study.trials if trial.value is not None]
    return replace(start, **max(finished, key=lambda trial: trial.value).params) if finished else start
