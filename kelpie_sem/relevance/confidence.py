"""The chance that an edit's effect holds when the model is really retrained.

It is a logistic regression on the engine's margins, fitted to real retrainings by benchmarks/confidence.py.
"""

import math

from kelpie_sem.relevance.edits import Effect

HIGH = 0.9

_HUB = 300  # facts of an answer, at which an estimate counts half

# Of the features in turn, then the intercept, for the log-odds that the answer is first after retraining.
# The adaptive method (True) has its own, since its mimics differ and its search is keener.
WEIGHTS = {False: (2.1, 0.46, 0.06, 1.36, -1.15, -6.22, 0.7), True: (1.5, 1.29, -0.68, 1.9, -0.99, -4.89, 0.18)}


def features(effect: Effect, scale: float) -> list[float]:
    """Margins are taken as logits, and their long tails are drawn in.

    The change in the odds against all rivals foretells more than the margin alone, since another seed brings
    another best rival. Both count for less when the answer is a hub: retraining mostly restores those.
    """
    if effect.after.is_guess:
        return [0.0, 0.0, 0.0, 0.0, 0.0, 1.0]
    after, before, real = (math.asinh(scale * each.margin) for each in (effect.after, effect.before, effect.real))
    trust = _HUB / (_HUB + effect.answer_facts)
    return [trust * math.asinh(effect.after.odds - effect.before.odds), trust * after, before, real, trust, 0.0]


def log_odds_of_first(effect: Effect, scale: float, adaptive: bool) -> float:
    return math.fsum(w * x for w, x in zip(WEIGHTS[adaptive], [*features(effect, scale), 1], strict=True))
