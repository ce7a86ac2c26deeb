"""Training a model that is ready to be explained."""

from dataclasses import asdict

from .kg.graph import KnowledgeGraph
from .models.cache import cached
from .models.defaults import settings_for
from .models.devices import pick_device
from .models.ranking import measure
from .models.settings import Settings
from .models.trained import TrainedModel, TrainingFacts
from .models.training import fit, fit_with_stopping, hold_out


def train(
    kg: KnowledgeGraph,
    model: str = "complex",
    *,
    dim: int | None = None,
    epochs: int | None = None,
    rate: float | None = None,
    seed: int = 0,
    device: str = "auto",
    cache: bool = True,
) -> TrainedModel:
    """Train a model on the graph's facts, or take it from the cache.

    Training stops when the validation MRR does, unless `epochs` is given. A graph without validation facts
    has a few held out for a first training; the model returned is trained anew on every fact.
    """
    kg.require_facts()
    settings = settings_for(kg, model, dim=dim, epochs=epochs, rate=rate, seed=seed)
    stops_early = epochs is None

    def make() -> TrainedModel:
        return _train(kg, settings, stops_early, device)

    inputs = [kg.fingerprint, kg.valid.tolist(), asdict(settings), stops_early, pick_device(device).type]
    return cached(inputs, device, make) if cache else make()


def _train(kg: KnowledgeGraph, settings: Settings, stops_early: bool, device_name: str) -> TrainedModel:
    device = pick_device(device_name)
    facts, valid = (kg.facts, kg.valid) if len(kg.valid) else hold_out(kg, settings.seed)
    if stops_early and len(valid):
        network = fit_with_stopping(kg, facts, valid, settings, device)
    else:
        network = fit(kg, facts, settings, device)
    quality = measure(network, valid, kg.index_of(facts, valid)) if len(valid) else None
    held_out = len(facts) < len(kg.facts)
    if held_out:
        network = fit(kg, kg.facts, network.settings, device, "Training on every fact")
    return TrainedModel(network, TrainingFacts.of(kg), quality, held_out)
