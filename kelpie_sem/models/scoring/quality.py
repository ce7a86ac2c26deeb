"""A model's quality on held-out facts: ranking and triple classification, with type facts apart."""

import math
from collections.abc import Sequence
from typing import Any

import numpy as np
import torch

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import FactIndex, Ids, as_array, both_rows
from kelpie_sem.kg.roles import role_of
from kelpie_sem.kg.statements import Link
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.classification import classification_metrics, corrupted
from kelpie_sem.models.scoring.probability import Calibration
from kelpie_sem.models.scoring.ranking import Metrics, cells_of, metrics_of, on, rank_among, rank_rows


def type_facts(kg: KnowledgeGraph, classes: Sequence[str], types: Sequence[Link]) -> Ids:
    """Return as ids the type triples that a model with vectors for these classes can score."""
    ids = {name: len(kg.entities) + i for i, name in enumerate(classes)}
    entities = kg.entities.ids
    facts = {(entities[s], len(kg.relations), ids[o]) for s, _, o in types if s in entities and o in ids}
    return as_array(sorted(facts))


def measure_new_links_too(model: Model, facts: Ids, known: FactIndex, stated: FactIndex) -> Metrics:
    """Where the training facts link the ends of some of the facts, add the metrics of the others, as `new_…`."""
    ranks, _ = rank_rows(model, both_rows(facts), known)
    metrics = metrics_of(ranks) | {"facts": len(facts)}
    is_new = ~stated.links(facts[:, 0], facts[:, 2])
    if not is_new.all():
        of_new = metrics_of(ranks[np.tile(is_new, 2)]) if is_new.any() else {}
        metrics |= {f"new_{name}": value for name, value in {**of_new, "facts": int(is_new.sum())}.items()}
    return metrics


def quality_on_test(
    kg: KnowledgeGraph, model: Model, classes: Sequence[str], calibration: Calibration | None
) -> dict[str, Any]:
    def classification(true: Ids, known: Ids) -> dict[str, Any]:
        if not calibration:
            return {}
        said = (calibration.classify(model, facts) for facts in (true, corrupted(true, known)))
        return {"classification": classification_metrics(*said)}

    quality: dict[str, Any] = {}
    if len(kg.test):
        quality |= measure_new_links_too(model, kg.test, kg.known, kg.stated)
        quality |= classification(kg.test, np.concatenate([kg.facts, kg.valid, kg.test]))
    if len(types := type_facts(kg, classes, kg.test_types)):
        known = type_facts(kg, classes, [*kg.types, *kg.valid_types, *kg.test_types])
        ranks = _class_ranks(model, len(kg.entities), types, known)
        quality["types"] = metrics_of(ranks) | {"facts": len(types)} | classification(types, known)
    return quality


def _class_ranks(model: Model, first_class: int, facts: Ids, known: Ids) -> Ids:
    """Return the filtered rank of each fact's class among all classes."""
    ranks = []
    for some in np.array_split(facts, math.ceil(len(facts) / 1024)):
        relation = model.relations[on(model, role_of(some[:, 1]))]
        queries = model.query(model.entities[on(model, some[:, 0])], relation)
        scores = model.match(queries, model.entities[first_class:], relation)
        target = scores.gather(1, on(model, some[:, 2:] - first_class))[:, 0]
        starts, ends = (known[:, 0].searchsorted(some[:, 0], side) for side in ("left", "right"))
        scores[cells_of(model, [known[a:b, 2] - first_class for a, b in zip(starts, ends, strict=True)])] = -torch.inf
        ranks.append(rank_among(scores, target).cpu().numpy())
    return np.concatenate(ranks)
