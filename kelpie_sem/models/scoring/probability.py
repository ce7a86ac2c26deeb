"""The probability that a link which the graph lacks is true, if the graph lacks one in ten of the true links.

It is a logistic regression on the evidence. It learns to tell held-out facts from the model's other good answers.
"""

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from kelpie_sem.kg.index import Ids, both_rows
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.classification import fact_scores
from kelpie_sem.models.scoring.evidence import Evidence, log_shares
from kelpie_sem.models.scoring.logistic import chances_of, fit_logistic
from kelpie_sem.models.scoring.ranking import hide_known, rank_rows, score_queries

LACKING = 0.1

# What the development graphs have in common. A graph with few held-out facts stays near it.
EXPECTED = {
    "shares": 0.35,
    "mean_share": 1.0,
    "room": 0.5,
    "answers": 0.0,
    "unanswered": 0.0,
    "rule": 1.5,
    "rule_odds": 0.3,
    "intercept": -1.0,
}

_CANDIDATES = 10  # of each query
_MOST_TRUE = 600
_MOST_OTHERS = 1000
_MOST_LINKED = 300
_MOST_QUERIES = 6000
_FEWEST_QUERIES = 300
_PRODUCTS = 3e10  # multiplications to spend on scoring queries
_CEILINGS = (1, 0.8, 0.65, 0.5, 0.4)
_FIRMNESS = 2.0


@dataclass(frozen=True)
class Calibration:
    """What a model's scores mean, as fitted on facts that it was not trained on."""

    thresholds: list[float]  # for each relation: the least score of a plausible triple
    intercept: float
    weights: dict[str, float] = field(default_factory=dict)  # of the evidence
    slope: float = 0.0  # of the answer's log-odds in its query: a model saved by 0.1.0 has this, and no weights
    linked: dict[str, float] = field(default_factory=dict)  # the weights and intercept where the ends have a link

    def probabilities(self, evidence: Evidence, rows: Ids) -> np.ndarray:
        if not len(rows):
            return np.zeros(0)
        if self.weights:
            found = evidence.of(rows)
            features = np.column_stack([found[name] for name in self.weights])
            weights = np.array([*self.weights.values(), self.intercept])
            if_linked = np.array(list(self.linked.values())) if self.linked else weights
            is_linked = evidence.kg.stated.links(rows[:, 0], rows[:, 2])
            return np.where(is_linked, chances_of(features, if_linked), chances_of(features, weights))
        shares = log_shares(evidence.network, rows, evidence.kg.known)
        return chances_of((shares - np.log(-np.expm1(shares)))[:, None], np.array([self.slope, self.intercept]))

    def classify(self, model: Model, facts: Ids) -> np.ndarray:
        """Tell for each fact whether its score reaches its relation's threshold."""
        thresholds = np.array(self.thresholds)[facts[:, 1]]
        return np.asarray(fact_scores(model, facts) >= thresholds)


TYPICAL = Calibration([], EXPECTED["intercept"], {name: EXPECTED[name] for name in list(EXPECTED)[:-1]})


class _Sample(NamedTuple):
    rows: Ids
    weights: np.ndarray  # how many links each stands for


class _Answers(NamedTuple):
    rows: Ids
    appeal: np.ndarray
    is_linked: np.ndarray  # whether a stated fact joins the ends
    weight: float  # how many answers each stands for

    def drawn(self, linked: bool, most: int, random: np.random.Generator) -> _Sample:
        """Return some of one kind, the more likely ones more often."""
        appeal = self.appeal * (self.is_linked == linked)
        chances = np.minimum(1, most * appeal / max(appeal.sum(), 1e-12))
        is_drawn = random.random(len(appeal)) < chances
        return _Sample(self.rows[is_drawn], self.weight / chances[is_drawn])


def calibrate(evidence: Evidence, held_out: Ids, singles: Ids, thresholds: list[float]) -> Calibration:
    """Links whose ends have another link are fitted apart: the model scores them high, whether or not they are true.

    `singles` are further held-out facts of that kind.
    """
    random = np.random.default_rng(0)
    kg, all_held_out = evidence.kg, np.concatenate([held_out, singles])
    lacking = len(kg.facts) * LACKING / (1 - LACKING) / len(held_out)  # links, for each held-out fact
    is_linked = kg.stated.links(all_held_out[:, 0], all_held_out[:, 2])
    answers = _good_answers(evidence, all_held_out, random)

    weights = np.array(list(EXPECTED.values()))
    fits = []
    for linked, most in ((False, _MOST_OTHERS), (True, _MOST_LINKED)):
        true = _true_links(evidence, all_held_out[is_linked == linked], lacking, random)
        weights = _fitted(evidence, true, answers.drawn(linked, most, random), weights)
        fits.append(dict(zip(EXPECTED, weights.tolist(), strict=True)))
    return Calibration(thresholds, fits[0].pop("intercept"), fits[0], linked=fits[1])


def _fitted(evidence: Evidence, true: _Sample, others: _Sample, expected: np.ndarray) -> np.ndarray:
    """Some of the other answers are true as well. So the share that is held out has a ceiling, which is fitted too."""
    if not len(true.rows) or not len(others.rows):
        return expected
    found = evidence.of(np.concatenate([true.rows, others.rows]))
    features = np.column_stack([found[name] for name in TYPICAL.weights])
    truths = np.arange(len(features)) < len(true.rows)
    importance = np.concatenate([true.weights, others.weights]) / true.weights[0] / 2  # a fact has two rows

    def fitted(ceiling: float) -> tuple[float, np.ndarray]:
        shift = np.append(np.zeros(features.shape[1]), math.log(ceiling))  # from all that is lacking, to a tenth
        own = fit_logistic(
            features, truths, importance=importance, expected=expected - shift, firmness=_FIRMNESS, ceiling=ceiling
        )
        chances = ceiling * chances_of(features, own)
        return float(importance @ np.log(np.where(truths, chances, 1 - chances) + 1e-12)), own + shift

    return max(map(fitted, _CEILINGS), key=lambda each: each[0])[1]


def _true_links(evidence: Evidence, held_out: Ids, lacking: float, random: np.random.Generator) -> _Sample:
    """Return those of some held-out rows that `_good_answers` could have had. Each fact stands for `lacking` links."""
    rows = random.permutation(both_rows(held_out))[: min(2 * _MOST_TRUE, _affordable(evidence.network))]
    weight = 2 * len(held_out) * lacking / max(1, len(rows))
    usual = {*map(tuple, evidence.traits.usual_queries(np.unique(rows[:, 0])).tolist())}
    is_usual = np.array([(entity, role) in usual for entity, role, _ in rows.tolist()], dtype=bool)
    rows = rows[is_usual & (rank_rows(evidence.network, rows, evidence.kg.stated)[0] <= _CANDIDATES)]
    return _Sample(rows[:_MOST_TRUE], np.full(min(len(rows), _MOST_TRUE), weight * max(1, len(rows) / _MOST_TRUE)))


def _good_answers(evidence: Evidence, held_out: Ids, random: np.random.Generator) -> _Answers:
    """Return the best answers to some of the usual queries, but for the held-out ones."""
    kg, network = evidence.kg, evidence.network
    entities = random.permutation(len(kg.entities))[:_MOST_QUERIES]
    all_queries = evidence.traits.usual_queries(entities)
    queries = random.permutation(all_queries)[: _affordable(network)]
    weight = len(kg.entities) / len(entities) * len(all_queries) / len(queries)

    width = min(_CANDIDATES, len(kg.entities))
    answers = np.zeros((len(queries), width), dtype=np.int64)
    shares = np.zeros((len(queries), width))
    for part, scores in score_queries(network, queries):
        hide_known(network, scores, queries[part], kg.stated)
        best = scores.mul_(network.settings.post_scale).softmax(1).nan_to_num_(0).topk(width)
        shares[part], answers[part] = best.values.cpu().numpy(), best.indices.cpu().numpy()
    appeal = np.sqrt(shares * np.exp(evidence.traits.log_room(queries))[:, None]).ravel()
    rows = np.column_stack([queries.repeat(width, 0), answers.ravel()])
    appeal[kg.index_of(held_out).holds(rows)] = 0
    return _Answers(rows, appeal, kg.stated.links(rows[:, 0], rows[:, 2]), weight)


def _affordable(network: Model) -> int:
    """Return how many queries may be scored."""
    return int(np.clip(_PRODUCTS / network.entities.numel(), _FEWEST_QUERIES, _MOST_QUERIES))
