import subprocess
import sys
from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import graph
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import DistMult, NodePiece
from pykeen.pipeline import pipeline
from pykeen.training import LCWATrainingLoop
from pykeen.triples import TriplesFactory

import kelpie_sem
from kelpie_sem import KelpieError
from kelpie_sem.explain.explanation import Change
from kelpie_sem.models.foreign.wrapper import PyKEENModel

pytestmark = pytest.mark.filterwarnings("ignore")


def factories(kg, inverse):
    train, test = (np.array([kg.triple(fact) for fact in facts]) for facts in (kg.facts, kg.test))
    ids = {"entity_to_id": {term: i for i, term in enumerate(kg.entities.terms[::-1])}}  # unlike ours
    training = TriplesFactory.from_labeled_triples(train, create_inverse_triples=inverse, **ids)
    return training, TriplesFactory.from_labeled_triples(test, relation_to_id=training.relation_to_id, **ids)


def trained(kg, name, inverse, epochs, **model):
    training, testing = factories(kg, inverse)
    return testing, pipeline(
        training=training,
        testing=testing,
        model=name,
        model_kwargs={"embedding_dim": 16, **model},
        optimizer_kwargs={"lr": 0.03},
        training_kwargs={"num_epochs": epochs, "batch_size": 256},
        random_seed=0,
        device="cpu",
        use_tqdm=False,
    )


@pytest.mark.parametrize(
    ("name", "inverse", "options", "has_native_form"),
    [
        ("RotatE", False, {}, True),
        ("RotatE", True, {}, True),
        ("TransE", False, {}, True),
        ("TransE", False, {"scoring_fct_norm": 2}, True),
        ("TransE", True, {"scoring_fct_norm": 2, "power_norm": True}, False),
        ("ComplEx", False, {}, True),
        ("DistMult", True, {}, True),
        ("ConvE", True, {}, False),
        ("TransR", False, {}, False),
        ("SimplE", False, {}, False),
    ],
)
def test_our_ranks_are_pykeen_s_own(towns, name, inverse, options, has_native_form, tmp_path):
    testing, result = trained(towns, name, inverse, epochs=3, **options)
    result.save_to_directory(tmp_path)
    evaluator = RankBasedEvaluator(clear_on_finalize=False)
    evaluator.evaluate(
        result.model, testing.mapped_triples, additional_filter_triples=[result.training.mapped_triples], use_tqdm=False
    )
    for model in (kelpie_sem.from_pykeen(towns, tmp_path, trust_pickle=True), kelpie_sem.from_pykeen(towns, result)):
        assert isinstance(model.network, PyKEENModel) != has_native_form
        for side, theirs in (("object", "tail"), ("subject", "head")):
            ours = [each.rank for each in kelpie_sem.Predictor(towns, model).rank(testing.triples, side)]
            assert ours == np.concatenate(evaluator.ranks[theirs, "pessimistic"]).tolist()


def test_a_pykeen_model_is_explained_and_its_pickle_needs_trust(towns, towns_files, citizens, cli, tmp_path):
    _, result = trained(towns, "RotatE", False, epochs=40)
    model = kelpie_sem.from_pykeen(towns, result.model, result.training)
    found = kelpie_sem.Explainer(towns, model, method="k1").explain_all(citizens)
    assert np.mean([each.facts[0].triple.predicate.endswith("bornIn") for each in found if each.rank == 1]) > 0.8
    reasons = [each.because[0] for each in found if each.rank == 1 and each.because]
    assert np.mean([reason.facts[0].predicate.endswith("bornIn") for reason in reasons]) > 0.8
    with pytest.raises(KelpieError, match="cannot be retrained"):
        kelpie_sem.Evaluator(towns, model).evaluate(found)
    with pytest.raises(KelpieError, match="trained on other facts"):
        kelpie_sem.from_pykeen(towns.with_facts(towns.facts[1:]), result)

    result.save_to_directory(tmp_path)
    assert cli("explain", *towns_files, "--model", tmp_path, "--trust-pickle", "--format", "json").json["explanations"]
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(torch, "load")
        assert "--trust-pickle" in cli("explain", *towns_files, "--model", tmp_path).error


def test_other_architectures_are_refused_by_name(towns):
    training, _ = factories(towns, inverse=True)
    with pytest.raises(KelpieError, match="NodePiece cannot be explained"):
        kelpie_sem.from_pykeen(towns, NodePiece(triples_factory=training, random_seed=0), training)


def retrain_with_pykeen(facts, seed):
    training = TriplesFactory.from_labeled_triples(np.array(facts), create_inverse_triples=True)
    model = DistMult(
        triples_factory=training, embedding_dim=16, loss="crossentropy", regularizer=None, random_seed=seed
    )
    loop = LCWATrainingLoop(
        model=model,
        triples_factory=training,
        optimizer="adam",
        optimizer_kwargs={"lr": 0.1},
        automatic_memory_optimization=False,
    )
    loop.train(training, num_epochs=5, batch_size=32, use_tqdm=False)
    return model, training


def test_a_function_that_retrains_a_foreign_model_gives_verification_and_the_protocols():
    text = "".join(
        f":s{i} :born :t{i % 6} ; :likes :x{i % 5} ." + (f":s{i} :of :c{i % 6} ." if i >= 12 else "") for i in range(90)
    )
    kg, asked = graph(text), [(f"s{i}", "of", f"c{i % 6}") for i in range(12)]
    model = kelpie_sem.from_pykeen(kg, *retrain_with_pykeen(list(map(kg.triple, kg.facts)), 0))
    found = kelpie_sem.Explainer(kg, model, method="k1").explain_all(asked)
    evaluator = kelpie_sem.Evaluator(kg, model, retrain=retrain_with_pykeen)
    assert evaluator.evaluate(found).measure("retraining", "delta_hits@1", "net").value < -0.5

    assert set(kelpie_sem.with_fitted_confidence(kg, model, retrain_with_pykeen).confidence) == {
        "published",
        "adaptive",
    }

    everything = (Change(kg.triple(fact), "remove") for fact in kg.stated.facts_about(kg.entity(found[0].asker)))
    (checked,) = evaluator.verify([replace(found[0], facts=tuple(everything))])  # the new model lacks the asker
    assert checked.verification.edited[0] > checked.verification.unedited[0]

    ignoring = kelpie_sem.Evaluator(
        kg, model, retrain=lambda _, seed: retrain_with_pykeen(list(map(kg.triple, kg.facts[1:])), seed)
    )
    with pytest.raises(KelpieError, match="trained on other facts"):
        ignoring.verify(found[:1])


def test_each_entity_gets_its_own_vector_or_the_model_is_refused(write):
    rows = [("Paris", "in", "France"), ("Lutetia", "in", "France"), ("Rome", "in", "Italy")]
    names = {"Paris": 0, "France": 1, "Lutetia": 2, "Rome": 3, "Italy": 4, "paris": 5, "ROME": 6}  # two have no facts
    training = TriplesFactory.from_labeled_triples(np.array(rows), entity_to_id=names)
    source = DistMult(triples_factory=training, embedding_dim=4, random_seed=0)
    table = "".join("\t".join(row) + "\n" for row in rows)
    kg = kelpie_sem.load(write("kg.tsv", table))
    theirs = source.entity_representations[0]()[[names[term] for term in kg.entities.terms]]
    assert torch.equal(kelpie_sem.from_pykeen(kg, source, training).network.entities, theirs)
    with pytest.raises(KelpieError, match=r"a vector for each of 'Paris', 'Lutetia'.*owl:sameAs"):
        kelpie_sem.from_pykeen(
            kelpie_sem.load(write("same.tsv", table + "Paris\towl:sameAs\tLutetia\n")), source, training
        )


@pytest.mark.parametrize("name", ["RESCAL", "SimplE"])
def test_noise_is_never_accepted_against_a_foil(towns, citizens, name):
    model = replace(kelpie_sem.from_pykeen(towns, trained(towns, name, True, epochs=10)[1]), fidelity=1)
    ranked = kelpie_sem.Predictor(towns, model).top(*citizens[0][:2], 2)
    for seed in range(6):
        options = {"method": "random", "max_facts": 99, "rather_than": ranked[1].triple.object, "seed": seed}
        explanation = kelpie_sem.Explainer(towns, model, **options).explain(ranked[0].triple)
        assert (explanation.verdict, explanation.confidence) == ("best-effort", 0.5)


def test_a_folder_brings_its_own_split(cli, write, tmp_path):
    rows = [(f"e{i}", "knows", f"e{(i + j) % 20}") for i in range(20) for j in (1, 2, 3)]
    path = write("all.tsv", "".join("\t".join(row) + "\n" for row in rows))
    training, testing = TriplesFactory.from_path(path).split([0.8, 0.2], random_state=0)
    result = pipeline(training=training, testing=testing, model="DistMult", epochs=1, random_seed=0, use_tqdm=False)
    result.save_to_directory(tmp_path / "model")
    for source in (tmp_path / "model", result):
        kg = kelpie_sem.split_as_in(kelpie_sem.load(path), source)
        for facts, factory in ((kg.facts, training), (kg.test, testing)):
            assert set(map(kg.triple, facts)) == set(map(tuple, factory.triples))
    run = cli("predict", path, "--model", tmp_path / "model", "--trust-pickle", "--query", "e0", "knows")
    assert (run.status, "The other 12 are held out" in run.err) == (0, True)


def test_a_model_that_brings_no_split_does_not_wait_for_torch():
    code = """import sys, kelpie_sem
kg = kelpie_sem.load([("a", "p", "b")])
assert kelpie_sem.split_as_in(kg, "complex") is kg and "torch" not in sys.modules"""
    subprocess.run([sys.executable, "-c", code], check=True)
