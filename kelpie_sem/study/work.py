"""What each kind of step does. It reads the files of the steps that it needs, and writes one of its own."""

import json
import time
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from kelpie_sem.evaluation.evaluator import Evaluator
from kelpie_sem.explain.codec import FORMAT, from_json, to_json
from kelpie_sem.explain.explainer import Explainer
from kelpie_sem.kg.graph import load
from kelpie_sem.modelling import train
from kelpie_sem.models.saving import load_model
from kelpie_sem.records.records import Records
from kelpie_sem.semantics.reasoner import Reasoner
from kelpie_sem.storage import write_atomically
from kelpie_sem.version import signature


@lru_cache(maxsize=1)
def _loaded(description: str) -> Reasoner:
    graph = json.loads(description)
    return Reasoner(load(*graph["files"], valid=graph["valid"], test=graph["test"], encoding=graph["encoding"]))


def _graph(graph: dict[str, Any]) -> Reasoner:
    """The description holds the files' hashes, so a worker that outlives a change of them reads them anew."""
    return _loaded(json.dumps(graph))


def _write(path: Path, **content: Any) -> None:
    write_atomically(path, json.dumps({"format": FORMAT, **content}).encode())


def train_model(path: Path, *, graph: dict[str, Any], settings: dict[str, Any], device: str) -> None:
    train(_graph(graph).kg, **settings, device=device, cache=False).save(path)


def retrain(path: Path, trained: Path, *, graph: dict[str, Any], seed: int, device: str) -> None:
    """Train the control with no edit, which every method's evaluation shares."""
    kg, model = _graph(graph).kg, load_model(trained, device)
    replace(model, network=model.recipe(kg, seed).fit(kg.facts, "Retraining with no edit")).save(path)


def select(path: Path, trained: Path, *, graph: dict[str, Any], settings: dict[str, Any], device: str) -> None:
    reasoner, model = _graph(graph), load_model(trained, device)
    explainer = Explainer(reasoner.kg, model, reasoner=reasoner, mode=settings["mode"], seed=settings["seed"])
    _write(path, predictions=explainer.sample(settings["number"], settings["side"]))


def explain(
    path: Path, trained: Path, selected: Path, *, graph: dict[str, Any], settings: dict[str, Any], device: str
) -> None:
    reasoner, model = _graph(graph), load_model(trained, device)
    triples = json.loads(selected.read_bytes())["predictions"][slice(*settings["shard"])]
    started = time.perf_counter()
    found = Explainer(reasoner.kg, model, reasoner=reasoner, **settings["options"]).explain_all(
        triples, settings["side"]
    )
    _write(path, seconds=time.perf_counter() - started, explanations=list(map(to_json, found)))


def evaluate(
    path: Path, trained: Path, *needed: Path, graph: dict[str, Any], settings: dict[str, Any], device: str
) -> None:
    """`needed` are the shards of explanations, which are files, and the controls, which are folders."""
    kg, model = _graph(graph).kg, load_model(trained, device)
    shards = [json.loads(each.read_bytes()) for each in needed if each.is_file()]
    explanations = [from_json(entry) for shard in shards for entry in shard["explanations"]]
    evaluator = Evaluator(kg, model, truth=graph["truth"], **settings["evaluator"])
    for control in (load_model(each, device) for each in needed if each.is_dir()):
        evaluator.retrainer.adopt(control.network)
    evaluation = evaluator.evaluate(explanations, *settings["protocols"])
    records = Records(kg, model, settings["row"].partition("/")[0])
    records.add_evaluation(
        evaluation, row=settings["row"], seconds=sum(s["seconds"] for s in shards) / len(explanations)
    )
    write_atomically(path, f"# {signature('study')}\n{records.turtle()}".encode())
