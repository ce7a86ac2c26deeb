"""Whether the numbers that are shown come true.

python benchmarks/trust.py verdicts MODEL GRAPH...      accepted explanations that hold, and the confidence's error
python benchmarks/trust.py probability MODEL GRAPH...   the probability's error on hidden pairs
python benchmarks/trust.py exact MODEL GRAPH...         how many verdicts are those of --exact
"""

import sys
from dataclasses import replace

import numpy as np
from graphs import GRAPHS, ROOT

import kelpie_sem
from kelpie_sem.evaluation.claims import claims_of
from kelpie_sem.kg.index import as_array, rows_of
from kelpie_sem.kg.roles import Side, relation_of
from kelpie_sem.models.scoring.ranking import rank_rows
from kelpie_sem.models.training.held_out import hold_out
from kelpie_sem.rules.traits import Traits

PREDICTIONS = 100
QUERIES = 3000
SEEDS = 3  # of retraining, on a small graph
SMALL = 25_000  # facts


def calibration_error(said: list[float], happened: list[float]) -> float:
    """Return the expected calibration error, over ten bins of equal width."""
    bins = np.minimum(np.array(said) * 10, 9).astype(int)
    return float(np.abs(np.bincount(bins, np.array(said) - np.array(happened))).sum() / len(said))


def verdicts(name: str, graph: str) -> None:
    """The default's confidences are mostly high. So K1's explanations of further predictions count for the error."""
    kg = GRAPHS[graph].load()
    model = kelpie_sem.train(kg, name)
    evaluator = kelpie_sem.Evaluator(kg, model, repeats=SEEDS if len(kg.facts) < SMALL else 1)
    explainer = kelpie_sem.Explainer(kg, model, reasons=0)
    triples = explainer.sample(3 * PREDICTIONS)
    default = explainer.explain_all(triples[:PREDICTIONS])
    found = default + explainer.with_options(method="k1").explain_all(triples[PREDICTIONS:][: len(kg.entities) // 20])
    claims = claims_of(kg, found)
    held = np.array([np.mean(ranks.edited > 1) for ranks in evaluator.repeats.ranks_apart(claims, control=False)])
    accepted = np.flatnonzero([each.verdict == "accepted" for each in default])
    facts = np.mean([len(default[i].facts) for i in accepted])
    print(f"{graph}, {name}: {len(accepted)} of {len(default)} accepted, with {facts:.1f} facts; ", end="")
    print(f"{held[accepted].mean():.0%} held; error of the confidence over {len(found)}: ", end="")
    print(f"{calibration_error([each.confidence for each in found], held):.3f}", end="")
    if model.confidence:
        shipped = kelpie_sem.Explainer(kg, replace(model, confidence={}))
        trials = shipped.judge.trials([claim.question for claim in claims], [[claim.edit] for claim in claims])
        print(
            f" ({calibration_error([trial.confidence for (trial,) in trials], held):.3f} with shipped weights)", end=""
        )

    rows = rows_of(kg.test)
    rows = rows[rank_rows(model.network, rows, kg.known)[0] == 1]
    ranks = np.array([rank_rows(each.unedited(), rows, kg.known)[0] for each in evaluator.repeats.retrainings])
    print(f"; {np.mean(ranks == 1):.1%} of {len(rows)} first answers stay under a new seed", flush=True)


def probability(name: str, graph: str) -> None:
    """Hide a tenth of the pairs from a graph's files, and judge the best three answers to its usual queries."""
    whole = kelpie_sem.load(*GRAPHS[graph].files, test=ROOT / "kgs" / "world-test.ttl" if graph == "demo" else None)
    facts, hidden = hold_out(whole, seed=99, most=len(whole.facts))
    kg = whole.with_facts(facts).without_held_out()
    predictor = kelpie_sem.Predictor(kg, kelpie_sem.train(kg, name, fit_confidence=False))
    queries = np.random.default_rng(0).permutation(Traits(kg).usual_queries(np.arange(len(kg.entities))))[:QUERIES]
    found = [
        each
        for entity, role in queries.tolist()
        for each in predictor.top(
            kg.entities[entity], kg.relations[relation_of(role)], 3, side=Side.of(role), reasons=0
        )
    ]
    links = as_array(kg.fact(each.triple) for each in found)
    is_new = ~kg.stated.links(links[:, 0], links[:, 2])
    said = np.array([each.probability for each in found])[is_new]
    is_hidden = kg.index_of(hidden, whole.test).holds(rows_of(links))[is_new]
    for least in (0, 0.1, 0.5):
        some = said >= least
        print(
            f"{graph}, {name}, from {least}: error {calibration_error(said[some], is_hidden[some]):.3f} over "
            f"{some.sum()}; {said[some].mean():.3f} said, {is_hidden[some].mean():.3f} hidden",
            flush=True,
        )


def exact(name: str, graph: str) -> None:
    kg = GRAPHS[graph].load()
    explainer = kelpie_sem.Explainer(kg, kelpie_sem.train(kg, name))
    triples = explainer.sample(PREDICTIONS)
    pairs = list(zip(*(explainer.with_options(exact=each).explain_all(triples) for each in (False, True)), strict=True))
    of_edits = sum(a.verdict == b.verdict for a, b in pairs)
    of_reasons = sum(a.enough.verdict == b.enough.verdict for a, b in pairs)
    print(f"{graph}, {name}: of {len(pairs)}, {of_edits} verdicts and {of_reasons} of `enough` match", flush=True)


if __name__ == "__main__":
    part, model_name, *graphs = sys.argv[1:]
    for each_graph in graphs:
        {"verdicts": verdicts, "probability": probability, "exact": exact}[part](model_name, each_graph)
