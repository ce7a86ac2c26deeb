"""Drawing test facts to explain."""

import logging

import numpy as np

from kelpie_sem.errors import KelpieError, check_range
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import rows_of
from kelpie_sem.kg.roles import asks_for_subject
from kelpie_sem.kg.terms import Triple
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import rank_rows

_RANKED_AT_ONCE = 256
_log = logging.getLogger(__name__)


def sample_test_facts(
    kg: KnowledgeGraph, network: Model, number: int, side: str, *, first: bool, seed: int, relation: str | None = None
) -> list[Triple]:
    """Draw test facts that the model ranks first, or that it does not."""
    check_range(1, sample=number)
    if not len(kg.test):
        raise KelpieError("A sample is drawn from test facts, and there are none. Give them with --test FILE.")
    facts = np.random.default_rng(seed).permutation(kg.test)
    if relation is not None and not len(facts := facts[facts[:, 1] == kg.relations.find(relation)]):
        raise KelpieError(f"No test fact has the relation '{relation}'.")
    drawn: list[Triple] = []
    for start in range(0, len(facts), _RANKED_AT_ONCE):
        some = facts[start : start + _RANKED_AT_ONCE]
        ranks, _ = rank_rows(network, rows_of(some, asks_for_subject(side)), kg.known)
        drawn += map(kg.triple, some[(ranks == 1) == first])
        if len(drawn) >= number:
            return drawn[:number]
    _log.warning("Only %s of the test facts are %s.", len(drawn), "ranked first" if first else "not ranked first")
    return drawn
