"""The chance that an answer is first when the model is really retrained with an edit.

It is a logistic regression on the engine's margins. confidence.json has the weights, and where they come from.
"""

import json
import math
from functools import cache
from importlib.resources import files
from typing import NamedTuple

from kelpie_sem.relevance.standings import Effect

HIGH = 0.9

_HALF_TRUSTED = 300  # facts of an answer, at which an estimate counts half


class Features(NamedTuple):
    """Margins are taken as logits, and their long tails are drawn in by asinh.

    The change in the odds against all rivals foretells more than the margin alone, since another seed brings
    another best rival. Both count for less when the answer is a hub: retraining mostly restores those.
    """

    odds_change: float = 0.0
    margin_after: float = 0.0
    margin_before: float = 0.0
    real_margin: float = 0.0
    trust: float = 0.0
    is_noise: float = 0.0

    @classmethod
    def of(cls, effect: Effect, scale: float) -> "Features":
        if effect.after.is_noise:
            return cls(is_noise=1.0)
        trust = _HALF_TRUSTED / (_HALF_TRUSTED + effect.answer_facts)
        return cls(
            odds_change=trust * math.asinh(effect.after.odds - effect.before.odds),
            margin_after=trust * math.asinh(scale * effect.after.margin),
            margin_before=math.asinh(scale * effect.before.margin),
            real_margin=math.asinh(scale * effect.real.margin),
            trust=trust,
        )


def log_odds_of_first(effect: Effect, scale: float, weights: str) -> float:
    """`scale` turns the model's scores into logits, and `weights` names a regression."""
    return regression(weights, Features.of(effect, scale))


def regression(name: str, features: NamedTuple) -> float:
    """Return the log-odds that a named regression gives. Its weights have the names of the features' fields."""
    weights = _weights()[name]
    terms = [weights[field] * value for field, value in zip(features._fields, features, strict=True)]
    return math.fsum([*terms, weights["intercept"]])


@cache
def _weights() -> dict[str, dict[str, float]]:
    return json.loads(files("kelpie_sem.relevance").joinpath("confidence.json").read_bytes())["weights"]
