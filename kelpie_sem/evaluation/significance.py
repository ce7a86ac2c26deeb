"""Whether two sets of results on the same predictions differ by more than chance."""

from collections.abc import Hashable, Mapping

import numpy as np
lazy from scipy.stats import monte_carlo_test

SIGNIFICANT = 0.05

_FLIPS = 10_000


def paired_p(first: Mapping[Hashable, float], second: Mapping[Hashable, float]) -> float | None:
    """Return the two-sided p-value that the values of the same predictions differ by chance alone."""
    differences = np.array([value - second[prediction] for prediction, value in first.items() if prediction in second])
    if not len(differences):
        return None
    random = np.random.default_rng(0)

    def with_flipped_signs(size: tuple[int, ...]) -> np.ndarray:
        return np.where(random.integers(2, size=size, dtype=np.int8), differences, -differences)

    def distance_from_zero(values: np.ndarray, axis: int) -> np.ndarray:
        return np.abs(values.sum(axis)).round(9)  # rounding must not break a tie

    test = monte_carlo_test(
        differences, with_flipped_signs, distance_from_zero, n_resamples=_FLIPS, alternative="greater"
    )
    return float(test.pvalue)
