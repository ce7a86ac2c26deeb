"""How often the hidden premise is the first hypothesis: python benchmarks/abduction.py [SEED...]"""

import sys
import tempfile
from pathlib import Path

import owlrl
from graphs import ROOT

import kelpie_sem
from kelpie_sem.kg.terms import rdflib_graph

sys.path.insert(0, str(ROOT / "kgs"))
import build_families


def is_entailed(
    kg: kelpie_sem.KnowledgeGraph, prediction: kelpie_sem.Triple, proof: tuple[kelpie_sem.Triple, ...]
) -> bool:
    """Ask owlrl, giving it the ontology and the facts of the proof."""
    graph = rdflib_graph([*kg.schema, *proof])
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    return prediction.to_rdflib() in graph


for seed in map(int, sys.argv[1:] or [0]):
    with tempfile.TemporaryDirectory() as scratch:
        build_families.write(Path(scratch), seed=seed)
        kg = kelpie_sem.load(f"{scratch}/families.ttl", test=f"{scratch}/families-test.ttl")
    hidden = build_families.generate(40, seed)[1]
    explainer = kelpie_sem.Explainer(kg, kelpie_sem.train(kg), method="abductive", reasons=0)
    found = explainer.explain_all(hidden)
    places = []
    for explanation, premise in zip(found, hidden.values(), strict=True):
        wanted = [(tuple(build_families.BASE + term for term in form),) for form in build_families.forms(premise)]
        places.append(next((i for i, each in enumerate(explanation.hypotheses, 1) if each.facts in wanted), 0))
    proofs = [(each, hypothesis) for each in found for hypothesis in each.hypotheses]
    are_sound = [
        is_entailed(kg, each.prediction, own.proof.facts)
        and all(fact in own.facts or kg.fact(fact) in kg.stated for fact in own.proof.facts)
        for each, own in proofs
    ]
    print(
        f"seed {seed}: of {len(found)}, the hidden premise is first for {places.count(1)} and listed for "
        f"{sum(map(bool, places))}; owlrl confirms {sum(are_sound)} of {len(proofs)} hypotheses"
    )
