"""Fit the weights in kelpie_sem/relevance/confidence.json to real retrainings, on the development graphs alone.

python benchmarks/confidence.py

The adaptive search stops on the confidence, so its outcomes, and the fit, depend a little on the present weights.
"""

import json
from collections.abc import Callable
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from typing import Any

import numpy as np
import torch
from development import core_with_classes, dense_core, royalty_with_genders
from graphs import GRAPHS

import kelpie_sem
from kelpie_sem.evaluation.claims import claims_of
from kelpie_sem.models.scoring.probability import fit_logistic
from kelpie_sem.relevance.confidence import Features
from kelpie_sem.relevance.standings import Effect

MODELS = [
    (GRAPHS["dbpedia15k"].load, "complex", {"dim": 64, "epochs": 6}),
    (partial(dense_core, 8), "complex", {"dim": 100, "epochs": 10}),
    (partial(core_with_classes, 8), "complex", {"dim": 64, "epochs": 8}),
    (partial(dense_core, 10), "transe", {"dim": 64}),
    (GRAPHS["fr200k"].load, "complex", {}),
    (royalty_with_genders, "complex", {"dim": 64}),
    (GRAPHS["fr200k"].load, "distmult", {}),
    (GRAPHS["demo"].load, "complex", {}),
    (GRAPHS["demo"].load, "transe", {}),
]
METHODS = [  # with the number of predictions: few enough that their edits seldom meet in one small graph
    ({"method": "kelpie++"}, 50),
    ({"method": "k1"}, 100),
    ({"method": "random"}, 100),
    ({"method": "imagine"}, 50),
    ({"method": "kelpie", "mode": "sufficient", "conversions": 3, "keep": 4}, 20),
    ({"method": "adaptive"}, 100),
    ({"method": "adaptive", "max_facts": 2}, 80),
    ({"method": "adaptive", "max_facts": 1}, 100),
    ({"method": "adaptive", "mode": "improve", "max_facts": 2}, 50),
]


def outcomes(
    load: Callable[[], kelpie_sem.KnowledgeGraph], name: str, settings: dict[str, Any]
) -> list[tuple[str, Effect, bool]]:
    """Return, for each explanation, the name of its weights, its estimate, and whether the answer ends up first."""
    torch.set_num_threads(1)
    kg, found = load(), []
    model = kelpie_sem.train(kg, name, **settings)
    for seed, (options, number) in enumerate(METHODS):
        explainer = kelpie_sem.Explainer(kg, model, seed=seed, as_published=True, **options)
        triples = explainer.sample(number * (1 + len(kg.facts) // 25_000))
        claims = [claim for claim in claims_of(kg, explainer.explain_all(triples)) if claim.size]
        trials = explainer.judge.trials([claim.question for claim in claims], [[claim.edit] for claim in claims])
        (ranks,) = kelpie_sem.Evaluator(kg, model, seed=seed).repeats.ranks(claims, control=False)["fixed"].edited
        effects = [effect for (trial,) in trials for effect in trial.effects]
        weights = explainer.method.standard.confidence_weights
        found += [(weights, effect, rank == 1) for effect, rank in zip(effects, ranks, strict=True)]
    return found


def main() -> None:
    with ProcessPoolExecutor(2) as pool:
        samples = [each for own in pool.map(outcomes, *zip(*MODELS, strict=True)) for each in own]
    for name in ("published", "adaptive"):
        own = [(Features.of(effect, 1), is_first) for weights, effect, is_first in samples if weights == name]
        fitted = np.round(fit_logistic(*map(np.array, zip(*own, strict=True))), 2).tolist()
        print(
            name,
            f"({len(own)} outcomes):",
            json.dumps(dict(zip([*Features._fields, "intercept"], fitted, strict=True))),
        )


if __name__ == "__main__":
    main()
