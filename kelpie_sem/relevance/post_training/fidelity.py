"""Fitting post-training to a model: an unedited mimic should answer as its entity does."""

import math
from dataclasses import replace
from typing import Any

import numpy as np
import torch

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Row
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import hide_known, on, score_queries
from kelpie_sem.relevance.edits import NO_EDIT
from kelpie_sem.relevance.post_training.descent import Descent
from kelpie_sem.relevance.post_training.training_sets import training_set
from kelpie_sem.relevance.standings import Contest, standings_of

_PROBES = 48
_MOST_FACTS = 100  # of a probe's entity; hubs would take most of the time
_CHANGES: list[tuple[str, Any]] = [("post_rate", 1 / 3), ("post_rate", 3), ("post_steps", 2)]
_FOREIGN_CHANGES = [("post_scale", 1 / 3), ("post_scale", 3)]
_PASSES = 2
_GOOD_ENOUGH = 0.9
_LEAST_GAIN = 0.02  # with so few probes, a smaller one is noise


def fit_post_training(kg: KnowledgeGraph, model: Model, foreign: bool = False) -> float:
    """Set the model's post-training steps and rate, and return its fidelity: the MRR that mimics give to
    their entities' clear first answers. A `foreign` model was trained with a loss other than ours.
    """
    random = np.random.default_rng(model.settings.seed)
    kg = kg.without_held_out()
    if foreign:
        size = float(model.entities.square().mean().sqrt())
        model.settings = replace(model.settings, post_rate=size, post_scale=_logit_scale(kg, model, random))
    probes = _probes(kg, model, random)
    changes = _CHANGES + _FOREIGN_CHANGES if foreign else _CHANGES
    best = model.settings
    best_fidelity = _fidelity(kg, model, probes)
    for _ in range(_PASSES):
        start = best
        for name, factor in changes:
            if best_fidelity >= _GOOD_ENOUGH:
                break
            model.settings = replace(best, **{name: getattr(best, name) * factor})
            fidelity = _fidelity(kg, model, probes)
            if fidelity > best_fidelity + _LEAST_GAIN:
                best, best_fidelity = model.settings, fidelity
        if best is start:
            break
    model.settings = best
    return best_fidelity


def _fidelity(kg: KnowledgeGraph, model: Model, probes: list[Row]) -> float:
    if not probes:
        return 0.0
    sets = [training_set(model, kg.stated, row.entity, [NO_EDIT], discount_echoes=False) for row in probes]
    mimics = Descent(model, model.settings.post_steps, exact=False, seed=0).train(sets)
    standings = standings_of(model, kg.known, list(map(Contest, probes)), torch.cat(mimics))
    return float(np.mean([1 / standing.rank for standing in standings]))


def _probes(kg: KnowledgeGraph, model: Model, random: np.random.Generator) -> list[Row]:
    """Return the best new answers to some queries: the third with the widest margins, since a near tie says little."""
    degrees = kg.stated.degrees
    is_light = degrees[kg.stated.queries[:, 0]] <= max(_MOST_FACTS, np.median(degrees))
    light = kg.stated.queries[is_light]
    queries = light[random.choice(len(light), min(len(light), 3 * _PROBES), replace=False)]
    margins: dict[Row, float] = {}
    for positions, scores in score_queries(model, queries):
        hide_known(model, scores, queries[positions], kg.stated)
        top = scores.topk(min(2, scores.shape[1]))
        for query, best, answers in zip(
            queries[positions].tolist(), top.values.tolist(), top.indices.tolist(), strict=True
        ):
            if best[0] > -np.inf:
                margins[Row(query[0], query[1], answers[0])] = best[0] - best[-1]
    widest_first = sorted(margins, key=lambda row: (-margins[row], row))
    return widest_first[: math.ceil(len(margins) / 3)]


def _logit_scale(kg: KnowledgeGraph, model: Model, random: np.random.Generator) -> float:
    """Return the factor on scores under which a softmax best fits some training facts."""
    rows = kg.stated.rows[random.integers(len(kg.stated.rows), size=64)]
    order, parts = zip(*score_queries(model, rows), strict=True)
    scores = torch.cat(parts)
    answers = on(model, rows[np.concatenate(order), 2])
    scales = 1.5 ** np.arange(7) / max(float(scores.std(1).mean()), 1e-9) / 2
    return float(min(scales, key=lambda scale: float(torch.nn.functional.cross_entropy(scores * scale, answers))))
