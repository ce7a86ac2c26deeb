"""What a score means: a threshold for calling a triple true, and the probability of being a missing answer."""

import math
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor

from kelpie_sem.kg.index import FactIndex, Ids, both_rows
from kelpie_sem.kg.roles import role_of
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import Metrics, hide_known, on, score_queries

_MOST_FACTS = 1000  # to fit the probability on
_CANDIDATES = 20  # of each query
_FEWEST_FOR_THRESHOLD = 5  # facts of a relation; one with fewer takes the threshold of all
_TRIES = 10


@dataclass(frozen=True)
class Calibration:
    """Fitted on validation facts. The probability is logistic in an answer's log-odds against the query's
    other unknown answers: if the query has one answer that the graph lacks, the chance that it is this one.
    """

    thresholds: list[float]  # for each relation
    slope: float
    intercept: float

    def probabilities(self, model: Model, rows: Ids, known: FactIndex) -> np.ndarray:
        found = np.zeros(len(rows))
        for part, scores in score_queries(model, rows):
            odds = _log_odds(_among_unknown(model, scores, rows[part], known), on(model, rows[part, 2:]))
            found[part] = (self.slope * odds[:, 0] + self.intercept).sigmoid().cpu().numpy()
        return found

    def classify(self, model: Model, facts: Ids) -> np.ndarray:
        """Tell for each fact whether its score reaches its relation's threshold."""
        return np.asarray(fact_scores(model, facts) >= np.array(self.thresholds)[facts[:, 1]])


def calibrate(model: Model, valid: Ids, false: Ids, known: FactIndex) -> Calibration:
    """Fit to true and false facts that the model was not trained on. Type facts count for thresholds only."""
    true_scores, false_scores = fact_scores(model, valid), fact_scores(model, false)
    thresholds = [best_threshold(true_scores, false_scores)] * (len(model.relations) // 2)
    for relation in np.flatnonzero(np.bincount(valid[:, 1]) >= _FEWEST_FOR_THRESHOLD):
        thresholds[relation] = best_threshold(
            true_scores[valid[:, 1] == relation], false_scores[false[:, 1] == relation]
        )
    links = valid[valid[:, 2] < known.entity_count]
    rows = both_rows(links[:: math.ceil(len(links) / _MOST_FACTS)])
    odds, truths = [], []
    for part, scores in score_queries(model, rows):
        scores = _among_unknown(model, scores, rows[part], known)
        best = scores.topk(min(_CANDIDATES, scores.shape[1]))
        odds.append(_log_odds(scores, best.indices)[best.values.isfinite()])
        truths.append((best.indices == on(model, rows[part, 2:]))[best.values.isfinite()])
    return Calibration(
        thresholds, *fit_logistic(torch.cat(odds)[:, None].cpu().numpy(), torch.cat(truths).cpu().numpy())
    )


def fit_logistic(features: np.ndarray, truths: np.ndarray) -> list[float]:
    """Return the weights of a logistic regression, then its intercept, by Newton's method with a weak prior."""
    design = np.column_stack([features, np.ones(len(features))]).astype(np.float64)
    weights = np.zeros(design.shape[1])
    prior = 0.1
    for _ in range(30):
        fit = (1 + np.tanh(design @ weights / 2)) / 2
        curvature = design.T * (fit * (1 - fit)) @ design + prior * np.eye(len(weights))
        step = np.linalg.solve(curvature, design.T @ (truths - fit) - prior * weights)
        weights += step / max(1, np.abs(step).max())
    return [float(weight) for weight in weights]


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


def _among_unknown(model: Model, scores: Tensor, rows: Ids, known: FactIndex) -> Tensor:
    """Leave each row's answer, and the entities that are not known to answer its query."""
    answers = on(model, rows[:, 2:])
    target = scores.gather(1, answers)
    hide_known(model, scores, rows, known)
    return scores.scatter_(1, answers, target).mul_(model.settings.post_scale)


def _log_odds(logits: Tensor, columns: Tensor) -> Tensor:
    share = (logits.gather(1, columns) - logits.logsumexp(1, keepdim=True)).clamp(-30, -1e-6)
    return share - (-share.expm1()).log()
