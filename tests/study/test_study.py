import csv
import os
import signal
import threading
import time

import pytest
from distributed import LocalCluster
from scipy.stats import binomtest

import kelpie_sem
from kelpie_sem import KelpieError, run_study
from kelpie_sem.study.tables import latex, paired_p

DESIGN = """
predictions = 30
max_facts = 2
protocols = ["retraining", "clarity"]
methods = ["kelpie", "random", "criage"]
[graphs.my_towns]
files = ["{folder}/towns.ttl"]
test = "{folder}/towns-test.ttl"
[models.distmult]
dim = 16
epochs = 12
[models.transe]
dim = 16
epochs = 12
"""


@pytest.fixture(scope="module")
def design(towns_folder, tmp_path_factory):
    path = tmp_path_factory.mktemp("design") / "study.toml"
    path.write_text(DESIGN.format(folder=towns_folder.as_posix()))
    return path


@pytest.fixture(scope="module")
def done(design, tmp_path_factory):
    return run_study(design, tmp_path_factory.mktemp("study"))


def test_a_failed_row_is_reported_and_the_rest_go_on(done):
    assert list(done.failures) == ["my_towns/transe/criage"]
    assert "dot product" in done.failures["my_towns/transe/criage"]
    assert [row[1:3] for row in done.tables["clarity"][1:]] == [
        ["distmult", "kelpie"],
        ["distmult", "random"],
        ["distmult", "criage"],
        ["transe", "kelpie"],
        ["transe", "random"],
    ]


def test_methods_share_predictions_and_the_tables_say_what_the_records_do(done):
    store = kelpie_sem.RecordStore(done.folder / "records.ttl")
    query = "SELECT DISTINCT ?p { ?run kse:model/kse:name 'distmult' ; kse:evaluates/kse:explains ?p }"
    assert len(store.query(query).rows) == 30
    wanted = {"model": "distmult", "metric": "delta_mrr", "condition": "explanation", "filter": "fixed"}
    recorded = {row["method"]: row["value"] for row in store.named("results", **wanted).dicts()}
    with (done.folder / "results.csv").open(newline="") as file:
        rows = {row["method"]: row for row in csv.DictReader(file) if wanted.items() <= row.items()}
    assert {name: float(row["value"]) for name, row in rows.items()} == recorded
    assert recorded["kelpie"] < recorded["random"]
    assert float(rows["random"]["p"]) < 0.05
    for name in ("results.md", "results.tex", "report.html"):
        assert f"{recorded['kelpie']:+.3f}" in (done.folder / name).read_text()


def test_a_rerun_does_only_what_is_missing_or_has_changed(done, design, cli, tmp_path):
    before = (done.folder / "results.csv").read_bytes()
    failing = run_study(design, done.folder).steps_run
    assert failing == 4  # the failed row's two shards and two evaluations
    next(done.folder.glob("steps/select-*")).unlink()
    assert f"Ran {failing + 1} of" in cli("study", design, "-o", done.folder).err
    assert (done.folder / "results.csv").read_bytes() == before
    (tmp_path / "more.toml").write_text(
        design.read_text().replace('"clarity"', '"clarity", "cost"').replace(', "criage"', "")
    )
    assert run_study(tmp_path / "more.toml", done.folder).steps_run == 4


def test_a_cluster_that_loses_a_worker_gives_the_local_results(done, design, tmp_path):
    options = {
        "n_workers": 2,
        "threads_per_worker": 1,
        "host": "127.0.0.1",
        "dashboard_address": None,
        "silence_logs": 50,
    }
    with LocalCluster(**options) as cluster:
        victim, killed = cluster.workers[0].pid, []

        def kill_midway():
            for _ in range(6000):
                if len(list(tmp_path.glob("steps/explain-*"))) >= 2:
                    os.kill(victim, signal.SIGKILL)
                    killed.append(len(list(tmp_path.glob("steps/evaluate-*"))))
                    return
                time.sleep(0.02)

        threading.Thread(target=kill_midway, daemon=True).start()
        remote = run_study(design, tmp_path, scheduler=cluster.scheduler_address)
    assert killed[0] < 10
    assert (remote.tables, remote.failures) == (done.tables, done.failures)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("predictions", "predicitons", "no key 'predicitons'. Did you mean predictions"),
        ("30", '"30"', "predictions = '30' is wrong"),
        ('"clarity"', '"clear"', "no protocol 'clear'.*Choose from: retraining"),
        ('"random"', '"randum"', r"\[methods.randum\].*Choose from: kelpie"),
        ("models.transe", "models.rotate", "no model 'rotate'.*Choose from: complex"),
        ("dim =", "size =", r"\[models.distmult\]: There is no key 'size'"),
        ("test =", "valid =", "the key 'test' is needed"),
        ("towns.ttl", "missing.ttl", "there is no file"),
        ("= 2", "= ", "not valid TOML.*line 3"),
    ],
)
def test_a_wrong_key_or_value_is_named_before_any_work(design, tmp_path, old, new, message):
    (tmp_path / "wrong.toml").write_text(design.read_text().replace(old, new))
    with pytest.raises(KelpieError, match=message):
        run_study(tmp_path / "wrong.toml", tmp_path / "out")
    assert not (tmp_path / "out").exists()


def test_a_folder_of_other_files_is_refused(design, write, tmp_path):
    write("results.csv", "mine")
    with pytest.raises(KelpieError, match="not a kelpie-sem study"):
        run_study(design, tmp_path)


def test_the_paired_test_is_the_sign_test_on_unit_differences():
    assert paired_p([1] * 14 + [0] * 6 + [None], [0] * 14 + [1] * 6 + [1]) == pytest.approx(
        binomtest(14, 20).pvalue, abs=0.015
    )


def test_text_stays_text_in_latex():
    assert r"{\textbackslash{}input\{a\_b\} 5\%}" in latex({"t": [["head"], [r"\input{a_b} 5%"]]})
