"""The CUDA path beside the CPU's, on one machine. Without a GPU this section prints nothing."""

import numpy as np
import torch
from graphs import GRAPHS

import kelpie_sem

from .harness import WORK, apart, call, cli, row

_OPTIONS = {
    "the default": {},
    "Kelpie++ as published, 43 steps": {"as_published": True, "reasons": 0, "post_steps": 43},
}


def gpu() -> None:
    if not torch.cuda.is_available():
        return
    print(f"{torch.cuda.get_device_name()}, {torch.get_num_threads()} threads, torch {torch.__version__}")
    for graph in ("db50k", "fb15k237"):
        apart(_in_python, graph)
        for device in ("cuda", "cpu"):
            model = "--model", WORK / "models" / f"{graph}-cuda", "--device", device
            timing = cli("explain", *GRAPHS[graph].arguments(), *model, "--sample", 100, "--format", "json")
            row(f"100 default explanations, {graph}, {device}", "command", timing)


def _in_python(graph: str) -> None:
    kg, folder = GRAPHS[graph].load(), WORK / "models" / f"{graph}-cuda"
    first, second = (call(lambda: kelpie_sem.train(kg, dim=200, device="cuda", cache=False)) for _ in range(2))
    repeats = torch.equal(first.result.network.entities, second.result.network.entities)
    row(f"training, {graph}, cuda", "Python", second, note=f"test MRR {second.result.test(kg)['mrr']:.3f}; {repeats=}")
    second.result.save(folder)

    on_gpu, on_cpu = (kelpie_sem.load_model(folder, device) for device in ("cuda", "cpu"))
    triples = kelpie_sem.Explainer(kg, on_cpu).sample(100)
    for name, options in _OPTIONS.items():
        first, second, of_cpu = (
            call(lambda model=model, own=options: kelpie_sem.Explainer(kg, model, **own).explain_all(triples))
            for model in (on_gpu, on_gpu, on_cpu)
        )
        pairs = list(zip(second.result, of_cpu.result, strict=True))
        verdicts = np.mean([a.verdict == b.verdict for a, b in pairs])
        facts = np.mean([{each.triple for each in a.facts} == {each.triple for each in b.facts} for a, b in pairs])
        note = (
            f"repeats={first.result == second.result}; as on the CPU: {verdicts:.0%} of verdicts, {facts:.0%} of edits"
        )
        row(f"100 explanations, {graph}, {name}, cuda", "Python", second, note=note)
        row(f"100 explanations, {graph}, {name}, cpu", "Python", of_cpu)
