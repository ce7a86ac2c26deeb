"""Logistic regression, drawn towards the weights that are expected."""

import numpy as np

_ROUNDS = 40


def chances_of(features: np.ndarray, weights: np.ndarray) -> np.ndarray:
    """The last of the weights is the intercept."""
    return np.asarray(1 + np.tanh((features @ weights[:-1] + weights[-1]) / 2)) / 2


def fit_logistic(
    features: np.ndarray,
    truths: np.ndarray,
    *,
    importance: np.ndarray | float = 1.0,
    expected: np.ndarray | float = 0.0,
    firmness: np.ndarray | float = 0.1,
    ceiling: float = 1.0,
) -> np.ndarray:
    """Return the weights, then the intercept, by Fisher scoring. `firmness` is the precision of their prior.

    With a `ceiling`, only that share of the true cases are marked in `truths`.
    """
    design = np.column_stack([features, np.ones(len(features))]).astype(np.float64)  # (cases, weights)
    weights = np.zeros(design.shape[1]) + expected
    for _ in range(_ROUNDS):
        fit = chances_of(design[:, :-1], weights)
        unmarked = (1 - fit) / np.maximum(1 - ceiling * fit, 1e-12)  # the share of unmarked cases that are false
        slopes = design.T @ (importance * (truths - ceiling * fit) * unmarked) - firmness * (weights - expected)
        information = design.T * (importance * ceiling * fit * (1 - fit) * unmarked) @ design
        step = np.linalg.solve(information + firmness * np.eye(len(weights)), slopes)
        weights += step / max(1, np.abs(step).max())
    return weights
