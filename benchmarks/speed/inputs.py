"""Models and generated graphs that several sections use. They are made once, outside any timing."""

import sys
from pathlib import Path

import numpy as np
from graphs import DATA, GRAPHS, ROOT, Graph

from .harness import WORK, cli, process


def saved_model(graph: str, name: str = "complex", *settings: object) -> Path:
    folder = WORK / "models" / "-".join(map(str, (graph, name, *settings)))
    if not (folder / "model.json").exists():
        cli("train", *GRAPHS[graph].arguments(), "--model", name, *settings, "-o", folder)
    return folder


def towns(people: int, noise: int = 7) -> Graph:
    """Return a generated graph with hubs and types, of about `noise` + 4 facts a person."""
    folder = WORK / f"towns-{people}-{noise}"
    if not (folder / "towns-truth.jsonl").exists():
        process(sys.executable, ROOT / "kgs" / "build_towns.py", folder, "--people", people, "--noise", noise)
    return Graph([folder / "towns.ttl"], test=folder / "towns-test.ttl")


def shape(kind: str, size: int) -> Path:
    """Return a graph of an awkward shape, from the generators beside the data folder."""
    path, faults = WORK / f"{kind}-{size}.ttl", DATA.parent / "faults"
    own = faults / "ontology" / f"{kind}.py"
    path.write_bytes(process(sys.executable, *([own] if own.exists() else [faults / "generate.py", kind]), size).result)
    return path


def star(size: int) -> Path:
    """Return a table in which "hub" has so many entities, each of which has one more fact."""
    path = WORK / f"star-{size}.tsv"
    others = np.random.default_rng(0).integers((5, 1000), size=(size, 2)).tolist()
    lines = [f"hub\thas\th{i}\nh{i}\tr{relation}\te{other}\n" for i, (relation, other) in enumerate(others)]
    path.write_text("".join([*lines, *(f"e{i}\thas\th{i}\n" for i in range(1000))]))
    return path
