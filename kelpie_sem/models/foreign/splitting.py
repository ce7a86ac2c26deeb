"""A PyKEEN folder brings its own split: its training triples are the facts, and the graph's others are held out."""

import logging
import os
from pathlib import Path

import numpy as np

from kelpie_sem.kg.extension import narrowed
from kelpie_sem.kg.graph import KnowledgeGraph, check_graph
from kelpie_sem.kg.index import rows_of
from kelpie_sem.models.foreign.pykeen_folder import PICKLE
from kelpie_sem.wording import count
lazy from kelpie_sem.models.foreign.pykeen import training_facts

_VALIDATION = 0.25  # of the held-out facts, where the user gives none
_FEWEST_FOR_VALIDATION = 30
_MOST_FOR_VALIDATION = 1000
_log = logging.getLogger(__name__)


def split_as_in(kg: KnowledgeGraph, source: object, training: object = None) -> KnowledgeGraph:
    """Return the graph with just the facts that a PyKEEN model was trained on, and the rest as test facts.

    `source` and `training` are as for `from_pykeen`. No pickle is opened. For any other path the graph stays as it is.
    """
    check_graph(kg)
    if isinstance(source, str | os.PathLike) and not (Path(source) / PICKLE).exists():
        return kg

    facts = training_facts(kg, source, training)
    if facts is None or len(facts) == len(kg.facts):
        return kg
    rest = np.random.default_rng(0).permutation(kg.facts[~kg.index_of(facts).holds(rows_of(kg.facts))])
    number = 0 if len(kg.valid) else min(int(_VALIDATION * len(rest)), _MOST_FOR_VALIDATION)
    valid, test = np.split(rest, [number if number >= _FEWEST_FOR_VALIDATION else 0])
    _log.info("The model was trained on %s. The other %s are held out.", count(len(facts), "fact"), f"{len(rest):,}")
    return narrowed(kg, facts, np.concatenate([kg.valid, valid]), np.concatenate([kg.test, test]))
