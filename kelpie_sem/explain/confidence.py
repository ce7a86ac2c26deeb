"""The chance that an edit's effect holds when the model is really retrained.

It is a logistic regression on the engine's margins, fitted to real retrainings by benchmarks/confidence.py.
"""

import math

from ..relevance.edits import Effect

HIGH = 0.85

# Of the features in turn, then the intercept, for the log-odds that the answer is first after retraining.
WEIGHTS = {
    False: (1.51, -0.85, 0.27, -3.99, 0.03),  # the published methods
    True: (1.83, -1.18, 1.2, -4.54, -0.77),  # the adaptive method, whose mimics differ and whose search is keener
}


def features(effect: Effect, scale: float) -> list[float]:
    """Margins are taken as logits, and their long tails are drawn in."""
    if effect.after.is_guess:
        return [0.0, 0.0, 0.0, 1.0]
    return [*(math.asinh(scale * each.margin) for each in (effect.after, effect.before, effect.real)), 0.0]


def log_odds_of_first(effect: Effect, scale: float, adaptive: bool) -> float:
    return math.fsum(w * x for w, x in zip(WEIGHTS[adaptive], [*features(effect, scale), 1], strict=True))
