"""A user's own method, and another estimator, through every door."""

import os
import subprocess
import sys

import pytest

import kelpie_sem
from kelpie_sem import METHODS, Evaluator, Explainer, KelpieError, Options

MODULE = """
from dataclasses import dataclass
import kelpie_sem

@dataclass(frozen=True)
class Last(kelpie_sem.Method):
    prunes = False
    most: int = 1

    def search(self, question, context):
        trials = yield [context.edit(context.own_facts()[-self.most :])]
        return kelpie_sem.Found(trials)
"""


@pytest.fixture
def installed(write, tmp_path, monkeypatch):
    """A package on the path that has the method, and an entry point for it."""
    write("own_methods.py", MODULE)
    (tmp_path / "own-1.dist-info").mkdir()
    write("own-1.dist-info/METADATA", "Name: own\nVersion: 1\n")
    write("own-1.dist-info/entry_points.txt", "[kelpie_sem.methods]\nlast = own_methods:Last\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.delitem(sys.modules, "own_methods", raising=False)


def test_it_explains_and_is_evaluated_from_the_command_line(installed, cli, towns_files, tmp_path):
    path = tmp_path / "found.json"
    explain = ["explain", *towns_files, "--sample", 3, "--method", "own_methods:Last", "--format", "json"]
    assert [len(each["facts"]) for each in cli(*explain, "--option", "most=2").json["explanations"]] == [2] * 3
    assert "most is wrong" in cli(*explain, "--option", "most=two").error
    assert "takes no option keep" in cli(*explain, "--keep", 2).error
    cli(*explain, "--option", "most=2", "-o", path)
    judged = cli("evaluate", *towns_files, "--explanations", path, "--protocol", "stability", "--format", "json")
    assert judged.json["stability"]["overlap_across_seeds"] == 1


def test_it_is_a_row_of_a_study_that_reruns_when_its_code_changes(installed, towns_folder, write, tmp_path):
    design = f"""predictions = 3
        protocols = ["clarity"]
        graphs.g = {{ files = ["{towns_folder}/towns.ttl"], test = "{towns_folder}/towns-test.ttl" }}
        models.complex = {{ dim = 8, epochs = 10 }}
        methods.last = {{}}
        methods.two = {{ method = "own_methods:Last", most = 2 }}"""
    command = [sys.executable, "-m", "kelpie_sem", "study", write("study.toml", design), "-o", tmp_path / "out"]

    def lengths():
        subprocess.run(command, env=os.environ | {"PYTHONPATH": str(tmp_path)}, check=True, capture_output=True)
        found = kelpie_sem.RecordStore(tmp_path / "out" / "records.ttl").named("results", metric="length").dicts()
        return {row["method"]: row["value"] for row in found}

    assert lengths() == {"last": 1, "own_methods:Last": 2}
    write("own_methods.py", MODULE.replace("-self.most", "-self.most - 1"))
    assert lengths() == {"last": 2, "own_methods:Last": 3}


def test_a_class_that_cannot_be_imported_works_in_python(towns, model, citizens):
    class First(kelpie_sem.Method):
        def search(self, question, context):
            return kelpie_sem.Found((yield [context.edit(context.own_facts()[:1])]))

    class Careless(kelpie_sem.Method):
        def search(self, question, context):
            return (yield [])

    for method in (First, First()):
        explanations = Explainer(towns, model, method=method).explain_all(citizens[:3])
        assert Evaluator(towns, model).evaluate(explanations, "clarity").measure("clarity", "length").value == 1
    with pytest.raises(KelpieError, match=r"must be a kelpie_sem\.Found"):
        Explainer(towns, model, method=Careless).explain(citizens[0])


def test_a_method_under_another_name_behaves_the_same(towns, model, citizens, monkeypatch):
    monkeypatch.setitem(METHODS, "copy", METHODS["adaptive"])
    ours, copy = (Explainer(towns, model, method=name).explain(citizens[0]) for name in ("adaptive", "copy"))
    assert (copy.method, copy.facts, copy.confidence) == ("copy", ours.facts, ours.confidence)


def test_options_keep_their_released_form():
    options = Options(method="kelpie", keep=5, mode="sufficient")
    assert Options(**vars(options)) == options
    assert options.changed == {"method": "kelpie", "mode": "sufficient", "keep": 5}
    assert options.updated(method="random").changed == {"method": "random", "mode": "sufficient"}


def test_real_retraining_can_be_the_estimator(towns, citizens):
    model = kelpie_sem.train(towns, dim=16, epochs=15)
    explanation = Explainer(towns, model, estimator=kelpie_sem.Retraining(towns, model), method="k1").explain(
        citizens[0]
    )
    assert explanation.facts[0].triple.predicate.endswith("bornIn")
    (checked,) = Evaluator(towns, model).verify([explanation])
    assert (checked.verification.unedited, checked.verification.edited) == (
        (explanation.before.rank,),
        (explanation.after.rank,),
    )
