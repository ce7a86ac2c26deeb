import copy
import json
import subprocess
import sys
import time
import weakref
from dataclasses import replace

import pytest
import rdflib
from distributed import LocalCluster
from rdflib.compare import isomorphic

import kelpie_sem
from kelpie_sem import Explainer, KelpieError, Predictor, stream
from kelpie_sem.explain.inquiry import Inquiry
from kelpie_sem.predict.description import Describer
from kelpie_sem.records import records
from kelpie_sem.report.formats import FORMATS

STRANGER = ("nobody", "citizenOf", "country0")


@pytest.fixture(autouse=True)
def lists(model, open_model, tmp_path, monkeypatch):
    monkeypatch.setenv("KELPIE_SEM_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "lists"


@pytest.fixture
def short_parts(monkeypatch):
    """Parts of four items, and batches of the same, so that a whole list is rounded alike."""
    monkeypatch.setattr("kelpie_sem.predict.pending.AT_ONCE", 4)
    monkeypatch.setattr(Inquiry, "part_size", 4)
    monkeypatch.setattr(Describer, "part_size", 4)


@pytest.fixture
def answered(monkeypatch):
    """The sizes of the parts that are worked out."""
    sizes, answer = [], Inquiry.answer
    monkeypatch.setattr(Inquiry, "answer", lambda self, asked: sizes.append(len(asked)) or answer(self, asked))
    return sizes


def read_partly(pending, number):
    with pytest.raises(KeyboardInterrupt), stream(pending) as found:
        found[number - 1]
        raise KeyboardInterrupt


@pytest.mark.parametrize(
    "options",
    [{}, {"mode": "sufficient"}, {"method": "imagine"}, {"method": "crosse"}, {"rather_than": "town1"}],
    ids=str,
)
def test_streamed_explanations_equal_those_of_a_list(short_parts, towns, model, citizens, lists, options):
    explainer, triples = Explainer(towns, model, **options), [*citizens[:9], STRANGER]
    with stream(explainer.select_all(triples)) as found:
        assert list(found) == explainer.explain_all(triples)
        assert found[-1].prediction == STRANGER
    assert not list(lists.iterdir())


def test_streamed_predictions_equal_those_of_a_list(short_parts, open_towns, open_model, citizens):
    predictor = Predictor(open_towns, open_model)
    for pending in (
        predictor.select_new_links(10),
        predictor.select_top("person1", "bornIn", 10),
        predictor.select_rank([*citizens[:9], STRANGER], among="Country", reasons=2),
    ):
        with stream(pending) as found:
            assert len(found) == 10
            assert list(found) == pending.whole()
            assert found.left_out == pending.left_out


def test_a_part_is_worked_out_when_it_is_read_and_then_let_go(short_parts, answered, towns, model, citizens):
    with stream(Explainer(towns, model).select_all(citizens[:10])) as found:
        pieces = kelpie_sem.render_pieces("explain", "json", found, model=model)
        while "prediction" not in next(pieces):
            pass
        assert answered == [4]
        first = weakref.ref(found[0])
        list(pieces)
        assert answered == [4, 4, 2]
        assert first() is None


@pytest.mark.parametrize("form", FORMATS["explain"])
def test_each_format_is_the_same_in_pieces(short_parts, towns, model, citizens, form, monkeypatch):
    explainer = Explainer(towns, model)
    origin = {"reasoner": explainer.reasoner, "model": model}
    whole = kelpie_sem.render("explain", form, explainer.explain_all(citizens[:10]), **origin)
    monkeypatch.setattr(records, "_TRIPLES_A_PART", 200)
    with stream(explainer.select_all(citizens[:10])) as found:
        pieces = list(kelpie_sem.render_pieces("explain", form, found, **origin))
    assert max(map(len, pieces)) < len(whole) * 0.6
    if form not in {"turtle", "json-ld"}:
        assert "".join(pieces) == whole
        return
    graphs = [rdflib.Graph().parse(data=text, format=form) for text in (whole, "".join(pieces))]
    for graph in graphs:
        assert len(list(graph.objects(None, rdflib.PROV.endedAtTime))) == 1
        graph.remove((None, rdflib.PROV.endedAtTime, None))
    assert isomorphic(*graphs)


def test_an_interrupted_list_goes_on_and_does_a_damaged_part_again(
    short_parts, answered, towns, model, citizens, lists, caplog
):
    read_partly(Explainer(towns, model).select_all(citizens[:14]), 12)
    (damaged,) = lists.glob("*/4.json")
    damaged.write_bytes(damaged.read_bytes()[:100])
    answered.clear()
    explainer = Explainer(towns, model)
    with caplog.at_level("INFO"), stream(explainer.select_all(citizens[:14])) as found:
        resumed = list(found)
    assert answered == [4, 2]
    assert "an earlier run did 8 of the 14" in caplog.text
    assert resumed == explainer.explain_all(citizens[:14])


@pytest.mark.parametrize("change", ["option", "triples", "confidence", "weights", "labels", "test facts"])
def test_the_parts_of_another_list_are_never_taken(short_parts, answered, towns, towns_folder, model, citizens, change):
    read_partly(Explainer(towns, model).select_all(citizens[:6]), 4)
    kg, triples, options = towns, citizens[:6], {}
    if change == "option":
        options = {"max_facts": 1}
    elif change == "triples":
        triples = citizens[1:7]
    elif change == "confidence":
        model = replace(model, confidence={"adaptive": {"intercept": 1.0}})
    elif change == "weights":
        model = replace(model, network=copy.deepcopy(model.network))
        model.network.entities[0] += 0.1
    elif change == "labels":
        labels = {citizens[0].subject: "Ada"}
        kg = kelpie_sem.load(towns_folder / "towns.ttl", test=towns_folder / "towns-test.ttl", labels=labels)
    else:
        kg = towns.without_held_out()
    answered.clear()
    with stream(Explainer(kg, model, **options).select_all(triples)) as found:
        list(found)
    assert answered == [4, 2]


def test_two_runs_of_one_list_leave_each_other_alone(short_parts, towns, model, citizens):
    pending = Explainer(towns, model).select_all(citizens[:6])
    with stream(pending) as first:
        begun = list(first)
        with stream(pending) as second:
            assert list(second) == begun
        assert kelpie_sem.Cache().clear() == []
        assert list(first) == begun


def test_a_list_needs_no_cache(short_parts, towns, model, citizens, write, monkeypatch):
    monkeypatch.setenv("KELPIE_SEM_CACHE", str(write("a-file", "")))
    pending = Explainer(towns, model).select_all(citizens[:6])
    with stream(pending) as found:
        assert list(found) == pending.whole()
    with pytest.raises(KelpieError, match="KELPIE_SEM_CACHE"), stream(pending, scheduler="tcp://127.0.0.1:1"):
        pass


@pytest.fixture
def explaining(towns, towns_files, model, write, tmp_path):
    """The arguments of a command that explains three parts."""
    model.save(tmp_path / "model")
    triples = write("asked.tsv", "".join("\t".join(towns.triple(fact)) + "\n" for fact in towns.facts[-270:]))
    quickly = ["--post-steps", "5", "--max-facts", "1"]
    return ["explain", *towns_files, "--model", tmp_path / "model", "--triples", triples, "--format", "json", *quickly]


def test_a_killed_command_resumes_and_leaves_nothing_beside_its_output(cli, explaining, lists, tmp_path):
    output = tmp_path / "results" / "found.json"
    with subprocess.Popen([sys.executable, "-m", "kelpie_sem", *explaining, "-o", output]) as process:
        while process.poll() is None and not list(lists.glob("*/0.json")):
            time.sleep(0.01)
        process.kill()
    assert not list(output.parent.iterdir())
    assert "Resuming: an earlier run did " in cli(*explaining, "-o", output).err
    assert json.loads(output.read_bytes()) == cli(*explaining).json


def test_a_cluster_gives_the_same_lists(cli, explaining, towns_files, lists, write, tmp_path):
    newcomer = write("new.tsv", "Ada\tbornIn\ttown1\n")
    predicting = ["predict", *towns_files, "--model", tmp_path / "model", "--suppose", newcomer, "--format", "json"]
    options = {"n_workers": 2, "threads_per_worker": 1, "host": "127.0.0.1", "dashboard_address": "127.0.0.1:0"}
    with LocalCluster(**options, silence_logs=50) as cluster:
        for command in (explaining, [*predicting, "--query", "Ada", "citizenOf"]):
            assert cli(*command, "--scheduler", cluster.scheduler_address).json == cli(*command).json
    assert not list(lists.iterdir())
    assert "Cannot reach the Dask scheduler" in cli(*explaining, "--scheduler", "nonsense://").err
