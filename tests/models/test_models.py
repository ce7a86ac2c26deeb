import importlib.util
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import torch
from helpers import engine_of, graph, parsed, reasoner, short

import kelpie_sem
from kelpie_sem import KelpieError
from kelpie_sem.kg.index import FactIndex, both_rows
from kelpie_sem.models import saving as store
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.scoring.classification import best_threshold, classification_metrics
from kelpie_sem.models.scoring.ranking import rank_rows
from kelpie_sem.models.settings import Settings
from kelpie_sem.models.training.axioms import guidance_for
from kelpie_sem.models.training.recipe import Recipe
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.question import Question


@pytest.fixture(scope="module", params=MODELS)
def each_model(request, towns):
    return kelpie_sem.train(towns, request.param, dim=32, epochs=20)


def test_every_model_learns(each_model, towns):
    assert each_model.test(towns)["hits@10"] > 0.5  # chance is 0.02
    assert each_model.is_faithful


def test_every_model_saves_and_loads(each_model, towns, tmp_path):
    each_model.save(tmp_path)
    loaded = kelpie_sem.load_model(tmp_path)
    assert (loaded.test(towns), loaded.settings) == (each_model.test(towns), each_model.settings)
    first, second = (kelpie_sem.Explainer(towns, each).explain_top(2) for each in (each_model, loaded))
    assert first == second


def test_every_model_matches_in_bulk_as_it_scores_one_by_one(each_model):
    network = each_model.network
    heads, relations, tails = network.entities[:6], network.relations[[0, 0, 1, 2, 2, 5]], network.entities[6:10]
    expected = torch.stack([network.score(heads, relations, tail.expand(6, -1)) for tail in tails], 1)
    assert torch.allclose(network.match(network.query(heads, relations), tails, relations), expected, atol=1e-3)


def test_for_every_model_removing_the_cause_matters_more_than_removing_a_bystander(each_model, towns, citizens):
    requests = []
    for triple in citizens:
        row = towns.row(triple)
        own = {towns.relations[fact[1]].rpartition("/")[2]: fact for fact in towns.stated.facts_about(row.entity)}
        requests.append((Question(row), [Edit((own["bornIn"],)), Edit((own["enjoys"],))]))
    effects = engine_of(towns, each_model.network).effects(*zip(*requests, strict=True))
    assert np.mean([cause.after.margin < bystander.after.margin for cause, bystander in effects]) > 0.85


@pytest.mark.parametrize(
    ("name", "dim", "head", "relation", "tail", "expected"),
    [
        ("transe", 2, [1, 0], [0, 1], [4, 5], -5),
        ("complex", 1, [1, 2], [3, 1], [2, -1], -5),
        ("complex", 1, [2, -1], [3, 1], [1, 2], 5),
        ("distmult", 2, [1, 2], [3, 1], [2, -1], 4),
        ("crosse", 1, [1], [1, 0.5], [1], np.tanh(1)),
        ("transr", 1, [1], [1, 1], [4], -5),
    ],
)
def test_worked_scores(name, dim, head, relation, tail, expected):
    vectors = (torch.tensor([vector], dtype=torch.float) for vector in (head, relation, tail))
    assert MODELS[name](1, 2, Settings(dim=dim)).score(*vectors).item() == pytest.approx(expected)


def test_known_answers_are_filtered_and_ties_count_against_the_target():
    network = MODELS["distmult"](5, 2, Settings(dim=1))
    network.entities[:, 0], network.relations[:] = torch.tensor([0.01, 0.9, 0.7, 0.7, 0.1]), 100
    known = FactIndex(np.array([[0, 0, 1], [0, 0, 3]]), 5, 1)
    assert rank_rows(network, np.array([[0, 0, 3]]), known)[0].tolist() == [2]


def test_the_worked_classification():
    true, false = np.array([-1.0, -2]), np.array([-1.5, -4])
    assert classification_metrics(true >= -2, false >= -2) == {
        "accuracy": 0.75,
        "precision": 2 / 3,
        "recall": 1,
        "fpr": 0.5,
    }
    assert best_threshold(np.array([2.0, 3, 9]), np.array([0.0, 1])) == 1.5


def test_the_model_is_trained_on_every_fact_and_never_sees_test_facts(towns, model):
    assert model.held_out
    again = Recipe(towns, model.settings, model.network.entities.device).fit(towns.facts)
    assert torch.equal(again.entities, model.network.entities)
    assert (rank_rows(model.network, both_rows(towns.facts), towns.stated)[0] == 1).mean() > 0.9
    short = {"dim": 8, "epochs": 2, "cache": False}
    with_test, without = (kelpie_sem.train(kg, **short) for kg in (towns, towns.without_held_out()))
    assert (with_test.valid, with_test.fidelity) == (without.valid, without.fidelity)


def test_the_seed_decides_the_model_and_leaves_torch_s_own_alone(towns):
    state = torch.get_rng_state()
    first, again, other = (
        kelpie_sem.train(towns, "conve", dim=9, epochs=1, seed=seed, cache=False) for seed in (1, 1, 2)
    )
    assert torch.equal(first.network.entities, again.network.entities)
    assert not torch.equal(first.network.entities, other.network.entities)
    assert torch.equal(state, torch.get_rng_state())


def test_a_graph_with_blank_nodes_finds_its_model_in_the_cache(monkeypatch):
    text = "[] a :Note . :s0 a [ owl:unionOf (:A :B) ] ." + "".join(f":s{i} :in :t{i % 3} ; a :A ." for i in range(30))
    first = kelpie_sem.train(graph(text), dim=4, epochs=1)
    monkeypatch.delattr(Recipe, "fit")
    assert kelpie_sem.train(graph(text), dim=4, epochs=1).weights_hash == first.weights_hash


def test_the_cache_goes_by_content_and_mends_itself(towns, tmp_path, monkeypatch):
    monkeypatch.setenv("KELPIE_SEM_CACHE", str(tmp_path))
    first = kelpie_sem.train(towns, dim=4, epochs=1)
    (weights,) = tmp_path.glob("models/*/*.safetensors")
    with monkeypatch.context() as patch:
        patch.delattr(Recipe, "fit")
        assert kelpie_sem.train(towns, dim=4, epochs=1).valid == first.valid
    weights.write_bytes(b"junk")
    assert kelpie_sem.train(towns, dim=4, epochs=1).valid == first.valid
    kelpie_sem.train(towns, dim=4, epochs=2)
    kelpie_sem.train(towns.with_facts(towns.facts[1:]), dim=4, epochs=1)
    assert len(list(tmp_path.glob("models/*/model.json"))) == 3


def test_concurrent_runs_leave_one_whole_model(towns_folder, tmp_path):
    command = [sys.executable, "-m", "kelpie_sem", "train", towns_folder / "towns.ttl", "--dim", "4", "--epochs", "1"]
    runs = [subprocess.Popen([*command, "--seed", seed, "-o", tmp_path], stdout=subprocess.DEVNULL) for seed in "112"]
    assert [run.wait() for run in runs] == [0, 0, 0]
    assert kelpie_sem.load_model(tmp_path).settings.dim == 4
    assert len(list(tmp_path.glob("*.safetensors"))) == 1


def test_an_interrupted_save_leaves_the_old_model(towns, model, tmp_path, monkeypatch):
    other, real = kelpie_sem.train(towns, dim=4, epochs=1), store.write_atomically
    model.save(tmp_path)

    def interrupted(path, content):
        if path.name == "model.json":
            raise KeyboardInterrupt
        real(path, content)

    monkeypatch.setattr(store, "write_atomically", interrupted)
    with pytest.raises(KeyboardInterrupt):
        other.save(tmp_path)
    assert kelpie_sem.load_model(tmp_path).settings == model.settings


def test_saving_never_destroys_what_is_not_ours(model, tmp_path, write):
    theirs = write("model.json", '{"format": 1}')
    with pytest.raises(KelpieError, match="not a kelpie-sem model"):
        model.save(tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ['{"format": 1}']
    theirs.unlink()
    model.save(tmp_path)
    notes = write("notes.txt", "mine")
    model.save(tmp_path)
    assert notes.read_text() == "mine"


def test_a_damaged_or_newer_model_is_named_as_such(model, tmp_path):
    model.save(tmp_path)
    description = json.loads((tmp_path / "model.json").read_text())
    (tmp_path / description["weights"]).write_bytes(b"junk")
    with pytest.raises(KelpieError, match=r"damaged.*has changed"):
        kelpie_sem.load_model(tmp_path)
    (tmp_path / "model.json").write_text(json.dumps(description | {"format": 2}))
    with pytest.raises(KelpieError, match="newer"):
        kelpie_sem.load_model(tmp_path)


def test_other_training_facts_are_refused_with_the_difference(towns, model):
    with pytest.raises(KelpieError, match=r"lacks 1 fact, such as .*company0"):
        kelpie_sem.Explainer(towns.with_facts(towns.facts[1:]), model)


def test_divergence_size_and_missing_extras_are_refused_with_advice(towns, monkeypatch):
    with pytest.raises(KelpieError, match=r"not a number.*--rate"):
        Recipe(towns, Settings(dim=8, rate=1e30), torch.device("cpu")).fit(towns.facts)
    with pytest.raises(KelpieError, match=r"needs about [\d,.]+ GB"):
        kelpie_sem.train(towns, dim=10**9)
    monkeypatch.setitem(sys.modules, "optuna", None)
    with pytest.raises(KelpieError, match=r'pip install "\.\[tune\]"'):
        kelpie_sem.train(towns, tune=1)


def test_tuning_searches_what_was_not_given_and_is_no_worse(towns):
    plain, tuned = (kelpie_sem.train(towns, "transe", dim=8, epochs=1, tune=seconds) for seconds in (0, 2))
    assert tuned.settings.dim == 8
    assert tuned.settings.rate != plain.settings.rate
    assert tuned.valid["mrr"] > plain.valid["mrr"]


def test_an_unfaithful_model_gets_no_accepted_verdict(towns, model, citizens):
    assert kelpie_sem.Explainer(towns, model).explain(citizens[0]).verdict == "accepted"
    explanation = kelpie_sem.Explainer(towns, replace(model, fidelity=0.2)).explain(citizens[0])
    assert explanation.verdict == "best-effort"
    assert "fidelity" in explanation.notes[0]


def test_doubts_follow_range_disjointness_and_functionality():
    logic = reasoner("""
        :in a owl:FunctionalProperty ; rdfs:range :Town . :Town owl:disjointWith :Person .
        :ann a :Person ; :in :rome ; :has :cat, :odd . :bob :in :oslo . :cat a :Cat .""")
    kg, (guidance, classes) = logic.kg, guidance_for(logic, MODELS["transowl"].axiom_weights)

    def doubts(asker, role, answers):
        return guidance.doubt(torch.tensor(kg.entity(asker)), torch.tensor(role), torch.tensor(answers)).tolist()

    role = 2 * kg.relations.find("in")
    assert doubts("bob", role, [kg.entity(name) for name in ("rome", "odd", "cat", "ann")]) == [0, 0, 1, 2]
    assert doubts("rome", role + 1, [kg.entity(name) for name in ("ann", "bob")]) == [0, 2]
    assert [name.rpartition("/")[2] for name in classes] == ["Cat", "Person"]
    assert doubts("rome", 2 * len(kg.relations), [len(kg.entities), len(kg.entities) + 1]) == [0, 2]


@pytest.mark.parametrize(
    ("aware", "plain"), [("transowl", "transe"), ("transrowl", "transr"), ("transrowl-r", "transr")]
)
def test_axioms_teach_a_model_what_a_rare_inverse_property_means(aware, plain):
    pairs = np.random.default_rng(0).permutation(120).reshape(-1, 2)
    text = ":p owl:inverseOf :q . :x :q :y ." + "".join(f":e{a} :p :e{b} ; :in :group{a % 9} ." for a, b in pairs)
    kg = kelpie_sem.load(parsed(text), test=parsed("".join(f":e{b} :q :e{a} ." for a, b in pairs)))
    with_axioms, without = (kelpie_sem.train(kg, name, dim=16, epochs=40).test(kg)["mrr"] for name in (aware, plain))
    assert with_axioms > without + 0.2


def test_type_facts_are_reported_apart():
    members = [(i, "AB"[i % 2]) for i in range(60)]
    text = "".join(f":e{i} :in :club{name} ." + (f":e{i} a :{name} ." if i >= 10 else "") for i, name in members)
    kg = kelpie_sem.load(
        parsed(text + ":clubA a :Club . :A rdfs:subClassOf :Top ."),
        test=parsed("".join(f":e{i} a :{n} ." for i, n in members[:10])),
    )
    quality = kelpie_sem.train(kg, "transowl", dim=8, epochs=30).test(kg)
    assert list(quality) == ["types"]
    assert (quality["types"]["facts"], quality["types"]["hits@1"]) == (10, 1)


@pytest.mark.parametrize(
    ("text", "asked", "cited"),
    [
        (":a :p :a .", "a p a", []),
        (":a :p :b .", "a p a", ["a p b"]),
        ("".join(f":a{i} :p{i % 7} :b{i} ." for i in range(100)), "a0 p1 b1", ["a0 p0 b0"]),
    ],
)
def test_tiny_and_sparse_graphs_train_and_explain(text, asked, cited):
    kg = graph(text)
    model = kelpie_sem.train(kg, dim=4)
    assert model.valid is None  # nothing can be held out
    explainer = kelpie_sem.Explainer(kg, model)
    explanation = explainer.explain(asked.split())
    assert [short(change.triple) for change in explanation.facts] == cited
    assert explanation.rank == kelpie_sem.Predictor(kg, model).rank([asked.split()])[0].rank
    assert bool(explainer.explain_top()) == (len(kg.facts) > 1)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
def test_cuda_agrees_with_the_cpu(each_model, towns, citizens, tmp_path):
    each_model.save(tmp_path)
    models = [kelpie_sem.load_model(tmp_path, device) for device in ("cpu", "cuda")]
    on_cpu, on_gpu = (kelpie_sem.Explainer(towns, each).explain_all(citizens) for each in models)
    assert np.mean([a.verdict == b.verdict for a, b in zip(on_cpu, on_gpu, strict=True)]) > 0.9


def test_the_default_model_learns_a_small_graph_with_many_facts_to_an_entity():
    umls = kelpie_sem.load(Path(importlib.util.find_spec("pykeen").origin).parent / "datasets" / "umls")
    assert kelpie_sem.train(umls).test(umls)["mrr"] > 0.88  # with the penalty of other small graphs it is 0.80


def test_the_penalty_of_complex_is_the_cubed_moduli_and_has_their_gradient():
    network = MODELS["complex"](3, 2, Settings(dim=2))
    vectors = torch.tensor([[3.0, 4, 0, 0], [0, -1, 0.6, 0.8]], dtype=torch.float64, requires_grad=True)
    assert network.penalty(vectors).tolist() == pytest.approx([125, 2])
    assert torch.autograd.gradcheck(network.penalty, vectors)
