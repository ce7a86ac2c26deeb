"""What each kind of step does. It reads the files of the steps that it needs, and writes one of its own."""

import json
import time
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import Any

from kelpie_sem.evaluation.evaluator import Evaluator
from kelpie_sem.explain.codec import from_json, to_json
from kelpie_sem.explain.explainer import Explainer
from kelpie_sem.explain.stored_options import read_options
from kelpie_sem.kg.loading import load
from kelpie_sem.modelling import train
from kelpie_sem.models.loading import load_model
from kelpie_sem.predict.sampling import sample_test_facts
from kelpie_sem.records.records import Records
from kelpie_sem.relevance.question import Mode
from kelpie_sem.relevance.retraining import Retraining
from kelpie_sem.semantics.reasoner import Reasoner
from kelpie_sem.storage import write_atomically
from kelpie_sem.study.steps import LAST_LINE, write_json
from kelpie_sem.version import signature


@dataclass(frozen=True)
class Site:
    """Where a step runs: its graph's files and the device."""

    files: tuple[str, ...]
    valid: str | None
    test: str
    truth: str | None
    reading: tuple[tuple[str, Any], ...]
    content: str  # a hash of the files, so that a worker which outlives a change of them reads them anew
    device: str


@lru_cache(maxsize=1)
def _reasoner(site: Site) -> Reasoner:
    return Reasoner(load(*site.files, valid=site.valid, test=site.test, **dict(site.reading)))


def train_model(path: Path, *, site: Site, settings: dict[str, Any]) -> None:
    train(_reasoner(site).kg, **settings, device=site.device, cache=False).save(path)


def retrain(path: Path, trained: Path, *, site: Site, seed: int) -> None:
    """Train the control with no edit, which every method's evaluation shares."""
    model = load_model(trained, site.device)
    replace(model, network=Retraining(_reasoner(site).kg, model, seed=seed).unedited()).save(path)


def select(path: Path, trained: Path, *, site: Site, settings: dict[str, Any]) -> None:
    network = load_model(trained, site.device).network
    first = settings["mode"] != Mode.IMPROVE
    kg = _reasoner(site).kg
    predictions = sample_test_facts(
        kg, network, settings["number"], settings["side"], first=first, seed=settings["seed"]
    )
    write_json(path, predictions=predictions)


def explain(path: Path, trained: Path, selected: Path, *, site: Site, settings: dict[str, Any]) -> None:
    reasoner = _reasoner(site)
    model = load_model(trained, site.device)
    triples = json.loads(selected.read_bytes())["predictions"][slice(*settings["shard"])]
    started = time.perf_counter()
    explainer = Explainer(reasoner.kg, model, reasoner=reasoner, **vars(read_options(settings["options"])))
    found = explainer.explain_all(triples, settings["side"])
    write_json(path, seconds=time.perf_counter() - started, explanations=list(map(to_json, found)))


def evaluate(path: Path, trained: Path, *needed: Path, site: Site, settings: dict[str, Any]) -> None:
    """`needed` are the shards of explanations, which are files, and the controls, which are folders."""
    reasoner = _reasoner(site)
    model = load_model(trained, site.device)
    shards = [json.loads(each.read_bytes()) for each in needed if each.is_file()]
    explanations = [from_json(entry) for shard in shards for entry in shard["explanations"]]
    networks = [load_model(each, site.device).network for each in needed if each.is_dir()]
    controls = {network.settings.seed: network for network in networks}
    evaluator = Evaluator(
        reasoner.kg, model, reasoner=reasoner, controls=controls, truth=site.truth, **settings["evaluator"]
    )
    evaluation = evaluator.evaluate(explanations, *settings["protocols"], judge=settings["judge"])

    records = Records(reasoner.kg, model, name=settings["row"].partition("/")[0])
    seconds = sum(shard["seconds"] for shard in shards) / len(explanations)
    records.add_evaluation(evaluation, row=settings["row"], seconds=seconds)
    write_atomically(path, f"# {signature('study')}\n{records.turtle()}{LAST_LINE}".encode())
