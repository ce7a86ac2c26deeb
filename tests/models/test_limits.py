import json
import subprocess
import sys

import pytest
import torch

import kelpie_sem
from kelpie_sem import KelpieError, memory
from kelpie_sem.models.devices import repeatable
from kelpie_sem.models.settings import Settings
from kelpie_sem.models.training.footprint import check_memory


@pytest.mark.parametrize("flag", ["-v", "-d"])
def test_training_past_a_ulimit_is_refused_with_the_estimate(towns_folder, tmp_path, flag):
    command = [
        sys.executable,
        "-m",
        "kelpie_sem",
        "train",
        towns_folder / "towns.ttl",
        "--dim",
        "60000",
        "-o",
        tmp_path,
    ]
    run = subprocess.run(
        ["bash", "-c", f'ulimit {flag} 4000000; "$@"', "bash", *command], capture_output=True, text=True
    )
    assert run.returncode == 2
    assert "GB of memory, and ulimit leaves" in run.stderr


@pytest.mark.parametrize(
    ("line", "file"), [("0::/job/step", "job/memory.max"), ("4:memory:/job", "memory/job/memory.limit_in_bytes")]
)
def test_training_past_a_control_group_s_limit_is_refused(towns, tmp_path, write, monkeypatch, line, file):
    (tmp_path / file).parent.mkdir(parents=True)
    write(file, "1000000\n")
    write("memory.max", "max\n")
    monkeypatch.setattr(memory, "_OWN_GROUPS", write("cgroup", line + "\n"))
    monkeypatch.setattr(memory, "_GROUPS", tmp_path)
    with pytest.raises(KelpieError, match="its container or job leaves"):
        kelpie_sem.train(towns, cache=False)


def test_training_past_a_gpu_s_memory_is_refused(towns, monkeypatch):
    monkeypatch.setattr(torch.cuda, "mem_get_info", lambda device: (10**8, 10**10))
    check_memory(towns, Settings(dim=100), torch.device("cuda"))
    with pytest.raises(KelpieError, match=r"the GPU leaves 0\.1 GB"):
        check_memory(towns, Settings(dim=1000), torch.device("cuda"))


def test_on_a_gpu_torch_is_asked_for_repeatable_results_and_then_left_as_it_was():
    with repeatable(torch.device("cuda")):
        assert torch.are_deterministic_algorithms_enabled()
    assert not torch.are_deterministic_algorithms_enabled()


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA GPU")
def test_the_same_seed_gives_the_same_output_on_a_gpu(towns, citizens):
    models = [kelpie_sem.train(towns, epochs=5, device="cuda", cache=False) for _ in range(2)]
    first, second = (kelpie_sem.Explainer(towns, each).explain_all(citizens) for each in models)
    assert first == second


def test_no_edit_of_a_model_s_description_gives_a_traceback(cli, towns_files, model, tmp_path):
    model.save(tmp_path)
    original = (tmp_path / "model.json").read_text()
    places = [(key,) for key in json.loads(original) if key not in {"kind", "version"}]
    places += [(key, inner) for key in ("settings", "valid", "calibration") for inner in json.loads(original)[key]]
    for *outer, key in places:
        for wrong in ("text", [1], {"a": None}):
            description = json.loads(original)
            (description[outer[0]] if outer else description)[key] = wrong
            (tmp_path / "model.json").write_text(json.dumps(description))
            run = cli("explain", *towns_files, "--model", tmp_path)
            assert (run.status, "model" in run.err) == (2, True), (key, wrong)
    for key, wrong in (("post_steps", -1), ("dim", 10**12), ("dim", 7), ("post_rate", 0)):
        description = json.loads(original)
        description["settings"][key] = wrong
        (tmp_path / "model.json").write_text(json.dumps(description))
        assert "damaged" in cli("explain", *towns_files, "--model", tmp_path).error
    (tmp_path / "model.json").write_text(original.replace('/person1"', '/someone"'))
    assert "not those that it was trained on" in cli("explain", *towns_files, "--model", tmp_path).error
