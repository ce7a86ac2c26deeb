"""The TransOWL family beside TransE and TransR: ranking, classification, and top answers that break the ontology.

python benchmarks/ontology_aware.py GRAPH...
"""

import sys

import numpy as np
from graphs import GRAPHS

import kelpie_sem
from kelpie_sem.kg.index import Row, both_rows
from kelpie_sem.models.scoring.ranking import top_answers

MODELS = ("transe", "transowl", "transr", "transrowl", "transrowl-r")
SETTINGS = {"dim": 32, "epochs": 6}  # the same for all, so that only the axioms differ
QUERIES = 1000


def main(graph: str) -> None:
    kg = GRAPHS[graph].load()
    reasoner = kelpie_sem.Reasoner(kg)
    queries = np.random.default_rng(0).permutation(both_rows(kg.test))[:QUERIES, :2].tolist()
    for name in MODELS:
        model = kelpie_sem.train(kg, name, **SETTINGS)
        quality, known = model.test(kg) or {}, kg.index_of(kg.facts, kg.valid)
        firsts = (
            Row(entity, role, top_answers(model.network, entity, role, known, 1)[0][0]) for entity, role in queries
        )
        broken = np.mean([reasoner.status(row) == "contradicted" for row in firsts])
        types = quality.get("types")
        cells = [graph, name, f"{quality['mrr']:.3f}", f"{quality['classification']['accuracy']:.3f}", f"{broken:.1%}"]
        cells.append(f"{types['mrr']:.3f}, {types['classification']['accuracy']:.3f}" if types else "")
        print("|", " | ".join(cells), "|", flush=True)


if __name__ == "__main__":
    for argument in sys.argv[1:]:
        main(argument)
