"""Getting a model that is ready to be explained: training one, opening one, or taking one over from elsewhere."""

import hashlib
import math
from collections.abc import Iterable, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from kelpie_sem.errors import KelpieError, check_range
from kelpie_sem.kg.graph import KnowledgeGraph, check_graph
from kelpie_sem.kg.index import Ids
from kelpie_sem.kg.vocabulary import is_blank
from kelpie_sem.memory import exhaustion_as_error
from kelpie_sem.models.base import Model
from kelpie_sem.models.caching import cached
from kelpie_sem.models.devices import pick_device
from kelpie_sem.models.foreign import pykeen, vectors
from kelpie_sem.models.foreign.native_forms import SCORINGS
from kelpie_sem.models.foreign.pykeen_folder import PICKLE
from kelpie_sem.models.guidance import Guidance
from kelpie_sem.models.loading import load_model
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.scoring.classification import corrupted, fit_thresholds
from kelpie_sem.models.scoring.evidence import Evidence
from kelpie_sem.models.scoring.probability import Calibration, calibrate
from kelpie_sem.models.scoring.quality import measure_new_links_too, type_facts
from kelpie_sem.models.scoring.ranking import Metrics
from kelpie_sem.models.settings import Settings
from kelpie_sem.models.trained import TrainedModel, TrainingFacts, check_model
from kelpie_sem.models.training.axioms import guidance_for
from kelpie_sem.models.training.defaults import Effort, settings_for
from kelpie_sem.models.training.footprint import check_memory
from kelpie_sem.models.training.held_out import hold_out, hold_out_singly
from kelpie_sem.models.training.recipe import Recipe
from kelpie_sem.models.training.tuning import tuned
from kelpie_sem.relevance.post_training.fidelity import fit_post_training
from kelpie_sem.relevance.probing import fitted_weights
from kelpie_sem.relevance.retraining import Retrain
from kelpie_sem.semantics.reasoner import Reasoner

_MOST_SECONDS = 10**6
_MOST_ROUNDS = 100
_MOST_SCORES = 300_000_000  # validation facts times entities; past that, an even sample of the facts is ranked


@exhaustion_as_error()
def train(
    kg: KnowledgeGraph,
    model: str = "complex",
    *,
    effort: str = "normal",
    dim: int | None = None,
    epochs: int | None = None,
    rate: float | None = None,
    reasoned_negatives: bool | None = None,
    tune: float = 0,
    fit_confidence: bool | None = None,
    seed: int = 0,
    device: str = "auto",
    cache: bool = True,
) -> TrainedModel:
    """Train a model on the graph's facts, or take it from the cache.

    Training stops when the validation MRR does, unless `epochs` is given. A graph without validation facts
    has a few held out for a first training; the model returned is trained anew on every fact. `tune` is a
    number of seconds to spend first on a search for better settings. `effort` is "quick", "normal" or "best".

    `fit_confidence` retrains once more, to learn how far this model's estimates hold. By default that is
    done where it at most doubles the time: where the model is trained twice anyway, and with early stopping.
    """
    check_graph(kg)
    kg.require_facts()
    if not 0 <= tune <= _MOST_SECONDS:
        raise KelpieError(f"tune must be a number of seconds up to {_MOST_SECONDS:,}, not {tune}.")
    chosen = {"dim": dim, "epochs": epochs, "rate": rate, "reasoned_negatives": reasoned_negatives}
    given = {name for name, value in chosen.items() if value is not None}
    settings = settings_for(kg, model, effort, seed=seed, **chosen)
    recipe, classes = _recipe(kg, settings, device)
    if fit_confidence is None:
        fit_confidence = not len(kg.valid) and epochs is None and effort != Effort.QUICK

    def make() -> TrainedModel:
        trained = _train(recipe, classes, given, tune)
        return with_fitted_confidence(kg, trained) if fit_confidence else trained

    if not cache:
        return make()
    validation = _digests([kg.valid, type_facts(kg, classes, kg.valid_types)])
    types = sorted((s, name) for s, _, name in kg.types if s in kg.entities.ids and not is_blank(name))
    tuning = [tune, sorted(given)] if tune else 0
    return cached([_key(recipe, classes), validation, types, "epochs" in given, tuning, fit_confidence], device, make)


def train_again(kg: KnowledgeGraph, settings: Settings, device: str = "auto") -> TrainedModel:
    """Return the model that has just these settings, whatever release or flags chose them. It is not validated."""
    settings.check()
    recipe, classes = _recipe(kg, settings, device)

    def make() -> TrainedModel:
        check_memory(kg, settings, recipe.device)
        network = recipe.fit(kg.facts)
        return TrainedModel(network, TrainingFacts.of(kg), fit_post_training(kg, network), classes=classes)

    return cached(_key(recipe, classes), device, make)


@exhaustion_as_error()
def with_fitted_confidence(
    kg: KnowledgeGraph, model: TrainedModel, retrain: Retrain | None = None, rounds: int = 1
) -> TrainedModel:
    """Return the model with a confidence that is fitted to its own real retrainings. Saving it keeps that.

    Each of the `rounds` is one retraining. A model from elsewhere needs `retrain(facts, seed)`.
    """
    check_model(model, kg)
    check_range(1, _MOST_ROUNDS, rounds=rounds)
    return replace(model, confidence=fitted_weights(kg, model, rounds, retrain)) if model.is_faithful else model


def _recipe(kg: KnowledgeGraph, settings: Settings, device: str) -> tuple[Recipe, list[str]]:
    """Return the recipe, and the classes that get vectors."""
    axiom_weights = MODELS[settings.model].axiom_weights
    guidance, classes = Guidance(), list[str]()
    if axiom_weights or settings.reasoned_negatives:
        guidance, classes = guidance_for(Reasoner(kg), axiom_weights)
    return Recipe(kg, settings, pick_device(device), guidance), classes


def _key(recipe: Recipe, classes: list[str]) -> list[object]:
    """Return all that decides the weights. Blank nodes have no part in it, since each reading names them anew."""
    guidance = _digests(table.cpu().numpy() for table in recipe.guidance.buffers())
    return [recipe.kg.fingerprint, guidance, classes, asdict(recipe.settings), recipe.device.type]


def _digests(arrays: Iterable[np.ndarray]) -> list[str]:
    return [hashlib.sha256(array.tobytes()).hexdigest() for array in arrays]


def _train(recipe: Recipe, classes: list[str], given: set[str], tune: float) -> TrainedModel:
    kg = recipe.kg
    check_memory(kg, recipe.settings, recipe.device)
    facts, valid = (kg.facts, kg.valid) if len(kg.valid) else hold_out(kg, recipe.settings.seed)
    singles = valid[:0]
    if len(facts) < len(kg.facts):  # these only teach the probability of a link whose ends have another
        facts, singles = hold_out_singly(kg, facts, recipe.settings.seed, len(valid) / len(kg.facts) / 2)
    if tune:
        recipe = replace(recipe, settings=tuned(recipe, facts, valid, tune, given))
    stops_early = len(valid) and "epochs" not in given
    network = recipe.fit_with_stopping(facts, valid) if stops_early else recipe.fit(facts)
    quality, calibration = _validate(kg, network, facts, valid, singles, classes)
    held_out = len(facts) < len(kg.facts)
    if held_out:
        network = replace(recipe, settings=network.settings).fit(kg.facts, "Training on every fact")
    fidelity = fit_post_training(kg, network)
    return TrainedModel(network, TrainingFacts.of(kg), fidelity, quality, held_out, calibration, classes)


@exhaustion_as_error()
def from_pykeen(
    kg: KnowledgeGraph, source: Any, training: Any = None, *, trust_pickle: bool = False, device: str = "auto"
) -> TrainedModel:
    """Take over a model that PyKEEN trained on the graph's facts.

    `source` is a pipeline's result, the folder that it was saved to, or a model; a model needs its `training`
    TriplesFactory too. A folder holds a pickle, which is opened only with `trust_pickle`.
    """
    check_graph(kg)
    return _taken_over(kg, pykeen.adopt(kg, pykeen.source_of(source, training, trust_pickle)), device)


@exhaustion_as_error()
def from_vectors(
    kg: KnowledgeGraph,
    entities: Any,
    relations: Any,
    entity_names: Sequence[str],
    relation_names: Sequence[str],
    scoring: str,
    *,
    device: str = "auto",
) -> TrainedModel:
    """Take over vectors that were trained on the graph's facts: two arrays with a row for each name.

    `scoring` is "complex", "distmult", "transe-l1", "transe-l2" or "rotate". If the vectors do not give back the
    graph's facts under it, they are refused.
    """
    check_graph(kg)
    arrays = vectors.Arrays(entities, relations, entity_names, relation_names)
    return _taken_over(kg, vectors.adopt(kg, arrays, scoring), device)


def _taken_over(kg: KnowledgeGraph, network: Model, device: str) -> TrainedModel:
    network.to(pick_device(device)).eval().requires_grad_(False)
    fidelity = fit_post_training(kg, network, foreign=True)
    quality, calibration = _validate(kg, network, kg.facts, kg.valid, kg.valid[:0], [])
    return TrainedModel(network, TrainingFacts.of(kg), fidelity, quality, calibration=calibration)


def open_model(
    kg: KnowledgeGraph,
    choice: str = "complex",
    *,
    effort: str | None = None,
    fit_confidence: bool | None = None,
    retrain: Retrain | None = None,
    seed: int = 0,
    device: str = "auto",
    trust_pickle: bool = False,
    scoring: str | None = None,
) -> TrainedModel:
    """Do as --model does. A known name is trained, or taken from the cache. A path is opened: a folder of ours or
    PyKEEN's, or an .npz file of vectors, which needs its `scoring`.
    """
    check_graph(kg)
    kg.require_facts()
    folder = Path(choice)
    if (folder.suffix.lower() == ".npz") != bool(scoring):
        raise KelpieError(f"--model FILE.npz and --scoring go together. The scorings are {', '.join(SCORINGS)}.")
    if not is_model_path(choice):
        effort = effort or Effort.NORMAL
        return train(kg, choice, effort=effort, fit_confidence=fit_confidence, seed=seed, device=device)
    if effort:
        raise KelpieError(f"The model in {folder} is trained already, so --effort does not apply. Leave it out.")
    if scoring:
        model = from_vectors(kg, *vectors.read_arrays(folder), scoring, device=device)
    elif (folder / PICKLE).exists():
        model = from_pykeen(kg, folder, trust_pickle=trust_pickle, device=device)
    else:
        model = load_model(folder, device)
    if not fit_confidence or model.confidence:
        return model
    if model.is_foreign:  # it cannot be saved, and so not cached
        return with_fitted_confidence(kg, model, retrain)
    check_model(model, kg)
    inputs = ["confidence", kg.fingerprint, model.weights_hash, asdict(model.settings)]
    return cached(inputs, device, lambda: with_fitted_confidence(kg, model))


def is_model_path(choice: str) -> bool:
    """Tell whether what is given for --model is a path, and not the name of a model, known or misspelt."""
    path = Path(choice)
    return choice not in MODELS and (len(path.parts) != 1 or path.exists() or path.suffix == ".npz")


def _validate(
    kg: KnowledgeGraph, network: Model, facts: Ids, valid: Ids, singles: Ids, classes: list[str]
) -> tuple[Metrics | None, Calibration | None]:
    if not len(valid):
        return None, None
    known = kg.index_of(facts, valid, singles)
    true = np.concatenate([valid, type_facts(kg, classes, kg.valid_types)])
    false = corrupted(true, np.concatenate([facts, singles, true, type_facts(kg, classes, kg.types)]))
    trained_on = kg.with_facts(facts) if len(facts) < len(kg.facts) else kg
    ranked = valid[:: math.ceil(len(valid) / max(1000, _MOST_SCORES // len(kg.entities)))]
    quality = measure_new_links_too(network, ranked, known, trained_on.stated)
    return quality, calibrate(Evidence(trained_on, network), valid, singles, fit_thresholds(network, true, false))
