"""Each file format, and reasoning, beside rdflib and owlrl."""

import gzip
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pyoxigraph
from graphs import DATA, GRAPHS

import kelpie_sem

from .harness import WORK, apart, call, cli, row, unit
from .inputs import towns

if TYPE_CHECKING:
    import pandas as pd


def loading() -> None:
    apart(_db50k, unit("P", "db50k"))
    for path in _formats(towns(10_000).files[0]):
        row(f"inspect 110,000 facts as {path.name}", "command", cli("inspect", path))
    apart(_formats_in_python)
    for people in (9_500, 95_000):
        row(f"inspect towns of {people:,} people", "command", cli("inspect", *towns(people).files))
    for depth in (1_000, 10_000):
        path = WORK / f"deep-{depth}.tsv"
        path.write_text(
            "".join(f"e{i}\tp\te{i + 1}\ne{i}\trdf:type\tC{i}\nC{i}\trdfs:subClassOf\tC{i + 1}\n" for i in range(depth))
        )
        row(f"inspect a hierarchy {depth:,} deep, with an entity at each level", "command", cli("inspect", path))
    for command in ("check", "quotient"):
        row(f"ontology {command}, db50k", "command", cli("ontology", command, *GRAPHS["db50k"].files))
    row(
        "ontology entails, 10,969 triples, db50k",
        "command",
        cli("ontology", "entails", *GRAPHS["db50k"].files, "--triples", GRAPHS["db50k"].test),
    )
    row(
        "inspect with HermiT, tsars",
        "command",
        cli("inspect", DATA / "small/tsars/tsars.owl", "--reasoner", "hermit", cold=True),
    )


def tables() -> None:
    """Five million facts on half a million entities, with names as long as Hetionet's."""
    path, p = WORK / "five-million.tsv", unit("P", "fb15k237")
    if not path.exists():
        _five_million().to_csv(path, sep="\t", index=False)
        _five_million().to_parquet(path.with_suffix(".parquet"))
    for each in (path, path.with_suffix(".parquet")):
        apart(_load, each, p)
    apart(_load_frames, path, p)
    row("inspect five million facts", "command", cli("inspect", path, cold=True), p)


def _five_million() -> pd.DataFrame:
    import pandas as pd

    ids = np.random.default_rng(0).integers((500_000, 30, 500_000), size=(5_000_000, 3))
    prefixes = {"source": "Compound::DB", "metaedge": "relation", "target": "Compound::DB"}
    return pd.DataFrame({name: prefixes[name] + pd.Series(ids[:, i]).astype(str) for i, name in enumerate(prefixes)})


def _load(path: Path, p: tuple[str, float]) -> None:
    row(f"load {path.name}", "Python", call(lambda: kelpie_sem.load(path, cache=False)), p)


def _load_frames(path: Path, p: tuple[str, float]) -> None:
    import pandas as pd

    frame = pd.read_csv(path, sep="\t")
    row("load a pandas frame of five million facts", "Python", call(lambda: kelpie_sem.load(frame)), p)


def _db50k(p: tuple[str, float]) -> None:
    import owlrl
    import rdflib

    files = GRAPHS["db50k"].files
    row("load and type db50k", "Python", call(lambda: kelpie_sem.Reasoner(kelpie_sem.load(*files))), p)
    parsed = call(
        lambda: rdflib.Graph().parse(
            data=b"".join(gzip.decompress(path.read_bytes()) for path in files), format="turtle"
        )
    )
    closed = call(lambda: owlrl.DeductiveClosure(owlrl.RDFS_Semantics).expand(parsed.result))
    row("load and type db50k", "rdflib and owlrl", closed._replace(seconds=parsed.seconds + closed.seconds), p)


def _formats(turtle: Path) -> list[Path]:
    quads = list(pyoxigraph.parse(path=turtle))
    paths = [
        WORK / f"towns.{ending}" for ending in ("ttl", "nt", "nq", "trig", "rdf", "jsonld", "tsv", "csv", "ttl.gz")
    ]
    for path in paths[:6]:
        pyoxigraph.serialize(quads, path)
    for path, delimiter in zip(paths[6:8], "\t,", strict=True):
        path.write_text("".join(delimiter.join(term.value for term in quad.triple) + "\n" for quad in quads))
    paths[8].write_bytes(gzip.compress(turtle.read_bytes()))
    return paths


def _formats_in_python() -> None:
    for path in sorted(WORK.glob("towns.*")):
        row(f"load 110,000 facts as {path.name}", "Python", call(lambda path=path: kelpie_sem.load(path)))
