"""How many predictions have a reason, and whether the reasons carry them after real retraining.

python benchmarks/reasons.py keep-only GRAPH...    the share that stays first
python benchmarks/reasons.py truth                 the first reason against FR200K's ground truth
python benchmarks/reasons.py paths                 paths for Hetionet's test treatments
"""

import sys
from collections import Counter

import numpy as np
from graphs import DATA, GRAPHS, hetionet

import kelpie_sem
from kelpie_sem.evaluation.claims import Claim, claims_of

PREDICTIONS = 100


def keep_only(graph: str) -> None:
    """Kelpie's two facts are judged on the same predictions."""
    kg = GRAPHS[graph].load()
    model = kelpie_sem.train(kg)
    explainer, evaluator = kelpie_sem.Explainer(kg, model, method="k1"), kelpie_sem.Evaluator(kg, model)
    triples = list({triple.subject: triple for triple in explainer.sample(2 * PREDICTIONS)}.values())[:PREDICTIONS]
    found = explainer.explain_all(triples)
    print(graph, len(found), dict(Counter(str(each.enough.verdict) for each in found)))
    for each in evaluator.evaluate(found, "keep-only").measures["keep-only"]:
        print(f"  {each.metric} {each.condition or ''}: {each.value:.3f}", flush=True)

    with_reasons = [each.prediction for each in found if each.because]
    kelpie = explainer.with_options(method="kelpie", max_facts=2, reasons=0, as_published=True)
    claims = [
        kelpie_sem.Explanation(each.prediction, each.mode, each.facts, rank=each.rank)
        for each in kelpie.explain_all(with_reasons)
    ]
    print(f"  Kelpie's two facts: {np.mean(kept_first(evaluator, claims)):.3f}", flush=True)


def kept_first(evaluator: kelpie_sem.Evaluator, explanations: list[kelpie_sem.Explanation]) -> list[bool]:
    """The protocol's own condition, without its two controls."""
    claims = [
        Claim(question, kelpie_sem.Edit.keeping_only(question.row.entity, edit.facts))
        for question, edit in claims_of(evaluator.kg, explanations)
    ]
    return [ranks.edited.item() == 1 for ranks in evaluator.repeats.ranks_apart(claims, control=False)]


def truth() -> None:
    kg = GRAPHS["fr200k"].load()
    model = kelpie_sem.train(kg)
    explainer = kelpie_sem.Explainer(kg, model)
    every = explainer.with_options(method="random").explain_all(explainer.sample(len(kg.test)))
    hundred = explainer.explain_all(explainer.sample(PREDICTIONS))
    evaluator = kelpie_sem.Evaluator(kg, model, truth=DATA / "fr200k" / "explanations.jsonl.gz")
    for found, part in ((every, "first-reason"), (hundred, "first-reason"), (hundred, "edit")):
        measures = evaluator.evaluate(found, "agreement", judge=part).measures["agreement"]
        print(len(found), part, {each.metric: round(each.value, 3) for each in measures})


def paths() -> None:
    kg = hetionet()
    model = kelpie_sem.train(kg)
    ranked = kelpie_sem.Predictor(kg, model).rank(map(kg.triple, kg.test))
    treatments = [each.triple for each in ranked if each.rank <= 10]
    for options in ({}, {"through": ["Gene"]}):
        found = kelpie_sem.Explainer(kg, model, method="k1", **options).explain_all(treatments)
        with_a_path = sum(any(reason.kind == "path" for reason in each.because) for each in found)
        print(options, f"{with_a_path} of {len(found)} have a path")
    print(kelpie_sem.Explainer(kg, model).explain(("Montelukast", "CtD", "allergic rhinitis")))


if __name__ == "__main__":
    part, *graphs = sys.argv[1:]
    for name in graphs:
        keep_only(name)
    if not graphs:
        {"truth": truth, "paths": paths}[part]()
