"""Generated tables of 3 and 30 million facts, with hubs and types, under the same small settings."""

from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from .harness import WORK, cli, row, unit

_FACTS_AN_ENTITY, _RELATIONS, _CLASSES, _GROUPS = 15, 30, 20, 1000


def millions() -> None:
    for size in (3_000_000, 30_000_000):
        facts, valid = _table(size)
        graph, model = (facts, "--valid", valid), WORK / "models" / f"millions-{size}"
        explain = ("explain", *graph, "--model", model, "--query")
        for what, command in {
            "load and train": ("train", *graph, "--dim", 16, "--epochs", 1, "-o", model),
            "reopen and explain the first": (*explain, "e54321", "r7"),  # it adds to the cache what explaining needs
            "reopen and explain one more": (*explain, "e12345", "r3"),
        }.items():
            timing = cli(*command)
            note = f"{1e6 * timing.seconds / size:.1f} µs and {2**20 * timing.megabytes / size:.0f} bytes a fact"
            row(f"{what}, {size:,} facts", "command", timing, unit("P", "fb15k237"), note)


def _table(size: int) -> tuple[Path, Path]:
    """A relation leads from each group of entities to another, whose first members are its hubs."""
    paths = WORK / f"millions-{size}.tsv", WORK / f"millions-{size}-valid.tsv"
    if paths[1].exists():
        return paths
    random = np.random.default_rng(0)
    entities = size // _FACTS_AN_ENTITY
    subjects, relations = random.integers(entities, size=size + 500), random.integers(_RELATIONS, size=size + 500)
    groups = (random.random((_RELATIONS, _GROUPS)) ** 3 * _GROUPS).astype(int)[relations, subjects % _GROUPS]
    objects = groups + _GROUPS * (random.random(size + 500) ** 4 * (entities // _GROUPS)).astype(int)

    def named(prefix: str, numbers: np.ndarray) -> pa.Array:
        return pc.binary_join_element_wise(prefix, pa.array(numbers).cast(pa.string()), "")

    facts = pa.table({"s": named("e", subjects), "p": named("r", relations), "o": named("e", objects)})
    every = np.arange(entities)
    types = pa.table({"s": named("e", every), "p": pa.repeat("rdf:type", entities), "o": named("C", every % _CLASSES)})
    options = csv.WriteOptions(include_header=False, delimiter="\t", quoting_style="none")
    for path, table in zip(paths, (pa.concat_tables([facts[:size], types]), facts[size:]), strict=True):
        csv.write_csv(table, path, options)
    return paths
