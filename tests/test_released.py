"""What each release wrote opens whole."""

import csv
import json
import shutil
from pathlib import Path

import pytest

import kelpie_sem

RELEASED = Path(__file__).parent / "released" / "0.1.0"
RECORDS = [*sorted(RELEASED.glob("records/*")), RELEASED / "study" / "records.ttl"]
GRAPH = [RELEASED / "towns.ttl", "--test", RELEASED / "towns-test.ttl"]


def stored(pattern):
    return pytest.mark.parametrize("path", sorted(RELEASED.glob(pattern)), ids=lambda path: path.stem)


def holds_all_of(new, old):
    """Later versions may add keys, and nothing else."""
    if isinstance(old, dict):
        return all(key in new and holds_all_of(new[key], value) for key, value in old.items())
    if isinstance(old, list):
        return len(new) == len(old) and all(map(holds_all_of, new, old, strict=True))
    return new == (pytest.approx(old, abs=1e-4) if isinstance(old, float) else old)


@stored("models/*")
def test_a_saved_model_gives_the_same_ranks(cli, path):
    old = json.loads((RELEASED / "ranks" / f"{path.name}.json").read_bytes())
    new = cli("predict", *GRAPH, "--model", path, "--triples", GRAPH[2], "--format", "json").json
    assert holds_all_of(new["predictions"], old["predictions"])
    assert holds_all_of(new["model"], old["model"])


@stored("explanations/*")
def test_explanations_are_read_whole_shown_and_judged(cli, path):
    explanations = kelpie_sem.read_explanations(path)
    again = kelpie_sem.explanations_json(explanations, kelpie_sem.load_model(RELEASED / "models" / "complex"))
    assert holds_all_of(json.loads(again)["explanations"], json.loads(path.read_bytes())["explanations"])
    for each in explanations:
        assert each.label(each.answer) in str(each)
        assert each.label(each.answer) in each._repr_html_()
    model = ["--model", RELEASED / "models" / "complex"]
    judged = cli("evaluate", *GRAPH, *model, "--explanations", path, "--protocol", "stability", "--format", "json")
    assert judged.json["explanations"] == 3


def test_the_model_of_stored_explanations_is_made_again_from_its_settings():
    kg = kelpie_sem.load(GRAPH[0], test=GRAPH[2])
    again = kelpie_sem.explained_model(kg, kelpie_sem.read_explanations(min(RELEASED.glob("explanations/*"))))
    saved = kelpie_sem.load_model(RELEASED / "models" / "complex")
    assert again.network.entities.numpy() == pytest.approx(saved.network.entities.numpy(), abs=0.02)


def test_records_are_compared_on_the_same_predictions():
    """Two runs explained three predictions, and the study's two rows four."""
    best = kelpie_sem.RecordStore(*RECORDS).named("best-method", metric="delta_mrr", graph="towns").dicts()
    assert [(row["method"], row["predictions"], row["methods"]) for row in best] == [("k1", 4, 2), ("kelpie++", 3, 2)]
    assert (best[0]["length"], best[1]["value"]) == (1, -0.875)


@stored("answers/*")
def test_records_give_the_same_answers_to_the_named_queries(cli, path):
    with path.open(newline="", encoding="utf-8") as file:
        old = list(csv.DictReader(file))
    new = csv.DictReader(cli("query", *RECORDS, "--named", path.stem, "--format", "csv").out.splitlines())
    shared_columns = [{column: row[column] for column in old[0]} for row in new]
    assert [row for row in old if row not in shared_columns] == []
    assert (
        len(shared_columns) == len(old) or path.stem == "best-method"
    )  # which has a winner for each set of predictions


def test_a_study_goes_on_in_its_folder_with_its_models_and_loses_nothing(tmp_path):
    shutil.copytree(RELEASED, tmp_path, dirs_exist_ok=True)
    steps = tmp_path / "study" / "steps"
    before = {path: path.read_bytes() for path in steps.rglob("*.*")}
    study = kelpie_sem.run_study(tmp_path / "study.toml", tmp_path / "study")
    assert not study.failures
    assert [row[2:5] for row in study.tables["clarity"][1:2]] == [["k1", "necessary", "1.000 [1.000, 1.000]"]]
    assert len(list(steps.glob("*train*"))) == 2  # the model and its control, which were there
    assert all(path.read_bytes() == content for path, content in before.items())
    assert kelpie_sem.run_study(tmp_path / "study.toml", tmp_path / "study").steps_run == 0
