"""Protocols, records, queries and studies."""

import shutil
from pathlib import Path

from graphs import GRAPHS, ROOT

import kelpie_sem
from kelpie_sem.records.ontology import named_queries
from kelpie_sem.study import scheduling

from .harness import WORK, Timing, apart, call, cli, row
from .inputs import saved_model
from .workers import on_one_and_two_workers


def protocols() -> None:
    model, graph, found = (
        saved_model("db50k", "complex", "--dim", 64, "--epochs", 8),
        GRAPHS["db50k"].arguments(),
        WORK / "found.json",
    )
    cli("explain", *graph, "--model", model, "--sample", 100, "--format", "json", "-o", found)
    training = cli("train", *graph, "--dim", 64, "--epochs", 8, "-o", model, cold=True)
    for protocol in ("retraining", "minimality", "stability", "clarity"):
        timing = cli("evaluate", *graph, "--model", model, "--explanations", found, "--protocol", protocol)
        row(f"{protocol}, 100 db50k explanations", "command", timing, ("runs of train", training.seconds))
    apart(_in_python, model, found)
    for name in named_queries():
        row(f"query `{name}` over 10,000 explanations", "command", cli("query", WORK / "many.ttl", "--named", name))


def _in_python(folder: Path, found: Path) -> None:
    kg, model, explanations = GRAPHS["db50k"].load(), kelpie_sem.load_model(folder), kelpie_sem.read_explanations(found)
    fit = call(lambda: model.recipe(kg, 1).fit(kg.facts))
    evaluated = call(lambda: kelpie_sem.Evaluator(kg, model).evaluate(explanations))
    row("retraining, 100 db50k explanations", "Python", evaluated, ("trainings", fit.seconds))

    explainer = kelpie_sem.Explainer(kg, model, method="kelpie++", post_steps=5, keep=4)
    light = kg.facts[(kg.stated.degrees[kg.facts[:, 0]] > 1) & (kg.stated.degrees[kg.facts[:, 0]] < 6)]
    many = explainer.explain_all(map(kg.triple, light[:10_000]))

    def write() -> None:
        records = kelpie_sem.Records(kg, model)
        records.add_explanations(many)
        records.add_evaluation(evaluated.result)
        (WORK / "many.ttl").write_text(records.turtle(), encoding="utf-8")

    row(f"write records of {len(many):,} explanations", "Python", call(write))


def studies() -> None:
    design, folder = ROOT / "kgs" / "study.toml", WORK / "study"
    shutil.rmtree(folder, ignore_errors=True)
    apart(_overhead, design, folder)
    row("the demo study, finished, run again", "command", cli("study", design, "-o", folder))

    def anew(address: str) -> Timing:
        shutil.rmtree(folder)
        return cli("study", design, "-o", folder, "--scheduler", address)

    on_one_and_two_workers("the demo study", anew)


def _overhead(design: Path, folder: Path) -> None:
    run_step, inside = scheduling.run_step, []

    def timed_step(*arguments: object) -> str | None:
        timing = call(lambda: run_step(*arguments))
        inside.append(timing.seconds)
        return timing.result

    scheduling.run_step = timed_step
    run = kelpie_sem.run_study
    timing = call(lambda: run(design, folder))
    row(
        "the demo study",
        "Python",
        timing,
        note=f"{1 - sum(inside) / timing.seconds:.1%} outside its {len(inside)} steps",
    )
