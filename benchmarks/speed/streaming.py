"""Long lists: their memory, and what a second Dask worker gains."""

import json

import numpy as np
from graphs import GRAPHS

from .harness import WORK, cli, row, unit
from .inputs import saved_model
from .workers import on_one_and_two_workers


def long_lists() -> None:
    """The facts are training facts, since DB50K has too few test facts."""
    kg, asked = GRAPHS["db50k"].load(), WORK / "asked.tsv"
    facts = np.random.default_rng(0).permutation(kg.facts)
    command = "explain", *GRAPHS["db50k"].arguments(), "--model", saved_model("db50k"), "--triples", asked
    lines = ["\t".join(kg.triple(fact)) + "\n" for fact in facts]
    for count in (1000, 10_000):
        asked.write_text("".join(lines[:count]), encoding="utf-8")
        timing = cli(*command, "--format", "json")
        explained = len(json.loads(timing.result)["explanations"])
        row(f"{explained:,} default explanations, db50k", "command", timing, unit("P", "db50k"))
    asked.write_text("".join(lines[:2560]), encoding="utf-8")
    on_one_and_two_workers("2,560 of them", lambda address: cli(*command, "--format", "json", "--scheduler", address))
