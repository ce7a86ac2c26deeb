import json
import os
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
from kelpie_sem.evaluation.lp_dixit.local import LocalVerifier
from kelpie_sem.evaluation.lp_dixit.prompts import PROMPTS, is_match
from kelpie_sem.evaluation.lp_dixit.protocol import fsv_measures
from kelpie_sem.evaluation.lp_dixit.server import KEY_VARIABLE, ServerVerifier
from kelpie_sem.evaluation.lp_dixit.validation import label_agreement, tercile_labels
from kelpie_sem.evaluation.lp_dixit.verifier import Prompt, Reply
from kelpie_sem.evaluation.measures import Exchange

SMALL_LLM = "HuggingFaceTB/SmolLM2-135M-Instruct"
CAPITALS = [
    Prompt([{"role": "user", "content": text}], answer)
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


def completion(text, finish_reason="stop"):
    choice = {"index": 0, "finish_reason": finish_reason, "message": {"role": "assistant", "content": text}}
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


def test_a_reply_that_is_cut_off_gets_more_room_and_is_then_an_error_that_is_not_cached(
    towns, model, explanations, tmp_path
):
    def thinking(request):
        has_room = json.loads(request.body)["max_tokens"] > 100
        return completion("<think>Hm.</think>Paris") if has_room else completion("Let me think", "length")

    with server(thinking) as (url, _):
        assert list(ServerVerifier(url, "m").ask(CAPITALS[:1])) == [Reply("Paris")]
    with (
        server(lambda request: completion("Let me", "length")) as (url, _),
        pytest.raises(KelpieError, match="cut off"),
    ):
        Evaluator(towns, model, llm="m", llm_url=url).evaluate(explanations, "lp-dixit")
    assert not list(tmp_path.glob("replies/*"))


def test_no_header_meant_for_another_service_is_sent(monkeypatch):
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "Authorization: Bearer theirs\nX-Team: theirs")
    for name in ("OPENAI_API_KEY", "OPENAI_ORG_ID", "OPENAI_PROJECT_ID"):
        monkeypatch.setenv(name, "theirs")
    monkeypatch.setenv(KEY_VARIABLE, "ours")
    with server(lambda request: completion("Paris")) as (url, requests):
        list(ServerVerifier(url, "m").ask(CAPITALS[:1]))
    assert requests[0].headers["Authorization"] == "Bearer ours"
    assert "theirs" not in str(requests[0].headers)


def test_a_server_gets_what_it_takes_and_other_refusals_are_named():
    def strict(request):
        body = json.loads(request.body)
        refused = [name for name in ("max_tokens", "temperature") if name in body]
        refused += ["The system role"] if body["messages"][0]["role"] == "system" else []
        if refused:
            return 400, {}, json.dumps({"error": {"message": f"{refused[0]} is not supported"}}).encode()
        return completion(
            [{"type": "reasoning", "text": "Hm."}, {"type": "text", "text": body["messages"][0]["content"]}]
        )

    prompt = Prompt([{"role": "system", "content": "Task."}, {"role": "user", "content": "Query?"}], "")
    with server(strict) as (url, _):
        assert list(ServerVerifier(url, "m").ask([prompt])) == [Reply("Task.\n\nQuery?")]
    for answer, cause in [((400, {}, b"context is too long"), "400: context is too long"), (completion(None), "empty")]:
        with server(lambda request, answer=answer: answer) as (url, _):
            (reply,) = ServerVerifier(url, "m", retries=0).ask([prompt])
        assert reply.text is None
        assert cause in reply.failure


@pytest.mark.parametrize("key", ["x", "Mexico City"])
def test_a_key_that_is_part_of_a_name_changes_no_reply(monkeypatch, key):
    monkeypatch.setenv(KEY_VARIABLE, key)
    with server(lambda request: completion("Mexico City")) as (url, _):
        assert list(ServerVerifier(url, "m").ask([CAPITALS[0]._replace(answer="Mexico City")])) == [
            Reply("Mexico City")
        ]


@pytest.mark.parametrize(
    ("scores", "labels"),
    [
        ([0.2] * 8 + [0.9] * 2, {0.2: -1, 0.9: 1}),
        ([0.2] * 2 + [0.9] * 8, {0.2: -1, 0.9: 1}),
        ([0.1] + [0.5] * 8 + [0.9], {0.1: -1, 0.5: 0, 0.9: 1}),
        ([1, 2, 3, 4, 5, 6], {1: -1, 2: -1, 3: 0, 4: 0, 5: 1, 6: 1}),
        ([1] * 5, {1: 1}),
    ],
)
def test_tied_scores_are_still_told_apart(scores, labels):
    assert tercile_labels(scores) == labels


def test_a_hub_model_without_safetensors_causes_no_other_request_and_no_prompt(tmp_path):
    """The stand-in for the Hub has one model, with pickled weights and code of its own."""
    files = {
        "config.json": b'{"model_type": "own", "auto_map": {"AutoConfig": "own.C"}}',
        "own.py": b"",
        "model.bin": b"",
    }
    commit = "0" * 40

    def hub(request):
        if "/tree/" in request.path:
            tree = [
                {"type": "file", "path": name, "size": len(content), "oid": commit} for name, content in files.items()
            ]
            return 200, {}, json.dumps(tree).encode()
        if request.path.startswith("/api/"):
            return (
                200,
                {},
                json.dumps({"id": "a/b", "sha": commit, "siblings": [{"rfilename": n} for n in files]}).encode(),
            )
        return 200, {"X-Repo-Commit": commit, "ETag": '"e"'}, files[request.path.rpartition("/")[2]]

    program = "from kelpie_sem.evaluation.lp_dixit.local import *; next(LocalVerifier('a/b').ask([Prompt([], '')]))"
    with server(hub) as (url, requests):
        environment = {name: value for name, value in os.environ.items() if not name.startswith("HF_")}
        environment |= {"HF_ENDPOINT": url, "HF_HOME": str(tmp_path), "HF_HUB_DISABLE_TELEMETRY": "1"}
        run = subprocess.run([sys.executable, "-c", program], env=environment, capture_output=True, text=True, input="")
    assert run.stdout == ""
    assert "KelpieError: Cannot load the language model a/b: it has no weights in safetensors" in run.stderr
    assert {request.path.rpartition("/")[2] for request in requests if "/resolve/" in request.path} == {"config.json"}
    assert not [request.path for request in requests if "discussions" in request.path or request.command == "POST"]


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


def test_a_template_without_a_system_role_works(small_llm, tmp_path):
    for file in Path(small_llm).iterdir():
        (tmp_path / file.name).symlink_to(file)
    template = json.loads((tmp_path / "tokenizer_config.json").read_text())["chat_template"]
    refusal = "{% if messages[0].role == 'system' %}{{ raise_exception('System role not supported') }}{% endif %}"
    (tmp_path / "chat_template.jinja").write_text(refusal + template)
    prompt = CAPITALS[0]._replace(messages=[{"role": "system", "content": "Be brief."}, *CAPITALS[0].messages])
    (reply,) = LocalVerifier(str(tmp_path), "cpu").ask([prompt])
    assert "Paris" in reply.text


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
