"""Fit the weights in kelpie_sem/explain/confidence.py to real retrainings, on the development graphs alone.

python benchmarks/confidence.py
"""

from collections import defaultdict

import numpy as np
from graphs import GRAPHS

import kelpie_sem
from kelpie_sem.evaluation.claims import claims_of
from kelpie_sem.explain.confidence import features
from kelpie_sem.explain.driver import try_edits
from kelpie_sem.models.calibration import fit_logistic

MODELS = [
    ("demo", "complex", {}),
    ("demo", "transe", {}),
    ("fr200k", "complex", {}),
    ("fr200k", "distmult", {}),
    ("dbpedia15k", "complex", {"dim": 64, "epochs": 6}),
]
METHODS = [  # with the number of predictions: few enough that their edits seldom meet in one small graph
    ({"method": "kelpie++"}, 50),
    ({"method": "k1"}, 100),
    ({"method": "random"}, 100),
    ({"method": "imagine"}, 50),
    ({"method": "kelpie", "mode": "sufficient", "conversions": 3, "keep": 4}, 20),
    ({"method": "adaptive"}, 50),
    ({"method": "adaptive", "max_facts": 2}, 80),
    ({"method": "adaptive", "max_facts": 1}, 100),
    ({"method": "adaptive", "mode": "improve", "max_facts": 2}, 50),
]


def main() -> None:
    samples: dict[bool, list[tuple[list[float], bool]]] = defaultdict(list)
    for graph, name, settings in MODELS:
        kg = GRAPHS[graph].load()
        model = kelpie_sem.train(kg, name, **settings)
        for seed, (options, number) in enumerate(METHODS):
            explainer = kelpie_sem.Explainer(kg, model, seed=seed, **options)
            triples = explainer.sample(number * (3 if len(kg.facts) > 50_000 else 1))
            claims = [claim for claim in claims_of(kg, explainer.explain_all(triples)) if claim.size]
            cases = [claim.case(explainer.options.method) for claim in claims]
            trials = try_edits(explainer.engine, cases, [[claim.edit] for claim in claims])
            (ranks,) = kelpie_sem.Evaluator(kg, model, seed=seed).retrainer.ranks(claims)["fixed"].new
            effects = [effect for (trial,) in trials for effect in trial.effects]
            samples[cases[0].adaptive] += [
                (features(effect, 1), rank == 1) for effect, rank in zip(effects, ranks, strict=True)
            ]
    for adaptive, own in samples.items():
        weights = fit_logistic(*map(np.array, zip(*own, strict=True)))
        print(f"{adaptive}: {tuple(round(weight, 2) for weight in weights)},  # {len(own)} outcomes")


if __name__ == "__main__":
    main()
