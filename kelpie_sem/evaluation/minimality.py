"""Minimality (Rossi et al., 2022): how much of the effect is lost with only a part of each explanation?"""

import itertools
from collections.abc import Sequence

import numpy as np

from kelpie_sem.evaluation.claims import Claim
from kelpie_sem.evaluation.measures import Measure, mean_of
from kelpie_sem.evaluation.repeats import METRICS, Repeats, changes, check_one_goal
from kelpie_sem.relevance.edits import NO_EDIT
from kelpie_sem.relevance.question import Filter


def minimality(repeats: Repeats, claims: Sequence[Claim], seed: int) -> list[Measure]:
    """The nearer the loss is to -1, the less was spare."""
    check_one_goal(claims)
    random = np.random.default_rng(seed)
    whole = repeats.ranks(claims, control=False)
    part = repeats.ranks([_random_part(claim, random) for claim in claims], control=False)
    measures = []
    for kind, metric in itertools.product(Filter, METRICS):
        full = changes(whole[kind].original, whole[kind].edited, metric).mean()
        partial = changes(part[kind].original, part[kind].edited, metric).mean()
        loss = loss_of_effectiveness(float(full), float(partial))
        measures.append(Measure(metric.replace("delta", "loss"), loss, filter=kind))
    return [*measures, mean_of("one_fact_share", [claim.size == 1 for claim in claims])]


def loss_of_effectiveness(full: float, partial: float) -> float | None:
    return (partial - full) / full if full else None


def _random_part(claim: Claim, random: np.random.Generator) -> Claim:
    """Return the claim with a proper subset of its facts, which is empty only if it had one."""
    if claim.size <= 1:
        return Claim(claim.question, NO_EDIT)
    order = random.permutation(claim.size)
    kept = {claim.edit.facts[i] for i in order[: random.integers(1, claim.size)]}
    return Claim(claim.question, claim.edit.only(kept.__contains__))
