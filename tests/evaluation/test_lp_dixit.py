import json
import socket
import subprocess
import sys
import time
import urllib.request
from pathlib import Path

import pytest
from helpers import Oracle, server

import kelpie_sem
from kelpie_sem import Evaluator, Explainer, KelpieError
from kelpie_sem.evaluation.lp_dixit.prompts import PROMPTS, is_match
from kelpie_sem.evaluation.lp_dixit.protocol import fsv_measures, label_agreement
from kelpie_sem.evaluation.lp_dixit.verifiers import KEY_VARIABLE, LocalVerifier, Question, Reply, ServerVerifier
from kelpie_sem.evaluation.measures import Exchange

SMALL_LLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITALS = [
    Question([{"role": "user", "content": text}], answer)
    for text, answer in [
        ("What is the capital of France?", "The capital of France is Paris"),
        ("Capital of France?", "Zebra"),
    ]
]


@pytest.fixture(scope="module")
def explanations(towns, model, citizens):
    return Explainer(towns, model, method="k1").explain_all(citizens[:6])


@pytest.fixture(autouse=True)
def _own_replies(model, tmp_path, monkeypatch):
    monkeypatch.setenv("KELPIE_SEM_CACHE", str(tmp_path))


def values(measures):
    return {each.metric: each.value for each in measures}


def completion(text):
    choice = {"index": 0, "finish_reason": "stop", "message": {"role": "assistant", "content": text}}
    return 200, {"Content-Type": "application/json"}, json.dumps({"choices": [choice]}).encode()


def test_the_worked_fsv_and_validation():
    pairs = [*zip([0, 0, 1, 1, 0], [1, 1, 1, 0, 0], strict=True), (None, 1)]
    found = values(fsv_measures([Exchange(0, False, "", "", right) for pair in pairs for right in pair]))
    expected = {"fsv": 0.2, "helpful": 2, "neutral": 2, "harmful": 1, "right_twice": 1, "wrong_twice": 1, "errors": 1}
    assert {name: found[name] for name in expected} == expected
    found = values(label_agreement([1, 1, 0, -1], [1, 0, 0, 0]))
    keys = ("accuracy", "f1_helpful", "f1_neutral", "f1_harmful", "macro_f1", "weighted_f1")
    assert [found[key] for key in keys] == pytest.approx([0.5, 0.667, 0.5, 0, 0.389, 0.458], abs=1e-3)


def test_matching_forgives_form_and_never_matches_a_part():
    assert all(is_match(reply, "New_York") for reply in ['"new york".', "New\\_York\n", "'NEW YORK.'"])
    assert not any(is_match(reply, "New_York") for reply in ["York", "New York City", "It is New York"])


@pytest.mark.parametrize("prompt", PROMPTS)
def test_the_two_prompts_differ_in_the_explanation_alone_and_replies_are_cached(towns, model, explanations, prompt):
    oracle = Oracle()
    for _ in range(2):
        evaluation = Evaluator(towns, model, llm=oracle, prompt=prompt).evaluate(explanations, "lp-dixit")
    assert oracle.asked == 12
    assert evaluation.measure("lp-dixit", "fsv").value == 1
    assert evaluation.settings["judgements"] == "model-labelled"
    places = set()
    for i, explanation in enumerate(explanations):
        plain, informed = (json.loads(each.prompt) for each in evaluation.exchanges[2 * i : 2 * i + 2])
        assert plain[:-1] == informed[:-1]
        assert informed[-1]["content"].endswith("\n" + plain[-1]["content"])
        assert len(plain) == (22 if prompt.startswith("few") else 2)
        listed = plain[0]["content"].partition("Choose from: ")[2].split(", ")
        places.add(listed.index(f'"{explanation.label(explanation.answer)}"') if "constrained" in prompt else None)
    assert len(places) > 3 if "constrained" in prompt else places == {None}


def test_faults_are_retried_and_then_counted_as_errors_not_as_wrong_answers(towns, model, explanations):
    script = iter(["slow", 429, "", "Paris"])

    def flaky(_request):
        step = next(script)
        time.sleep(1 if step == "slow" else 0)
        return (429, {"Retry-After": "0.01"}, b"") if step == 429 else completion(step)

    with server(flaky) as (url, requests):
        assert list(ServerVerifier(url, "m", timeout=0.5).ask(CAPITALS[:1])) == [Reply("Paris")]
    assert json.loads(requests[-1].body)["temperature"] == 0

    broken = f'\\n(\\"{explanations[0].label(explanations[0].asker)}\\", \\"citizen of\\", ?)'.encode()
    with server(lambda request: (500, {}, b"") if broken in request.body else completion("x")) as (url, _):
        evaluation = Evaluator(towns, model, llm=ServerVerifier(url, "m", retries=1)).evaluate(explanations, "lp-dixit")
    found = values(evaluation.measures["lp-dixit"])
    assert (found["errors"], found["wrong_twice"]) == (1, 5)

    with server(lambda request: completion("")) as (url, _), pytest.raises(KelpieError, match="Every call"):
        Evaluator(towns, model, llm=ServerVerifier(url, "empty", retries=0)).evaluate(explanations, "lp-dixit")


def test_the_key_is_sent_to_the_named_server_and_kept_nowhere(
    cli, towns_files, model, explanations, write, tmp_path, monkeypatch
):
    model.save(tmp_path / "model")
    path = write("found.json", kelpie_sem.explanations_json(explanations[:1], model))
    command = [
        "evaluate",
        *towns_files,
        "--model",
        tmp_path / "model",
        "--explanations",
        path,
        "--dimension",
        "usefulness",
    ]
    monkeypatch.setenv("OPENAI_API_KEY", "meant-for-another-service")
    with server(lambda request: completion(request.headers["Authorization"])) as (url, requests):
        assert cli(*command, "--llm", "a", "--llm-url", url).status == 0
        monkeypatch.setenv(KEY_VARIABLE, "secret-key")
        run = cli(*command, "--llm", "b", "--llm-url", url, "--format", "turtle")
    assert [request.headers["Authorization"] for request in requests] == ["Bearer none"] * 2 + ["Bearer secret-key"] * 2
    assert "kse:reply" in run.out
    assert "secret-key" not in run.out + run.err + "".join(file.read_text() for file in tmp_path.glob("replies/*"))
    with server(lambda request: (401, {}, b"secret-key is wrong")) as (url, _):
        error = cli(*command, "--llm", "c", "--llm-url", url).error
    assert KEY_VARIABLE in error
    assert "secret-key" not in error


@pytest.fixture(scope="module")
def small_llm():
    from huggingface_hub import snapshot_download

    try:
        return snapshot_download(SMALL_LLM, allow_patterns=["*.json", "model.safetensors", "merges.txt"])
    except OSError as error:
        pytest.skip(f"{SMALL_LLM} cannot be downloaded: {error}")


def test_a_real_local_model_answers_alike_alone_and_in_a_batch(small_llm):
    verifier = LocalVerifier(small_llm, "cpu")
    likely, unlikely = verifier.ask(CAPITALS)
    (alone,) = verifier.ask(CAPITALS[1:])
    assert "Paris" in likely.text
    assert likely.probability > 0.1 > 1e-4 > unlikely.probability
    assert (alone.text, alone.probability) == (unlikely.text, pytest.approx(unlikely.probability, rel=1e-2))


def test_a_real_server(small_llm, tmp_path):
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    command = [
        Path(sys.executable).with_name("transformers"),
        "serve",
        small_llm,
        "--host",
        "127.0.0.1",
        "--port",
        str(port),
    ]
    with (
        (tmp_path / "log").open("w") as log,
        subprocess.Popen([*command, "--dtype", "float32"], stdout=log, stderr=log) as running,
    ):
        try:
            for _ in range(240):
                assert running.poll() is None, (tmp_path / "log").read_text()
                try:
                    urllib.request.urlopen(f"http://127.0.0.1:{port}/health", timeout=5).close()
                    break
                except OSError:
                    time.sleep(0.5)
            (reply,) = ServerVerifier(f"http://127.0.0.1:{port}/v1", small_llm).ask(CAPITALS[:1])
        finally:
            running.kill()
    assert "Paris" in reply.text
