"""Training and ranking, beside PyKEEN, and at scale."""

import json
import logging
import time
from typing import Any

import numpy as np
import torch
from graphs import GRAPHS

import kelpie_sem
from kelpie_sem.models.foreign.pykeen import Source, adopt
from kelpie_sem.models.foreign.wrapper import PyKEENModel
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.scoring.ranking import measure
from kelpie_sem.models.training.defaults import settings_for
from kelpie_sem.models.training.held_out import hold_out
from kelpie_sem.models.training.recipe import Recipe

from .explaining import time_batches
from .harness import WORK, Timing, apart, call, cli, row, unit
from .inputs import towns

TARGET_MRR = {"complex": 0.25, "transe": 0.25}
PYKEEN_SECONDS = 20
PYKEEN_SETTINGS = [
    ("complex", 0.1, 32),
    ("complex", 0.5, 32),
    ("transe", 0.1, 32),
    ("transe", 0.5, 32),
]  # rate, negatives


def _default_training(graph: str, name: str) -> None:
    folder = WORK / "models" / f"{graph}-{name}"
    timing = cli("train", *GRAPHS[graph].arguments(), "--model", name, "-o", folder, "--format", "json", cold=True)
    found = json.loads(timing.result)
    note = f"test MRR {found['test']['mrr']:.3f}, {found['epochs']} epochs, fidelity {found['fidelity']:.2f}"
    row(f"train {name}, {graph}", "command", timing, unit("T", graph), note)


def training() -> None:
    for graph in ("db50k", "wn18rr", "fb15k237"):
        _default_training(graph, "complex")


def models() -> None:
    for graph in ("db50k", "wn18rr"):
        for name in ("transe", "conve"):
            _default_training(graph, name)


def epochs() -> None:
    apart(_epochs)


def _epochs() -> None:
    kg = GRAPHS["music"].load()
    for name in MODELS:
        trained = call(lambda name=name: kelpie_sem.train(kg, name, epochs=1, cache=False))
        row(f"train {name} for an epoch, twice, with calibration, music", "Python", trained)
        row(f"rank 1,000 facts both ways, {name}, music", "Python", call(lambda model=trained.result: model.test(kg)))


def peers() -> None:
    apart(_peers)


def _peers() -> None:
    """Race to a validation MRR on DB50K. The 1,000 facts are held out of training; checks are not timed."""
    from pykeen.evaluation import RankBasedEvaluator

    logging.getLogger("pykeen").setLevel(logging.ERROR)
    whole = GRAPHS["db50k"].load()
    facts, valid = hold_out(whole, 0, most=1000)
    kg, known = whole.with_facts(facts), whole.stated
    for name, target in TARGET_MRR.items():
        seconds, started = 0.0, time.perf_counter()
        for _, network in Recipe(kg, settings_for(kg, name, dim=200), torch.device("cpu")).epochs(facts, ""):
            seconds += time.perf_counter() - started
            if (mrr := measure(network, valid, known)["mrr"]) >= target:
                break
            started = time.perf_counter()
        row(f"{name} to validation MRR {target}", "Python", Timing(seconds), note=f"MRR {mrr:.3f}")
        row(
            f"{name}, rank 1,000 facts both ways",
            "Python",
            call(lambda network=network: measure(network, valid, known)),
        )
        for rate, negatives in (each[1:] for each in PYKEEN_SETTINGS if each[0] == name):
            model, factory = _race_pykeen(kg, valid, name, rate, negatives)
        evaluate, filtered = RankBasedEvaluator().evaluate, [factory.mapped_triples]
        timing = call(
            lambda m=model, e=evaluate, f=filtered: e(
                m, torch.from_numpy(valid), 32, additional_filter_triples=f, use_tqdm=False
            )
        )
        row(f"{name}, rank 1,000 facts both ways", "PyKEEN", timing)


def foreign_engine() -> None:
    apart(_foreign_engine, unit("P", "db50k"))


def _foreign_engine(p: tuple[str, float]) -> None:
    """Only time is measured, so the models are untrained and post-training is not fitted to them."""
    from pykeen.models import ConvE, RotatE, TransE, TransH

    kg = GRAPHS["db50k"].load()
    for kind, inverse in ((ConvE, True), (RotatE, False), (TransE, False), (TransH, False)):
        source = kind(triples_factory=_factory(kg, inverse), random_seed=0)
        network = adopt(kg, Source(source, kg.entities.ids, kg.relations.ids, kg.facts)).requires_grad_(False)
        time_batches(f"PyKEEN's {kind.__name__}", kg, network, p, 20)


def _factory(kg: kelpie_sem.KnowledgeGraph, inverse: bool) -> Any:
    from pykeen.triples import TriplesFactory

    return TriplesFactory(torch.from_numpy(kg.facts), kg.entities.ids, kg.relations.ids, create_inverse_triples=inverse)


def _race_pykeen(
    kg: kelpie_sem.KnowledgeGraph, valid: np.ndarray, name: str, rate: float, negatives: int
) -> tuple[Any, Any]:
    """PyKEEN gets what works for us: reciprocal relations, a softmax loss, Adagrad, a small start and N3."""
    from pykeen.models import ComplEx, TransE
    from pykeen.training import SLCWATrainingLoop

    factory, small = _factory(kg, True), lambda table: torch.nn.init.normal_(table, std=1e-3)
    shared = {"triples_factory": factory, "embedding_dim": 200, "loss": "crossentropy", "random_seed": 0}
    shared |= {"entity_initializer": small, "relation_initializer": small}
    if name == "complex":
        model = ComplEx(**shared, regularizer_kwargs={"weight": 0.01, "p": 3.0})
    else:
        model = TransE(**shared, scoring_fct_norm=2, entity_constrainer=None)
    optimizer = torch.optim.Adagrad(model.get_grad_params(), lr=rate)
    sampling = {"num_negs_per_pos": negatives}
    loop = SLCWATrainingLoop(
        model=model,
        triples_factory=factory,
        optimizer=optimizer,
        negative_sampler_kwargs=sampling,
        automatic_memory_optimization=False,
    )
    seconds, mrr, epoch, known = 0.0, 0.0, 0, kg.index_of(kg.facts, valid)
    while seconds < PYKEEN_SECONDS and mrr < TARGET_MRR[name]:
        epoch += 1
        started = time.perf_counter()
        loop.train(factory, epoch, batch_size=1024, continue_training=epoch > 1, use_tqdm=False, pin_memory=False)
        seconds += time.perf_counter() - started
        mrr = measure(
            _as_ours(kg, PyKEENModel(model.eval(), np.arange(len(kg.entities)), np.arange(len(kg.relations))), name),
            valid,
            known,
        )["mrr"]
    note = f"MRR {mrr:.3f} after {epoch} epochs; rate {rate}, {negatives} negatives"
    row(f"{name} to validation MRR {TARGET_MRR[name]}", "PyKEEN", Timing(seconds), note=note)
    return model, factory


def _as_ours(kg: kelpie_sem.KnowledgeGraph, theirs: Any, name: str) -> Any:
    """Return our model with their weights, which ranks alike and spares the wait."""
    ours = MODELS[name](0, 0, settings_for(kg, name, dim=200))
    ours.entities, ours.relations = theirs.entities, theirs.relations[:, :-1].contiguous()
    return ours


def scale() -> None:
    for people in (28_000, 280_000):
        graph = towns(people)
        arguments = [*graph.files, "--valid", graph.test]
        timing = cli("explain", *arguments, "--format", "json")
        row(
            f"file to five explanations, towns of {people:,} people",
            "command",
            timing,
            note=f"MRR {json.loads(timing.result)['model']['valid']['mrr']:.2f}",
        )


def subject_at_scale() -> None:
    apart(_median_subject, towns(280_000))


def _median_subject(graph: Any) -> None:
    kg = kelpie_sem.load(*graph.files, valid=graph.test)
    explainer, degrees = kelpie_sem.Explainer(kg, kelpie_sem.train(kg)), kg.stated.degrees
    triples = list(map(kg.triple, kg.valid[degrees[kg.valid[:, 0]] == np.median(degrees)][:10]))
    first, *others = (call(lambda triple=triple: explainer.explain(triple)) for triple in triples)
    row(
        "a subject of median degree, with the indexes that the first call builds",
        "Python",
        first,
        note=repr(kg).strip("<>"),
    )
    row("a subject of median degree, the slowest of the next 9", "Python", max(others))
