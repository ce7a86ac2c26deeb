"""Fit the weights in kelpie_sem/relevance/confidence.json to real retrainings, on the development graphs alone.

python benchmarks/confidence.py OUTCOMES.jsonl measure [PROCESSES]    add outcomes to the file
python benchmarks/confidence.py OUTCOMES.jsonl fit                    write the weights

The searches stop on the confidence, so their outcomes, and the fit, depend a little on the present weights.
"""

import json
import sys
from collections.abc import Iterator
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch
from development import Load, models
from graphs import ROOT

import kelpie_sem
from kelpie_sem.evaluation.claims import Claim, claims_of
from kelpie_sem.kg.index import Row, rows_of
from kelpie_sem.models.scoring.logistic import fit_logistic
from kelpie_sem.models.scoring.ranking import rank_rows
from kelpie_sem.relevance.confidence import Features, family_of
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.interference import rounds_of
from kelpie_sem.relevance.question import Filter
from kelpie_sem.relevance.sufficiency import KeptFeatures, place_to_keep

WEIGHTS = ROOT / "kelpie_sem" / "relevance" / "confidence.json"
LOWEST_RANK = 20
MOST_WITH_CONVE = 2  # predictions of a search over combinations, which takes it many seconds for each
FIRMNESS = 2.0  # with which a family's weights are drawn to those of all
SEARCHES = [  # one list for each retraining; each search takes an equal part of the predictions
    [{}, {"method": "adaptive"}, {"method": "k1"}, {"method": "imagine"}],
    [{}, {"method": "adaptive", "max_facts": 2}, {"method": "adaptive", "mode": "improve"}, {"method": "random"}],
    [{"method": "kelpie", "max_facts": 2}, {"method": "k1"}, {"method": "random"}, {"mode": "sufficient"}],
    [{"keep_only": 3}, {"keep_only": 3, "mode": "improve"}, {"keep_only": 1}],
    [{"keep_only": 3}, {"keep_only": 3, "mode": "improve"}],
]


Reading = tuple[str, Features | KeptFeatures, int]  # a regression, its features, and the worst rank that counts as kept


class Probe(NamedTuple):
    """A claim, and the readings of each of its targets."""

    claim: Claim
    targets: list[tuple[Reading, ...]]


def edits(
    kg: kelpie_sem.KnowledgeGraph, model: kelpie_sem.TrainedModel, rows: list[Row], **options: Any
) -> list[Probe]:
    if options.get("mode") == "sufficient":
        rows, options = rows[::4], options | {"method": "kelpie", "conversions": 2, "keep": 4}
    explainer = kelpie_sem.Explainer(kg, model, reasons=0, **options)
    claims = [claim for claim in claims_of(kg, explainer.explain_rows(rows)) if claim.size]
    claims = [claim for claim in claims if claim.question.targets]
    targets: list[list[list[Reading]]] = [[] for _ in claims]
    for judge in (explainer.judge, kelpie_sem.Explainer(kg, model, as_published=True).judge):
        trials = judge.trials([claim.question for claim in claims], [[claim.edit] for claim in claims])
        for own, claim, (trial,) in zip(targets, claims, trials, strict=True):
            own.append([(judge.regression, each, 1) for each in judge.features(*claim, trial.effects)])
    return [Probe(claim, list(zip(*own, strict=True))) for claim, own in zip(claims, targets, strict=True)]


def kept(kg: kelpie_sem.KnowledgeGraph, model: kelpie_sem.TrainedModel, rows: list[Row], most: int) -> Iterator[Probe]:
    explainer = kelpie_sem.Explainer(kg, model, method="random")
    claims = [
        Claim(kelpie_sem.Question(row), Edit.keeping_only(row.entity, map(kg.fact, each.enough.facts[:most])))
        for row, each in zip(rows, explainer.explain_rows(rows), strict=True)
        if each.because
    ]
    effects = explainer.engine.effects([c.question for c in claims], [[c.edit] for c in claims], unedited=False)
    for claim, (effect,) in zip(claims, effects, strict=True):
        name = "enough-for-first" if effect.real.rank == 1 else "enough-for-place"
        features = KeptFeatures.of(model.network, kg.stated, claim.question.row, claim.edit.added, effect)
        yield Probe(claim, [((name, features, place_to_keep(effect.real.rank)),)])


def outcomes(load: Load, name: str, settings: dict[str, Any]) -> list[dict[str, Any]]:
    torch.set_num_threads(1)
    kg, found = load(), []
    model = kelpie_sem.train(kg, name, **settings)
    for seed, searches in enumerate(SEARCHES):
        rows = rows_of(np.random.default_rng(seed).permutation(kg.test))
        ranks, _ = rank_rows(model.network, rows, kg.known)
        firsts, others = (iter(rows[which].tolist()) for which in (ranks == 1, (ranks > 1) & (ranks <= LOWEST_RANK)))
        number = min(360, len(kg.entities) // 8, int(1.3 * (ranks == 1).sum())) // len(searches)
        probes: list[Probe] = []
        for options in searches:
            improves = options.get("mode") == "improve" or options.get("method") == "imagine"
            own = [Row(*row) for _, row in zip(range(number), others if improves else firsts, strict=False)]
            is_kept = "keep_only" in options
            if name == "conve" and not is_kept and options.get("method") not in {"k1", "random"}:
                own = own[:MOST_WITH_CONVE]
            if own:
                probes += kept(kg, model, own, options["keep_only"]) if is_kept else edits(kg, model, own, **options)
        if not probes:  # a model that only gives popular answers has no reasons to keep
            continue
        probes = [probes[i] for i in rounds_of([probe.claim.footprint(kg) for probe in probes])[0]]
        repeats = kelpie_sem.Evaluator(kg, model, seed=seed).repeats
        (after,) = repeats.ranks([probe.claim for probe in probes], control=False)[Filter.FIXED].edited
        targets = [target for probe in probes for target in probe.targets]
        about = {"facts": len(kg.facts), "model": name, "family": family_of(model.network)}
        found += [
            about | {"regression": regression, "features": features._asdict(), "kept": bool(rank <= place)}
            for readings, rank in zip(targets, after, strict=True)
            for regression, features, place in readings
        ]
    return found


def fitted(samples: list[dict[str, Any]], **prior: Any) -> np.ndarray:
    features = np.array([list(each["features"].values()) for each in samples])
    return fit_logistic(features, np.array([each["kept"] for each in samples]), **prior)


def write_weights(samples: list[dict[str, Any]]) -> None:
    content = json.loads(WEIGHTS.read_text())
    for name, entry in content["regressions"].items():
        own = [each for each in samples if each["regression"] == name]
        common = fitted(own)
        entry["outcomes"], entry["weights"] = {}, {}
        for family in sorted({each["family"] for each in own}):
            of_family = [each for each in own if each["family"] == family]
            weights = np.round(fitted(of_family, expected=common, firmness=FIRMNESS), 2).tolist()
            entry["outcomes"][family] = len(of_family)
            entry["weights"][family] = dict(zip([*own[0]["features"], "intercept"], weights, strict=True))
    WEIGHTS.write_text(json.dumps(content, indent=1) + "\n")


def main(path: str, action: str, processes: str = "2") -> None:
    if action == "fit":
        write_weights(list(map(json.loads, Path(path).read_text().splitlines())))
        return
    with ProcessPoolExecutor(int(processes)) as pool, Path(path).open("a") as file:
        for own in pool.map(outcomes, *zip(*models(), strict=True)):
            print(*map(json.dumps, own), sep="\n", file=file, flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
