import re
import subprocess
import sys

import pytest
from helpers import PREFIXES, ROOT

import kelpie_sem
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.training.recipe import Recipe

JSON = ("--format", "json")


@pytest.fixture
def no_training(monkeypatch, tmp_path):
    monkeypatch.setenv("KELPIE_SEM_CACHE", str(tmp_path / "cache"))
    monkeypatch.delattr(Recipe, "epochs")


def test_help_and_inspect_do_not_import_torch(towns_folder):
    for arguments in (
        ["--help"],
        ["explain", "--help"],
        ["inspect", towns_folder / "towns.ttl"],
        ["query", "--named", "results"],
    ):
        run = subprocess.run(
            [sys.executable, "-X", "importtime", "-m", "kelpie_sem", *arguments], capture_output=True, text=True
        )
        assert run.returncode == 0
        assert "typer" in run.stderr
        assert " torch" not in run.stderr


def test_the_demo_explains_five_predictions_and_most_are_true(cli):
    found = cli("explain", ROOT / "kgs/world.ttl", *JSON).json
    assert found["format"] == 1
    assert [each["rank"] for each in found["explanations"]] == [1] * 5
    assert len({each["prediction"][1] for each in found["explanations"]}) == 5
    asked = [term for each in found["explanations"] for term in ("--triple", *each["prediction"])]
    judged = cli("ontology", "entails", ROOT / "kgs/world.ttl", ROOT / "kgs/world-test.ttl", *asked, *JSON).json
    assert sum(each["status"] == "stated" for each in judged["entailments"]) >= 3


def test_the_same_seed_gives_the_same_output_in_any_process_and_order(towns_folder, write, tmp_path, monkeypatch):
    lines = (towns_folder / "towns.ttl").read_text().splitlines()
    outputs = []
    for number, path in enumerate(
        [towns_folder / "towns.ttl", write("reversed.ttl", "\n".join(lines[:3] + lines[:2:-1]))]
    ):
        monkeypatch.setenv("KELPIE_SEM_CACHE", str(tmp_path / str(number)))
        monkeypatch.setenv("PYTHONHASHSEED", str(number))
        outputs.append(subprocess.check_output([sys.executable, "-m", "kelpie_sem", "explain", path, *JSON]))
    assert outputs[0] == outputs[1]


def test_every_way_of_choosing_predictions(cli, towns_files, citizens, write):
    def predictions(*arguments):
        return [
            (tuple(e["prediction"]), e["rank"])
            for e in cli("explain", *towns_files, *arguments, *JSON).json["explanations"]
        ]

    assert predictions("--triple", *citizens[1], "--triple", *citizens[0]) == [(citizens[1], 1), (citizens[0], 1)]
    listed = [citizens[1], ("nobody", "citizenOf", "country0"), citizens[0], citizens[1]]
    path = write("asked.tsv", "".join("\t".join(triple) + "\n" for triple in listed))
    assert predictions("--triples", path) == list(zip(listed, [1, None, 1, 1], strict=True))
    assert [rank for _, rank in predictions("--sample", 4)] == [1] * 4
    assert all(rank > 1 for _, rank in predictions("--sample", 2, "--side", "subject", "--mode", "improve"))
    ((triple, _),) = predictions("--query", "town1", "bornIn", "--side", "subject")
    assert triple[2].endswith("/town1")
    asked = cli("explain", towns_files[0], "--query", *citizens[0][:2], "--verify")
    assert f"→ {citizens[0].object.rpartition('/')[2]}  (ranked first; " in asked.out
    assert "Confirmed by retraining" in asked.out


def test_train_predict_and_inspect(cli, towns_files, towns, citizens, tmp_path):
    trained = cli("train", *towns_files, "--dim", 16, "--epochs", 12, "-o", tmp_path / "model", *JSON).json
    assert trained["epochs"] == 12
    ranks = []
    for side in ("object", "subject"):
        found = cli(
            "predict", *towns_files, "--model", tmp_path / "model", "--triples", towns_files[2], "--side", side, *JSON
        )
        ranks += [each["rank"] for each in found.json["predictions"]]
    assert trained["test"]["mrr"] == pytest.approx(sum(1 / rank for rank in ranks) / len(ranks))
    top = cli("predict", towns_files[0], "--query", *citizens[0][:2], "--among", "Town", "--top", 3, *JSON).json[
        "predictions"
    ]
    assert [(each["rank"], each["entailment"]["status"]) for each in top] == [(i, "contradicted") for i in (1, 2, 3)]
    seen = cli("inspect", *towns_files, "--types", *JSON).json
    assert (seen["facts"], seen["relations"], len(seen["types"])) == (len(towns.facts), 7, seen["entities"])
    assert ":town1: :Place (inferred), :Town (inferred)" in cli("inspect", *towns_files, "--types").out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--triple", "persn1", "bornIn", "town1"], "Did you mean :person1"),
        (["--query", "person1", "bormIn"], "Did you mean :bornIn"),
        (["--method", "kelpy"], "Did you mean kelpie"),
        (["--model", "complx"], "Did you mean complex"),
        (["--model", "no/folder"], "not a saved model"),
        (["--method", "criage", "--model", "transe"], "dot product"),
        (["--method", "imagine", "--mode", "sufficient"], "no sufficient mode"),
        (["--sample", 3], "--test"),
        (["--max-facts", 0], "at least 1"),
        (["--query", "a", "b", "--triple", "a", "b", "c"], "only one"),
        (["--query", "person1", "bornIn", "--query", "person2", "bornIn"], "--query is given 2 times"),
        (["--test", "a.ttl", "--test", "b.ttl"], "--test is given 2 times"),
        (["--method", "random", "--keep", 3], "random takes no option keep"),
        (["--pool", "facts"], "kelpie++ takes no option pool"),
        (["--method", "crosse", "--conversions", 3], "takes no option conversions"),
        (["--keep", 10**30], "keep must be at most"),
        (["--post-steps", 10**9], "post_steps must be at most"),
        (["--encoding", "undefined"], "no text encoding called 'undefined'"),
        (["missing.ttl"], "Cannot read missing.ttl"),
    ],
)
def test_wrong_usage_is_refused_before_any_training(cli, towns_files, no_training, arguments, message):
    assert message in cli("explain", towns_files[0], *arguments).error


def test_a_flag_that_would_have_no_effect_is_refused(cli, towns_files, no_training, tmp_path):
    graph = towns_files[0]
    assert "--top does not apply" in cli("predict", graph, "--triples", towns_files[2], "--top", 3).error
    assert "--top does not apply" in cli("ontology", "similar", graph, "--pair", "town1", "town2", "--top", 3).error
    assert "budget of --tune" in cli("train", graph, "--tune-seconds", 5, "-o", tmp_path).error
    assert "go together" in cli("audit", graph, "--scoring", "complex").error


def test_a_folder_brings_the_test_facts_of_a_sample(cli, towns_folder, model, tmp_path):
    (tmp_path / "kg").mkdir()
    for name, source in (("train.ttl", "towns.ttl"), ("test.ttl", "towns-test.ttl")):
        (tmp_path / "kg" / name).write_bytes((towns_folder / source).read_bytes())
    assert len(cli("explain", tmp_path / "kg", "--sample", 2, "--format", "json").json["explanations"]) == 2


@pytest.mark.parametrize("flag", ["--dim", "--rate", "--epochs", "--tune-seconds"])
@pytest.mark.parametrize("number", [10**9, 10**30])
def test_an_absurd_setting_is_refused_before_any_training(cli, towns_files, no_training, tmp_path, flag, number):
    assert (
        flag.strip("-") in cli("train", towns_files[0], "--model", "transr", flag, number, "-o", tmp_path / "m").error
    )


def test_the_help_names_every_method_model_and_protocol(cli):
    for command, names in (("explain", kelpie_sem.METHODS), ("train", MODELS), ("evaluate", kelpie_sem.PROTOCOLS)):
        words = set(re.findall(r"[\w+-]+", re.sub(r"-\n +", "-", cli(command, "--help").out)))
        assert words >= set(names)


def test_a_graph_without_facts_is_said_to_be_so(cli, write):
    path = write("schema.ttl", PREFIXES + ":Cat rdfs:subClassOf :Animal . :tom a :Cat .")
    assert "There are no facts" in cli("explain", path).error
    assert cli("inspect", path, *JSON).json["facts"] == 0


@pytest.mark.parametrize("form", ["text", "json", "turtle", "json-ld", "html"])
def test_output_replaces_an_earlier_result_and_nothing_else(cli, towns_files, write, tmp_path, form):
    path = tmp_path / "new" / "result"
    for _ in range(2):
        assert cli("explain", *towns_files, "--sample", 1, "--format", form, "-o", path)[:2] == (0, "")
    assert "person" in path.read_text()
    assert "not an earlier result" in cli("inspect", *towns_files, "-o", path).error
    notes = write("notes.txt", "kelpie-sem explain is what I ran\n")
    assert "not an earlier result" in cli("explain", *towns_files, "--format", form, "-o", notes).error
    assert notes.read_text() == "kelpie-sem explain is what I ran\n"


def test_labels_stay_text_in_the_terminal(cli, write):
    path = write("kg.ttl", PREFIXES + r':a :p :b ; rdfs:label "[red]x\u001b[2J\nError: forged" . :b :p :c .')
    out = cli("explain", path, "--triple", "a", "p", "c").out
    assert r"[red]x\x1b[2J\nError: forged" in out
    assert "\x1b" not in out + cli("explain", path, "--triple", "x\x1b", "p", "c").error
