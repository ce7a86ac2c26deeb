"""The entities that stand for all others in a batch's softmax."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from kelpie_sem.kg.index import Ids


class Negatives(NamedTuple):
    entities: Ids
    log_weights: np.ndarray  # each stands for so many entities: one over its chance of being drawn


def draws(present: Ids, uses: Ids, number: int, popularity: float, random: np.random.Generator) -> Iterator[Negatives]:
    """Yield samples of about `number` distinct entities, each as likely as its uses to the power `popularity`.

    The entities that are often an answer are the likeliest wrong ones, so drawing them teaches more.
    """
    number = min(number, len(present))
    if not popularity or number == len(present):
        log_weights = np.full(number, math.log(len(present) / number), dtype=np.float32)
        while True:
            yield Negatives(random.choice(present, number, replace=False), log_weights)

    order = random.permutation(len(present))
    appeal = np.maximum(uses[order], 1) ** popularity
    chances = np.minimum(1, number * appeal / appeal.sum())
    marks = np.cumsum(chances)
    while True:  # systematic sampling: evenly spaced points, from a random start, along all the chances
        drawn = marks.searchsorted(np.arange(random.random(), marks[-1]))
        yield Negatives(present[order[drawn]], -np.log(chances[drawn], dtype=np.float32))
