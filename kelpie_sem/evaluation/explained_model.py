"""Finding the model that stored explanations are about."""

from collections.abc import Sequence

from kelpie_sem.errors import KelpieError
from kelpie_sem.evaluation.claims import claims_of
from kelpie_sem.explain.explanation import Explanation, check_explained_by
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.modelling import open_model
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.trained import TrainedModel


def explained_model(
    kg: KnowledgeGraph,
    explanations: Sequence[Explanation],
    choice: str | None = None,
    *,
    seed: int = 0,
    device: str = "auto",
    trust_pickle: bool = False,
) -> TrainedModel:
    """As `open_model`, but by default the model that the explanations name, and never another.

    `seed` serves only for explanations that name none, such as another tool's.
    """
    claims_of(kg, [each for each in explanations if not each.is_unanswered])  # refused before any training
    named = next((each.model for each in explanations if each.model), None)
    if named:
        if named.graph != kg.fingerprint:
            raise KelpieError(
                "The explanations belong to another graph: their model was trained on other facts. "
                "Give the files that were explained."
            )
        name = str(named.settings.get("model"))
        if choice in MODELS and choice != name:
            raise KelpieError(f"The explanations are of a {name} model, not of {choice}. Leave out --model.")
        if choice is None and name not in MODELS:
            raise KelpieError(f"The explanations are of a {name} model. Give its folder with --model DIR.")
        choice = choice or name
        seed = named.settings.get("seed", seed)
    model = open_model(kg, choice or "complex", seed=seed, device=device, trust_pickle=trust_pickle)
    check_explained_by(model.identity, explanations)
    return model
