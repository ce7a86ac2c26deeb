"""Made-up errors, from which the audit learns what a wrong fact looks like in the graph at hand."""

from typing import NamedTuple

import numpy as np

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Ids, rows_of
from kelpie_sem.kg.roles import ENDS

_OF_SUBJECTS = 0.25  # the share of errors that have a wrong subject, and not a wrong object
_WILD = 0.1  # the share whose wrong end is any entity, and not one that is usual there
_REPLACING = 0.5  # the share that take a true fact's place, and do not stand beside it


class Cases(NamedTuple):
    """Facts to judge, stated or made up, each as if the graph lacked it."""

    facts: Ids
    folds: Ids  # of the model that judges each
    # (ends, facts): how many of the stated answers to the object's and the subject's query it stands for
    own_answers: Ids

    def where(self, chosen: np.ndarray) -> Cases:
        return Cases(self.facts[chosen], self.folds[chosen], self.own_answers[:, chosen])


def stated_cases(kg: KnowledgeGraph, folds: Ids) -> Cases:
    return Cases(kg.facts, folds, np.ones((2, len(kg.facts)), dtype=np.int64))


def planted_cases(kg: KnowledgeGraph, folds: Ids, number: int, random: np.random.Generator) -> Cases:
    """Give stated facts another end. The errors never enter the graph, or any training."""
    sources = random.integers(len(kg.facts), size=number)
    facts = kg.facts[sources]
    order = np.argsort(kg.facts[:, 1], kind="stable")
    by_relation = kg.facts[order]
    first, end = (by_relation[:, 1].searchsorted(facts[:, 1] + step) for step in (0, 1))
    lines, is_of_subject = np.arange(number), random.random(number) < _OF_SUBJECTS
    columns = np.where(is_of_subject, *ENDS)
    usual = by_relation[random.integers(first, end), columns]
    facts[lines, columns] = np.where(
        random.random(number) < _WILD, random.integers(len(kg.entities), size=number), usual
    )

    replaces = random.random(number) < _REPLACING
    own_answers = np.stack([replaces & ~is_of_subject, replaces & is_of_subject]).astype(np.int64)
    # The model of the true fact's fold lacks that fact. The next one has it.
    judges = (folds[sources] + ~replaces) % (folds.max() + 1)
    is_false = ~kg.known.holds(rows_of(facts)) & (facts[:, 0] != facts[:, 2])
    return Cases(facts, judges, own_answers).where(is_false)
