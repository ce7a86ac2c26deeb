"""Reasoning on awkward shapes, and abduction."""

import sys

from graphs import GRAPHS, ROOT

from .harness import WORK, cli, process, row, unit
from .inputs import saved_model, shape


def reasoning() -> None:
    for kind, size in (("chainirr", 300), ("disjoint", 1000)):
        for n in (size, 10 * size, 100 * size):
            row(f"ontology check, {kind} {n:,}", "command", cli("ontology", "check", shape(kind, n)))
    for n in (800, 8000):
        path, model = shape("chain-over-clique", n), WORK / f"clique-{n}"
        row(f"entails, clique {n:,}", "command", cli("ontology", "entails", path, "--triple", "e0", "in", "r5"))
        cli("train", path, "--dim", 16, "--epochs", 1, "-o", model)
        row(f"predict, clique {n:,}", "command", cli("predict", path, "--model", model))

    mondial = *GRAPHS["mondial"].arguments(), "--model", saved_model("mondial")
    asked = WORK / "mondial-asked.csv"
    links = cli("explain", *mondial, "--method", "abductive", "--top", 100, "--min-probability", 0, "--format", "csv")
    asked.write_bytes(links.result)
    for reasons in (3, 0):
        timing = cli("explain", *mondial, "--method", "abductive", "--triples", asked, "--reasons", reasons)
        found = f"{timing.result.count(b'would entail it if')} of {timing.result.count(b'(ranked')} have a hypothesis"
        row(f"abductive explanations, mondial, {reasons} reasons", "command", timing, unit("P", "db50k"), found)
    folder = WORK / "families"
    process(sys.executable, ROOT / "kgs" / "build_families.py", folder)
    test = folder / "families-test.ttl"
    families = folder / "families.ttl", "--test", test, "--method", "abductive", "--triples", test
    cli("explain", *families)
    row("abductive explanations, families", "command", cli("explain", *families), unit("P", "db50k"))
