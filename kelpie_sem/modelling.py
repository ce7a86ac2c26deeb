"""Getting a model that is ready to be explained: training one, or taking one over from PyKEEN."""

import hashlib
import math
import os
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Ids
from kelpie_sem.models.axiom_tables import Guidance
from kelpie_sem.models.base import Model
from kelpie_sem.models.caching import cached
from kelpie_sem.models.devices import pick_device
from kelpie_sem.models.foreign import pykeen
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.scoring.probability import Calibration, calibrate, corrupted
from kelpie_sem.models.scoring.quality import type_facts
from kelpie_sem.models.scoring.ranking import Metrics, measure
from kelpie_sem.models.trained import TrainedModel, TrainingFacts
from kelpie_sem.models.training.axioms import guide
from kelpie_sem.models.training.defaults import check_memory, settings_for
from kelpie_sem.models.training.recipe import Recipe, hold_out
from kelpie_sem.models.training.tuning import tuned
from kelpie_sem.relevance.post_training.fidelity import fit_post_training
from kelpie_sem.semantics.reasoner import Reasoner

_MOST_SCORES = 300_000_000  # validation facts times entities; past that, an even sample of the facts is ranked


def train(
    kg: KnowledgeGraph,
    model: str = "complex",
    *,
    dim: int | None = None,
    epochs: int | None = None,
    rate: float | None = None,
    reasoned_negatives: bool | None = None,
    tune: float = 0,
    seed: int = 0,
    device: str = "auto",
    cache: bool = True,
) -> TrainedModel:
    """Train a model on the graph's facts, or take it from the cache.

    Training stops when the validation MRR does, unless `epochs` is given. A graph without validation facts
    has a few held out for a first training; the model returned is trained anew on every fact. `tune` is a
    number of seconds to spend first on a search for better settings.
    """
    kg.require_facts()
    chosen = {"dim": dim, "epochs": epochs, "rate": rate, "reasoned_negatives": reasoned_negatives}
    settings, weights = settings_for(kg, model, seed=seed, **chosen), MODELS[model].axiom_weights
    guidance, classes = guide(Reasoner(kg), weights) if weights or settings.reasoned_negatives else (Guidance(), [])
    recipe = Recipe(kg, settings, pick_device(device), guidance)
    given = {name for name, value in chosen.items() if value is not None}

    def make() -> TrainedModel:
        return _train(recipe, classes, given, tune)

    arrays = [kg.valid, type_facts(kg, classes, kg.valid_types), *(table.numpy() for table in guidance.buffers())]
    digests = [hashlib.sha256(array.tobytes()).hexdigest() for array in arrays]
    inputs = [kg.fingerprint, digests, classes, asdict(settings), "epochs" in given, tune and [tune, sorted(given)]]
    return cached([inputs, recipe.device.type], device, make) if cache else make()


def _train(recipe: Recipe, classes: list[str], given: set[str], tune: float) -> TrainedModel:
    kg = recipe.kg
    check_memory(kg, recipe.settings)
    facts, valid = (kg.facts, kg.valid) if len(kg.valid) else hold_out(kg, recipe.settings.seed)
    if tune:
        recipe = replace(recipe, settings=tuned(recipe, facts, valid, tune, given))
    network = recipe.fit_with_stopping(facts, valid) if len(valid) and "epochs" not in given else recipe.fit(facts)
    quality, calibration = _validate(kg, network, facts, valid, classes)
    if held_out := len(facts) < len(kg.facts):
        network = replace(recipe, settings=network.settings).fit(kg.facts, "Training on every fact")
    fidelity = fit_post_training(kg, network)
    return TrainedModel(network, TrainingFacts.of(kg), fidelity, quality, held_out, calibration, classes)


def from_pykeen(
    kg: KnowledgeGraph, source: Any, training: Any = None, *, trust_pickle: bool = False, device: str = "auto"
) -> TrainedModel:
    """Take over a model that PyKEEN trained on the graph's facts.

    `source` is a pipeline's result, the folder that it was saved to, or a model; a model needs its `training`
    TriplesFactory too. A folder holds a pickle, which is opened only with `trust_pickle`.
    """
    if isinstance(source, str | os.PathLike):
        parts = pykeen.read_folder(Path(source), trust_pickle)
    else:
        if training is None and not hasattr(source, "training_loop"):
            raise KelpieError("A PyKEEN model does not know its terms' names: give its training TriplesFactory too.")
        source, training = (source.model, source.training) if training is None else (source, training)
        parts = source, training.entity_to_id, training.relation_to_id, training.mapped_triples.numpy()
    network = pykeen.adopt(kg, *parts).to(pick_device(device)).eval().requires_grad_(False)
    fidelity = fit_post_training(kg, network, foreign=True)
    quality, calibration = _validate(kg, network, kg.facts, kg.valid, [])
    return TrainedModel(network, TrainingFacts.of(kg), fidelity, quality, calibration=calibration)


def _validate(
    kg: KnowledgeGraph, network: Model, facts: Ids, valid: Ids, classes: list[str]
) -> tuple[Metrics | None, Calibration | None]:
    if not len(valid):
        return None, None
    known = kg.index_of(facts, valid)
    true = np.concatenate([valid, type_facts(kg, classes, kg.valid_types)])
    false = corrupted(true, np.concatenate([facts, true, type_facts(kg, classes, kg.types)]))
    ranked = valid[:: math.ceil(len(valid) / max(1000, _MOST_SCORES // len(kg.entities)))]
    return measure(network, ranked, known), calibrate(network, true, false, known)
