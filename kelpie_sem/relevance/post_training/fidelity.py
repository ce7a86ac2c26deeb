"""Fitting post-training to a model: an unedited mimic should answer as its entity does."""

from dataclasses import replace

import numpy as np
import torch

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Row
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import hide_known, on, score_queries
from kelpie_sem.relevance.edits import Edit, Request
from kelpie_sem.relevance.engine import RelevanceEngine

_PROBES = 48
_MOST_FACTS = 100  # of a probe's entity; hubs would take most of the time
_CHANGES = [("post_rate", 1 / 3), ("post_rate", 3), ("post_steps", 2)]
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
    requests = _probes(kg, model, random)
    best = model.settings
    best_fidelity = _fidelity(kg, model, requests)
    for _ in range(_PASSES):
        start = best
        for name, factor in _CHANGES + (_FOREIGN_CHANGES if foreign else []):
            if best_fidelity < _GOOD_ENOUGH:
                value = getattr(best, name)
                model.settings = replace(best, **{name: type(value)(value * factor)})
                if (fidelity := _fidelity(kg, model, requests)) > best_fidelity + _LEAST_GAIN:
                    best, best_fidelity = model.settings, fidelity
        if best is start:
            break
    model.settings = best
    return best_fidelity


def _fidelity(kg: KnowledgeGraph, model: Model, requests: list[Request]) -> float:
    ranks = [effect.before.rank for (effect,) in RelevanceEngine(kg, model).effects(requests)]
    return float(np.mean(np.reciprocal(ranks, dtype=float))) if ranks else 0.0


def _probes(kg: KnowledgeGraph, model: Model, random: np.random.Generator) -> list[Request]:
    """Return the best new answers to some queries: the third with the widest margins, since a near tie says little."""
    queries = kg.stated.queries
    light = queries[kg.stated.degrees[queries[:, 0]] <= max(_MOST_FACTS, np.median(kg.stated.degrees))]
    queries = light[random.choice(len(light), min(len(light), 3 * _PROBES), replace=False)]
    found = []
    for part, scores in score_queries(model, queries):
        hide_known(model, scores, queries[part], kg.stated)
        values, answers = (column.tolist() for column in scores.topk(min(2, scores.shape[1])))
        for (entity, role), top, best in zip(queries[part].tolist(), values, answers, strict=True):
            if top[0] > -np.inf:
                found.append((top[-1] - top[0], Row(entity, role, best[0])))
    return [Request(row, [Edit()]) for _, row in sorted(found)[: min(_PROBES, -(-len(found) // 3))]]


def _logit_scale(kg: KnowledgeGraph, model: Model, random: np.random.Generator) -> float:
    """Return the factor on scores under which a softmax best fits some training facts."""
    rows = kg.stated.rows[random.integers(len(kg.stated.rows), size=64)]
    order, parts = zip(*score_queries(model, rows), strict=True)
    scores, answers = torch.cat(parts), on(model, rows[np.concatenate(order), 2])
    scales = 1.5 ** np.arange(7) / max(float(scores.std(1).mean()), 1e-9) / 2
    return float(min(scales, key=lambda scale: float(torch.nn.functional.cross_entropy(scores * scale, answers))))
