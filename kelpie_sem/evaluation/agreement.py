"""Agreement with explanations that are known to be right."""

import json
import os
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from kelpie_sem.errors import KelpieError
from kelpie_sem.evaluation.claims import Claim
from kelpie_sem.evaluation.measures import Measure, mean_of
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact
from kelpie_sem.kg.names import UnknownTerm
from kelpie_sem.kg.readers.files import read_text


class Truth(NamedTuple):
    facts: tuple[Fact, ...]
    score: float  # how intuitive people found it, where the data says


def read_truth(kg: KnowledgeGraph, path: str | os.PathLike[str]) -> dict[Fact, list[Truth]]:
    """Read lines of `{"triple": T, "explanations": [{"triples": [T, ...], "score": 0.9}, ...]}`.

    An explanation that cites a fact outside the training facts is left out: no method could find it.
    """
    truth = {}
    for number, line in enumerate(read_text(Path(path)).split("\n"), 1):
        try:
            entry = json.loads(line) if line.strip() else None
            if entry is not None and (facts := _facts(kg, [entry["triple"]])):
                options = [
                    Truth(_facts(kg, each["triples"]), float(each.get("score", 1))) for each in entry["explanations"]
                ]
                truth[facts[0]] = [
                    each for each in options if each.facts and all(fact in kg.stated for fact in each.facts)
                ]
        except (ValueError, KeyError, TypeError, KelpieError) as error:
            cause = f"it lacks the key {error}" if isinstance(error, KeyError) else str(error)
            raise KelpieError(f"{path}, line {number}: not a ground-truth entry ({cause}).") from None
    return truth


def _facts(kg: KnowledgeGraph, triples: Sequence[Sequence[str]]) -> tuple[Fact, ...]:
    try:
        return tuple(kg.fact(triple, suggest=False) for triple in triples)
    except UnknownTerm:
        return ()


def agreement(claims: Sequence[Claim], truth: dict[Fact, list[Truth]]) -> list[Measure]:
    """Compare each explanation with the true one that it matches best, by F1."""
    scores: list[Sequence[float | None]] = []
    for claim in claims:
        cited = set(claim.edit.facts)
        matches = [_match(cited, set(each.facts)) for each in truth.get(claim.question.row.fact, ())]
        scores.append(max(matches) if matches else (None, None, None))
    f1, precision, recall = zip(*scores, strict=True)
    if not (covered := sum(value is not None for value in f1)):
        raise KelpieError("The ground truth explains none of these predictions by training facts.")
    measures = [mean_of("precision", precision), mean_of("recall", recall), mean_of("f1", f1)]
    return [*measures, Measure("truth_coverage", covered / len(claims))]


def _match(cited: set[Fact], true: set[Fact]) -> tuple[float, float, float]:
    shared = len(cited & true)
    return 2 * shared / (len(cited) + len(true)), shared / max(1, len(cited)), shared / len(true)
