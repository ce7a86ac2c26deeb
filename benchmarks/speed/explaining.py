"""The main job, each method, and the engine."""

import json
import os
import statistics
import sys
from functools import partial

import numpy as np
from graphs import GRAPHS

import kelpie_sem
from kelpie_sem.explain.methods.base import Search
from kelpie_sem.explain.methods.registry import METHODS
from kelpie_sem.kg.index import Row
from kelpie_sem.kg.roles import Side, relation_of
from kelpie_sem.models.base import Model
from kelpie_sem.models.registry import MODELS
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.relevance.question import Question

from .harness import Timing, apart, call, cli, process, row, unit
from .inputs import saved_model, star, towns

HUNDRED = ("--sample", 100, "--format", "json")


def start() -> None:
    row("--help", "command", min(cli("--help") for _ in range(5)))
    row("import torch", "Python", min(process(sys.executable, "-c", "import torch") for _ in range(3)))
    for graph in ("demo", "mondial", "music"):
        timing = cli("explain", *GRAPHS[graph].files, "--format", "json", cold=True)
        row(
            f"explain {graph}, empty cache",
            "command",
            timing,
            note=f"{len(json.loads(timing.result)['explanations'])} explained",
        )
        if earlier := os.environ.get("KELPIE_SEM_EARLIER"):
            before = process(earlier, "explain", *GRAPHS[graph].files, "--format", "json", cold=True)
            note = f"this release takes {timing.seconds / before.seconds:.2f} times as long"
            row(f"explain {graph}, empty cache", "the earlier release", before, note=note)
        row(f"explain {graph}, warm cache", "command", min(cli("explain", *GRAPHS[graph].files) for _ in range(4)))


def hundreds() -> None:
    for graph, options in [
        ("db50k", "--method kelpie++"),
        ("db50k", "--method kelpie++ --as-published --reasons 0"),
        ("db50k", "--method kelpie++ --mode sufficient"),
        ("db50k", "--method imagine"),
        ("db50k", "--method semantic-crosse"),
        ("db50k", "--method adaptive"),
        ("fb15k237", "--method kelpie"),
        ("fb15k237", "--method adaptive"),
    ]:
        model = saved_model(graph, "complex", *(("--dim", 200) if graph == "db50k" else ()))
        timing = cli(
            "explain", *GRAPHS[graph].arguments(), "--model", model, "--post-steps", 43, *HUNDRED, *options.split()
        )
        row(f"100 explanations, {graph}, `{options}`", "command", timing, unit("P", graph))
    apart(_live, saved_model("db50k", "complex", "--dim", 200), unit("P", "db50k"))


def hub() -> None:
    apart(_hub, saved_model("fb15k237"), unit("P", "fb15k237"))


def reasons() -> None:
    for graph in ("db50k", "fb15k237"):
        timing = cli("explain", *GRAPHS[graph].arguments(), "--model", saved_model(graph), *HUNDRED)
        row(f"100 default explanations, {graph}", "command", timing, unit("P", graph))
    apart(_reasons_alone, saved_model("fb15k237"), unit("P", "fb15k237"))


class NoEdit(kelpie_sem.Method):
    """Searches for nothing, so that what is timed is the rank, the probability and the reasons."""

    def search(self, question: Question, context: kelpie_sem.Context) -> Search:
        yield from ()
        return kelpie_sem.Found()


def _reasons_alone(folder: str, p: tuple[str, float]) -> None:
    kg = GRAPHS["fb15k237"].load()
    explainer = kelpie_sem.Explainer(kg, kelpie_sem.load_model(folder), method=NoEdit)
    triples = explainer.sample(100)
    row("reasons for 100 predictions, fb15k237", "Python", call(lambda: explainer.explain_all(triples)), p)

    kg = kelpie_sem.load(star(100_000))
    explainer = kelpie_sem.Explainer(kg, kelpie_sem.train(kg, effort="quick"), method=NoEdit)
    for what, ask in (
        ("a new answer", lambda: explainer.explain_query("hub", "has")),
        ("a stated fact", lambda: explainer.explain(("hub", "has", "h5"))),
    ):
        row(f"reasons for a subject with 100,000 facts: {what}", "Python", call(ask), p)


def _live(folder: str, p: tuple[str, float]) -> None:
    kg = GRAPHS["db50k"].load()
    explainer = kelpie_sem.Explainer(kg, kelpie_sem.load_model(folder), method="kelpie++", post_steps=43)
    first, *triples = explainer.sample(101)
    explainer.explain(first)
    timings = [call(lambda triple=triple: explainer.explain(triple)) for triple in triples]
    mean = statistics.fmean(timing.seconds for timing in timings)
    row("one more from a live Explainer, db50k (mean)", "Python", timings[-1]._replace(seconds=mean), p)
    timing = call(lambda: explainer.explain_all(triples))
    row("100 from a live Explainer, db50k", "Python", timing, p)
    page = call(lambda: kelpie_sem.explanations_html(timing.result, explainer))
    row("HTML report of those 100", "Python", page, note=f"{len(page.result.encode()) / 1e6:.2f} MB")


def _hub(folder: str, p: tuple[str, float]) -> None:
    kg = GRAPHS["fb15k237"].load()
    explainer = kelpie_sem.Explainer(kg, kelpie_sem.load_model(folder), method="kelpie", post_steps=43)
    degrees = kg.stated.degrees
    hub = int(np.flatnonzero(degrees >= 5000)[degrees[degrees >= 5000].argmin()])
    role = int(np.bincount(kg.stated.rows_about(hub)[:, 1]).argmax())
    timing = call(lambda: explainer.explain_query(kg.entities[hub], kg.relations[relation_of(role)], Side.of(role)))
    row(f"an entity with {degrees[hub]:,} facts, fb15k237", "Python", timing, p)


def engine() -> None:
    apart(_batches, "complex", saved_model("db50k", "complex", "--dim", 200), unit("P", "db50k"), 43)
    for name in list(MODELS)[1:]:
        apart(_batches, name, saved_model("db50k", name, "--epochs", 1), unit("P", "db50k"), None)


def _batches(name: str, folder: str, p: tuple[str, float], steps: int | None) -> None:
    time_batches(name, GRAPHS["db50k"].load(), kelpie_sem.load_model(folder).network, p, steps)


def time_batches(
    name: str, kg: kelpie_sem.KnowledgeGraph, model: Model, p: tuple[str, float], steps: int | None
) -> None:
    """Time 64 mimics of a subject with six facts, the fewest that have so many subsets, with their ranks."""
    relevance, timings = RelevanceEngine(kg, model, kelpie_sem.PostTraining(kg, model, steps=steps)), []
    for fact in [fact for fact in kg.test.tolist() if len(kg.stated.facts_about(fact[0])) == 6][:5]:
        facts = kg.stated.facts_about(fact[0])
        edits = [Edit(tuple(each for i, each in enumerate(facts) if bits >> i & 1)) for bits in range(1, 64)]
        timings.append(call(partial(relevance.effects, [Question(Row.of(fact))], [edits])))
    seconds = statistics.median(timing.seconds for timing in timings) / 64
    what = f"one post-training in a batch of 64, {name}"
    row(what, "Python", Timing(seconds, timings[-1].megabytes), p, f"{steps or model.settings.post_steps} steps")


def matrix() -> None:
    """Each method and mode with each model family, on a graph that nothing was tuned on."""
    graph = towns(1000, noise=3)
    for name in ("complex", "transe", "conve", "transrowl"):
        apart(_matrix, name)
    for method, parts in METHODS.items():
        for mode in parts.modes:
            timing = cli(
                "explain",
                *graph.files,
                "--test",
                graph.test,
                "--sample",
                5,
                "--method",
                method,
                "--mode",
                mode,
                "--side",
                "subject" if mode == "improve" else "object",
            )
            row(f"5 explanations, towns, complex, {method}, {mode}", "command", timing)


def _matrix(name: str) -> None:
    kg = towns(1000, noise=3).load()
    model = kelpie_sem.train(kg, name, **{} if name == "complex" else {"epochs": 8})
    for method, parts in METHODS.items():
        for mode in parts.modes if method != "criage" or model.network.dot_product else ():
            explainer = kelpie_sem.Explainer(kg, model, method=method, mode=mode)
            triples = list(map(kg.triple, kg.test[:2]))
            row(
                f"2 explanations, towns, {name}, {method}, {mode}",
                "Python",
                call(lambda e=explainer, t=triples: e.explain_all(t)),
            )
