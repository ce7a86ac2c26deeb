"""Abduction."""

import sys

from graphs import GRAPHS, ROOT

from .harness import WORK, cli, process, row, unit
from .inputs import saved_model


def abduction() -> None:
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
