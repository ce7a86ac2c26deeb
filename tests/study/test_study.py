import csv
import os
import re
import signal
import sys
import threading
import time

import pytest
from distributed import LocalCluster
from helpers import EX, PREFIXES
from scipy.stats import binomtest

import kelpie_sem
from kelpie_sem import KelpieError, run_study
from kelpie_sem.evaluation.significance import paired_p
from kelpie_sem.study.typesetting import latex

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
    conclusion = re.search('class="conclusion">([^<]*)', (done.folder / "report.html").read_text())[1]
    assert re.search("kelpie does best, and beats random facts.*lower is better.*lead over random is clear", conclusion)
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
        ('methods = ["kelpie", "random", "criage"]', "[methods.random]\nkeep = 3", "random takes no option keep"),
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
    assert paired_p(dict(enumerate([1] * 14 + [0] * 6)), dict(enumerate([0] * 14 + [1] * 7))) == pytest.approx(
        binomtest(14, 20).pvalue, abs=0.015
    )


def test_text_stays_text_in_latex():
    assert r"{\textbackslash{}input\{a\_b\} 5\%}" in latex({"t": [["head"], [r"\input{a_b} 5%"]]})


SMALL = """
predictions = 3
protocols = ["clarity"]
methods = ["k1"]
[graphs.g]
files = ["main.ttl"]
test = "towns-test.ttl"
[models.complex]
dim = 8
epochs = 10
"""


@pytest.fixture
def small(towns_folder, write):
    """A study whose facts all come through an import."""
    for name in ("towns.ttl", "towns-test.ttl"):
        write(name, (towns_folder / name).read_bytes())
    write("main.ttl", PREFIXES + ":main owl:imports :towns .")
    write("catalog-v001.xml", f'<catalog><uri name="{EX}towns" uri="towns.ttl"/></catalog>')
    return write("study.toml", SMALL)


def test_a_change_of_an_imported_file_reruns_the_steps(small, tmp_path):
    assert [run_study(small, tmp_path / "out").steps_run for _ in range(2)] == [4, 0]
    with (tmp_path / "towns.ttl").open("a") as file:
        file.write(":person1 :enjoys :person2 .")
    assert run_study(small, tmp_path / "out").steps_run == 4


def test_a_step_that_is_emptied_or_cut_short_is_done_again(small, tmp_path):
    tables = run_study(small, tmp_path / "out").tables
    for pattern in ("train*/model.json", "train*/*.safetensors", "select*", "explain*", "evaluate*"):
        for share in (0, 0.5):
            (path,) = (tmp_path / "out" / "steps").glob(pattern)
            content = path.read_bytes()
            path.write_bytes(
                content[
                    : content.rfind(b" .\n", 0, int(share * len(content))) + 3
                    if pattern == "evaluate*" and share
                    else int(share * len(content))
                ]
            )
            again = run_study(small, tmp_path / "out")
            assert (again.steps_run, again.tables) == (1, tables), pattern


def test_a_run_in_which_every_row_fails_keeps_the_results(small, cli, tmp_path):
    run_study(small, tmp_path / "out")
    before = {path: path.read_bytes() for path in (tmp_path / "out").glob("*.*")}
    (tmp_path / "towns.ttl").write_text("not Turtle")
    run = cli("study", small, "-o", tmp_path / "out")
    assert run.status == 2
    assert "4 of those failed" in run.err
    assert "towns.ttl, line 1" in run.err
    assert {path: path.read_bytes() for path in before} == before


def test_a_study_s_own_result_is_not_taken_as_its_input(small, tmp_path):
    run_study(small, tmp_path / "out")
    small.write_text(SMALL.replace('"main.ttl"', '"main.ttl", "out/records.ttl"'))
    with pytest.raises(KelpieError, match="is an input"):
        run_study(small, tmp_path / "out")


def test_a_scheduler_without_the_package_is_named(small, tmp_path, monkeypatch):
    with LocalCluster(n_workers=0, host="127.0.0.1", dashboard_address="127.0.0.1:0", silence_logs=50) as cluster:
        monkeypatch.setitem(sys.modules, "kelpie_sem.version", None)  # the scheduler runs in this process
        with pytest.raises(KelpieError, match="The Dask scheduler cannot import kelpie-sem"):
            run_study(small, tmp_path / "out", scheduler=cluster.scheduler_address)
