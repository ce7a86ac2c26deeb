"""Awkward shapes at one size and at ten times that, with models of 16 coordinates and one epoch."""

from .harness import WORK, cli, row
from .inputs import shape

_ROWS = [
    ("hub", 10_000, "explain --query hub has"),
    ("hubrels", 1000, "explain"),
    ("chainirr", 300, "ontology check"),
    ("disjoint", 1000, "ontology check"),
    ("samelabel", 5000, "predict --top 5000"),
    ("chain-over-clique", 800, "ontology entails --triple e0 in r5"),
    ("chain-over-clique", 800, "predict"),
]


def growth() -> None:
    for kind, size, command in _ROWS:
        timings = []
        for n in (size, 10 * size):
            path, model = shape(kind, n), []
            if not command.startswith("ontology"):
                model = ["--model", WORK / "models" / f"{kind}-{n}"]
                cli("train", path, "--dim", 16, "--epochs", 1, "-o", model[1])
            timings.append(cli(*command.split(), path, *model))
        small, large = timings
        ratios = (
            f"{large.seconds / small.seconds:.1f} times the time, {large.megabytes / small.megabytes:.1f} the memory"
        )
        row(f"`{command}`, {kind} {10 * size:,}", "command", large, note=ratios)
