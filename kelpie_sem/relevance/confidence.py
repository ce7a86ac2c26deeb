"""The chance that an answer is first when the model is really retrained with an edit.

It is a logistic regression on the engine's margins and the question's backdrop. Its weights are the model's own, if
probing.py has fitted them. Otherwise they are those of its family in confidence.json, which gives their origin.
"""

import json
import math
from collections.abc import Mapping
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from kelpie_sem.models.base import Bilinear, Model
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.relevance.backdrop import Backdrop
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.estimator import Mimicry
from kelpie_sem.relevance.standings import Effect

HIGH = 0.9  # the confidence at which a claim is accepted
EVEN = 0.5
IN_REACH = 0.5  # the confidence of a first guess, below which further search hardly ever gets an edit accepted
MIMICRIES = {"published": Mimicry(), "adaptive": Mimicry(both_ends=True, discount_echoes=True)}  # by regression

Weights = dict[str, dict[str, float]]

_HALF_TRUSTED = 300  # facts of an answer, at which an estimate counts half


class Features(NamedTuple):
    """Margins are taken as logits, and their long tails are drawn in by asinh.

    The change in the odds against all rivals foretells more than the margin alone, since another seed brings
    another best rival. Both count for less when the answer is a hub: retraining mostly restores those.
    """

    odds_change: float = 0.0
    odds_after: float = 0.0
    margin_after: float = 0.0
    margin_before: float = 0.0
    real_margin: float = 0.0
    trust: float = 0.0
    popularity: float = 0.0
    rule_left: float = 0.0  # the strength of the best rule that the edit leaves a grounding of
    link_left: float = 0.0
    adds: float = 0.0
    is_noise: float = 0.0
    is_noise_with_a_hub: float = 0.0  # such an answer has a long vector, which even noise may put first

    @classmethod
    def of(cls, effect: Effect, edit: Edit, backdrop: Backdrop, scale: float) -> Features:
        trust = _HALF_TRUSTED / (_HALF_TRUSTED + effect.answer_facts)
        if effect.after.is_noise:
            return cls(is_noise=1.0, is_noise_with_a_hub=float(effect.answer_facts > _HALF_TRUSTED / 2))
        return cls(
            odds_change=trust * math.asinh(effect.after.odds - effect.before.odds),
            odds_after=math.asinh(effect.after.odds),
            margin_after=trust * math.asinh(scale * effect.after.margin),
            margin_before=math.asinh(scale * effect.before.margin),
            real_margin=math.asinh(scale * effect.real.margin),
            trust=trust,
            popularity=backdrop.popularity,
            rule_left=backdrop.strength_after(edit),
            link_left=float(backdrop.is_linked_after(edit)),
            adds=float(bool(edit.added)),
        )


WEIGHT_NAMES = (*Features._fields, "intercept")


def log_odds_of_first(features: Features, model: TrainedModel, name: str) -> float:
    """`name` is that of a regression, and so of a way to make mimics."""
    weights = model.confidence.get(name) or shipped_weights(name, model.network)
    return regression(weights, features)


def regression(weights: Mapping[str, float], features: NamedTuple) -> float:
    """Return the log-odds. The weights have the names of the features' fields."""
    terms = [weights.get(field, 0) * value for field, value in zip(features._fields, features, strict=True)]
    return math.fsum([*terms, weights.get("intercept", 0)])


def family_of(network: Model) -> str:
    if isinstance(network, Bilinear):
        return "bilinear"
    return "neural" if network.dot_product else "distance"


def shipped_weights(name: str, network: Model) -> dict[str, float]:
    return _shipped()[name]["weights"][family_of(network)]


@cache
def _shipped() -> dict[str, Any]:
    return json.loads(files("kelpie_sem.relevance").joinpath("confidence.json").read_bytes())["regressions"]
