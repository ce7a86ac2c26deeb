"""Finding the model that stored explanations are about."""

from collections.abc import Sequence
from dataclasses import asdict

from kelpie_sem.errors import KelpieError, validated
from kelpie_sem.evaluation.claims import claims_of
from kelpie_sem.explain.explanation import Explanation, check_explained_by
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.modelling import open_model, train, train_again
from kelpie_sem.models.identity import ModelIdentity
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.settings import Settings
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.models.training.defaults import Effort, settings_for


def explained_model(
    kg: KnowledgeGraph,
    explanations: Sequence[Explanation],
    choice: str | None = None,
    *,
    effort: str | None = None,
    seed: int = 0,
    device: str = "auto",
    trust_pickle: bool = False,
    scoring: str | None = None,
) -> TrainedModel:
    """As `open_model`, but by default the model that the explanations name, and never another.

    `effort` and `seed` serve only for explanations that name none, such as another tool's.
    """
    claims_of(kg, [each for each in explanations if not each.is_unanswered])  # refused before any training
    named = next((each.model for each in explanations if each.model), None)
    if named:
        _check_named(kg, named, choice)
    if named and (choice is None or choice in MODELS):
        model = _as_named(kg, validated(Settings, dict(named.settings), "model.settings"), device)
    else:
        model = open_model(
            kg, choice or "complex", effort=effort, seed=seed, device=device, trust_pickle=trust_pickle, scoring=scoring
        )
    check_explained_by(model.identity, explanations)
    return model


def _check_named(kg: KnowledgeGraph, named: ModelIdentity, choice: str | None) -> None:
    if named.supposed:
        raise KelpieError("The explanations rest on supposed facts. Train a model on all the facts, and explain that.")
    if named.graph != kg.fingerprint:
        raise KelpieError(
            "The explanations belong to another graph: their model was trained on other facts. "
            "Give the files that were explained."
        )
    name = str(named.settings.get("model"))
    if choice in MODELS and choice != name:
        raise KelpieError(f"The explanations are of a {name} model, not of {choice}. Leave out --model.")
    if choice is None and name not in MODELS:
        raise KelpieError(f"The explanations are of a {name} model. Give its folder or file with --model.")


def _as_named(kg: KnowledgeGraph, settings: Settings, device: str) -> TrainedModel:
    """A model with default settings is likely to be in the cache. Any other is trained again from its settings."""
    wanted = ModelIdentity(kg.fingerprint, asdict(settings))
    for effort in Effort:
        usual = settings_for(kg, settings.model, effort, seed=settings.seed, epochs=settings.epochs)
        if not wanted.difference_from(ModelIdentity(kg.fingerprint, asdict(usual))):
            model = train(kg, settings.model, effort=effort, seed=settings.seed, device=device)
            if not wanted.difference_from(model.identity):
                return model
    return train_again(kg, settings, device)
