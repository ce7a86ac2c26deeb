"""Graphs that are dense or have hubs, as FB15k-237 does, made from the development graphs alone."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from pathlib import Path

import numpy as np
import rdflib
from graphs import DATA, GRAPHS

import kelpie_sem
from kelpie_sem import KnowledgeGraph
from kelpie_sem.kg.index import distinct

Load = Callable[[], KnowledgeGraph]


def dense_core(least: int) -> KnowledgeGraph:
    """Return the part of DBpedia15K in which each entity has so many facts. A test fact's ends have no other link."""
    kg = GRAPHS["dbpedia15k"].load()
    facts = distinct(np.concatenate([kg.facts, kg.valid, kg.test]))
    while not (kept := np.bincount(facts[:, ::2].ravel())[facts[:, ::2]].min(1) >= least).all():
        facts = facts[kept]
    _, pairs, links = np.unique(np.sort(facts[:, ::2]), axis=0, return_inverse=True, return_counts=True)
    test = np.random.default_rng(0).permutation(np.flatnonzero(links[pairs] == 1))[: len(facts) // 15]
    return _graph(map(kg.triple, np.delete(facts, test, axis=0)), map(kg.triple, facts[test]))


def core_with_classes(least: int) -> KnowledgeGraph:
    """The questions are about each entity's rarest class: hubs that only their popularity predicts."""
    types = GRAPHS["dbpedia15k"].load().types
    sizes = Counter(name for _, _, name in types)
    rarest = {entity: name for entity, _, name in sorted(types, key=lambda triple: -sizes[triple[2]])}
    return _with_attribute(dense_core(least), rarest)


def royalty_with_genders() -> KnowledgeGraph:
    """The questions are about gender: hubs that a person's other facts often give away."""
    source = rdflib.Graph().parse(DATA / "fr200k" / "french-royalty.ttl")
    genders = source.subject_objects(rdflib.URIRef("http://dbpedia.org/ontology/gender"))
    return _with_attribute(GRAPHS["fr200k"].load(), {str(s).rpartition("/")[2]: str(o) for s, o in sorted(genders)})


def _with_attribute(kg: KnowledgeGraph, values: dict[str, str]) -> KnowledgeGraph:
    added = [(entity, "attribute", values[entity]) for entity in kg.entities.terms if entity in values]
    return _graph([*map(kg.triple, kg.facts), *(each for i, each in enumerate(added) if i % 4)], added[::4])


def _graph(*parts: Iterable[Sequence[str]]) -> KnowledgeGraph:
    with tempfile.TemporaryDirectory() as folder:
        files = Path(folder, "train.tsv"), Path(folder, "test.tsv")
        for file, triples in zip(files, parts, strict=True):
            file.write_text("".join("\t".join(triple) + "\n" for triple in triples), encoding="utf-8")
        return kelpie_sem.load(files[0], test=files[1])


def models() -> list[tuple[Load, str, dict[str, int]]]:
    """Return the graphs, kinds of model and settings that all shipped weights are fitted on."""
    royalty, dbpedia = GRAPHS["fr200k"].load, GRAPHS["dbpedia15k"].load
    return [
        (partial(dense_core, 8), "complex", {"dim": 100, "epochs": 10}),
        (partial(dense_core, 10), "transe", {"dim": 64, "epochs": 10}),
        (dbpedia, "complex", {"dim": 64, "epochs": 6}),
        (dbpedia, "transe", {"dim": 64, "epochs": 6}),
        (partial(core_with_classes, 8), "complex", {"dim": 64, "epochs": 8}),
        (royalty, "complex", {"epochs": 22}),
        (royalty, "transe", {"dim": 100, "epochs": 14}),
        (royalty_with_genders, "distmult", {"dim": 100, "epochs": 14}),
        (royalty_with_genders, "crosse", {"dim": 64, "epochs": 10}),
        (royalty, "conve", {"epochs": 6}),
    ]
