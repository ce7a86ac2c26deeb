"""The graphs that the benchmarks use. KELPIE_SEM_DATA names the folder of the public ones."""

import os
from pathlib import Path
from typing import NamedTuple

import kelpie_sem
from kelpie_sem.models.training.held_out import hold_out

ROOT = Path(__file__).resolve().parent.parent
DATA = Path(os.environ.get("KELPIE_SEM_DATA", ROOT.parent / "shared" / "data"))


class Graph(NamedTuple):
    files: list[Path]
    valid: Path | None = None
    test: Path | None = None

    def arguments(self) -> list[str]:
        held_out = ["--valid", self.valid, "--test", self.test] if self.valid else []
        return [str(each) for each in (*self.files, *held_out)]

    def load(self) -> kelpie_sem.KnowledgeGraph:
        """Load the graph. One that has no test facts gets a seeded split, of at most a tenth of its facts."""
        kg = kelpie_sem.load(*self.files, valid=self.valid, test=self.test)
        if not len(kg.test):
            facts, test = hold_out(kg, seed=7, most=1000, pairs=False)
            kg = kg.with_facts(facts)
            kg.test = test
        return kg


def _split(folder: str, *names: str) -> Graph:
    *files, valid, test = (DATA / folder / name for name in names)
    return Graph(files, valid, test)


def hetionet() -> kelpie_sem.KnowledgeGraph:
    return kelpie_sem.load(DATA / "hetionet", labels=_HETIONET_RELATIONS)


_HETIONET_RELATIONS = {
    "CtD": "treats",
    "CpD": "palliates",
    "CbG": "binds",
    "PCiC": "includes",
    "DaG": "is associated with",
    "DuG": "upregulates",
    "DdG": "downregulates",
    "DlA": "localises to",
    "DpS": "presents",
    "DrD": "resembles",
}

GRAPHS = {
    "demo": Graph([ROOT / "kgs" / "world.ttl"]),
    "db50k": _split("db50k", "train.ttl.gz", "ontology-repaired.ttl.gz", "valid.ttl", "test.ttl"),
    "wn18rr": _split("wn18rr", "train.txt.gz", "valid.txt", "test.txt"),
    "fb15k237": _split("fb15k237", "train.txt.gz", "valid.txt.gz", "test.txt.gz"),
    "dbpedia15k": _split("dbpedia15k", "train.ttl.gz", "ontology.ttl.gz", "valid.ttl.gz", "test.ttl.gz"),
    "fr200k": Graph([DATA / "fr200k" / "triples.tsv.gz"]),
    "mondial": Graph([DATA / "small" / "mondial" / name for name in ("mondial-europe.n3", "mondial-meta.n3")]),
    "music": Graph([DATA / "small" / "music" / name for name in ("music.ttl.gz", "music_schema.ttl")]),
}
