"""What explanations do after real retraining, under the fixed filter and net of the no-edit control.

python benchmarks/faithfulness.py RESULTS.jsonl PART GRAPH...    measure; what the file already holds is kept
python benchmarks/faithfulness.py RESULTS.jsonl report           print the tables, and draw docs/images/
"""

import json
import sys
from pathlib import Path
from typing import Any

import numpy as np
from graphs import DATA, GRAPHS, ROOT

import kelpie_sem
from kelpie_sem.evaluation.claims import claims_of
from kelpie_sem.evaluation.measures import mean_of
from kelpie_sem.evaluation.repeats import changes

PREDICTIONS = 100
SMALLER = {
    "fb15k237": {"dim": 64, "epochs": 5},
    "db50k": {"dim": 100, "epochs": 10},
    "wn18rr": {"dim": 100, "epochs": 6},
}

Options = dict[str, Any]


def _capped(methods: str, *caps: int) -> list[Options]:
    return [{"method": method, "max_facts": cap} for method in methods.split() for cap in caps]


PARTS: dict[str, tuple[int, list[Options]]] = {  # the number of seeds, and the explainers
    "four": (3, [*_capped("kelpie adaptive", 4), {"method": "adaptive"}]),
    "lengths": (
        1,
        [
            *_capped("kelpie", 1, 2),
            *_capped("kelpie++", 4, 8),
            *_capped("adaptive", 1, 2, 8),
            *_capped("random", 1, 4, 8),
            *({"method": method} for method in ("data-poisoning", "criage", "crosse", "semantic-crosse")),
        ],
    ),
    "parts": (
        3,
        [{"method": "kelpie", "prefilter": name} for name in ("topology", "semantic")]
        + [{"method": "kelpie++", "quotient": name} for name in ("simulation", "bisimulation", "depth-1")],
    ),
    "improve": (
        3,
        [{"method": "imagine"}, *({"method": "adaptive", "mode": "improve", "max_facts": n} for n in (1, 2))],
    ),
    "truth": (0, [{"method": "kelpie"}, {"method": "adaptive"}, *_capped("kelpie adaptive", 2, 4)]),
}


def measure(path: Path, part: str, graph: str) -> None:
    kg = GRAPHS[graph].load()
    model = kelpie_sem.train(kg, **SMALLER.get(graph, {}))
    seeds, explainers = PARTS[part]
    truth = DATA / "fr200k" / "explanations.jsonl.gz"
    evaluator = kelpie_sem.Evaluator(kg, model, repeats=max(1, seeds), truth=truth)
    done = [(row["graph"], row["part"], row["options"]) for row in read(path)]
    for options in (options for options in explainers if (graph, part, options) not in done):
        explainer = kelpie_sem.Explainer(kg, model, as_published=True, **options)
        found = explainer.explain_all(explainer.sample(PREDICTIONS))
        row = {"graph": graph, "part": part, "options": options, "length": np.mean([len(each.facts) for each in found])}
        row["calls"] = np.mean([each.relevance_calls for each in found])
        if seeds:
            original, control, edited = evaluator.repeats.ranks(claims_of(kg, found))["fixed"]
            for metric in ("delta_mrr", "delta_hits@1"):
                net = mean_of(metric, changes(original, edited, metric) - changes(original, control, metric))
                row[metric] = [net.value, *(net.interval or ())]
            row["accepted"] = [each.verdict == "accepted" for each in found]
            row["held"] = ((edited == 1) == (explainer.options.chosen_mode == "improve")).mean(0).tolist()
        else:
            row["agreement"] = {
                each.metric: each.value for each in evaluator.evaluate(found, "agreement").measures["agreement"]
            }
        with path.open("a") as file:
            print(json.dumps(row), file=file)


def read(path: Path) -> list[dict[str, Any]]:
    return list(map(json.loads, path.read_text().splitlines())) if path.exists() else []


def report(rows: list[dict[str, Any]]) -> None:
    for row in sorted(rows, key=lambda row: (row["part"], row["graph"])):
        cells = [
            row["part"],
            row["graph"],
            *map(str, row["options"].values()),
            f"{row['length']:.2f} facts",
            f"{row['calls']:.0f} calls",
        ]
        if "held" in row:
            accepted = np.array(row["accepted"])
            cells += ["MRR {:+.3f} [{:+.2f}, {:+.2f}]".format(*row["delta_mrr"]), f"H@1 {row['delta_hits@1'][0]:+.2f}"]
            cells.append(
                f"{accepted.sum()} accepted, {np.array(row['held'])[accepted].sum() / max(1, accepted.sum()):.0%} held"
            )
        print(" | ".join(cells), {name: round(value, 3) for name, value in row.get("agreement", {}).items()} or "")
    draw([row for row in rows if row["part"] in {"four", "lengths"}])


def draw(rows: list[dict[str, Any]]) -> None:
    from matplotlib import pyplot

    graphs, methods = (
        list(dict.fromkeys(names)) for names in ([r["graph"] for r in rows], [r["options"]["method"] for r in rows])
    )
    figure, axes = pyplot.subplots(1, len(graphs), figsize=(11, 3.8), layout="constrained", squeeze=False)
    for plot, graph in zip(axes[0], graphs, strict=True):
        for number, method in enumerate(methods):
            own = sorted(
                (r["length"], *r["delta_mrr"]) for r in rows if (r["graph"], r["options"]["method"]) == (graph, method)
            )
            x, y, low, high = np.array(own).reshape(-1, 4).T
            plot.errorbar(
                x, y, [y - low, high - y], marker="osD^v<>PX"[number], color=f"C{number}", elinewidth=0.6, label=method
            )
        plot.set(title=graph, xlabel="mean number of facts", ylabel="change in MRR, net of no edit")
    figure.legend(*axes[0, 0].get_legend_handles_labels(), loc="outside right center")
    figure.savefig(ROOT / "docs" / "images" / "effect-against-length.png", dpi=90)


if __name__ == "__main__":
    results, chosen, *names = sys.argv[1:]
    for name in names:
        measure(Path(results), chosen, name)
    if chosen == "report":
        report(read(Path(results)))
