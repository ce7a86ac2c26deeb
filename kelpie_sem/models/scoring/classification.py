"""Calling a triple true or false by its score."""

import numpy as np

from kelpie_sem.kg.index import Ids
from kelpie_sem.kg.roles import role_of
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import Metrics, on

_FEWEST_FOR_THRESHOLD = 5  # facts of a relation; one with fewer takes the threshold of all
_TRIES = 10


def fit_thresholds(model: Model, true: Ids, false: Ids) -> list[float]:
    """Return a threshold for each relation, from true and false facts that the model was not trained on."""
    true_scores, false_scores = fact_scores(model, true), fact_scores(model, false)
    thresholds = [best_threshold(true_scores, false_scores)] * (len(model.relations) // 2)
    for relation in np.flatnonzero(np.bincount(true[:, 1]) >= _FEWEST_FOR_THRESHOLD):
        thresholds[relation] = best_threshold(
            true_scores[true[:, 1] == relation], false_scores[false[:, 1] == relation]
        )
    return thresholds


def best_threshold(true: np.ndarray, false: np.ndarray) -> float:
    """Return the threshold of the best accuracy, midway between two neighbouring scores."""
    scores = np.unique(np.concatenate([true, false]).astype(np.float64))
    options = np.concatenate([scores[:1], (scores[1:] + scores[:-1]) / 2])
    right = np.searchsorted(np.sort(false), options) - np.searchsorted(np.sort(true), options)
    return float(options[right.argmax()])


def classification_metrics(on_true: np.ndarray, on_false: np.ndarray) -> Metrics:
    """Return the metrics of a classifier, from what it says of true and of false facts."""
    hits, alarms = int(on_true.sum()), int(on_false.sum())
    return {
        "accuracy": (hits + len(on_false) - alarms) / (len(on_true) + len(on_false)),
        "precision": hits / max(1, hits + alarms),
        "recall": hits / len(on_true),
        "fpr": alarms / max(1, len(on_false)),
    }


def corrupted(facts: Ids, known: Ids, seed: int = 0) -> Ids:
    """Return a false fact for most facts: one end is replaced by another that this relation has at that end.

    Those are harder than uniform entities, which the range of a relation mostly gives away.
    """
    random = np.random.default_rng(seed)
    false = []
    for relation in np.unique(facts[:, 1]):
        own, pool = facts[facts[:, 1] == relation], known[known[:, 1] == relation]
        taken = pool[:, 0] << 32 | pool[:, 2]
        for _ in range(_TRIES):
            ends = 2 * random.integers(2, size=len(own))  # the column to replace: the subject's or the object's
            draws = own.copy()
            draws[np.arange(len(own)), ends] = pool[random.integers(len(pool), size=len(own)), ends]
            is_true = np.isin(draws[:, 0] << 32 | draws[:, 2], taken)
            false.append(draws[~is_true])
            if not len(own := own[is_true]):
                break
    return np.concatenate(false)


def fact_scores(model: Model, facts: Ids) -> np.ndarray:
    scores = [np.zeros(0, dtype=np.float32)]
    for start in range(0, len(facts), 1024):
        s, relation, o = on(model, facts[start : start + 1024]).T
        scores.append(
            model.score(model.entities[s], model.relations[role_of(relation)], model.entities[o]).cpu().numpy()
        )
    return np.concatenate(scores)
