"""The chance that an answer keeps its place when the model is retrained with only a few of the asker's facts."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from kelpie_sem.kg.index import Fact, FactIndex, Row
from kelpie_sem.models.base import Model
from kelpie_sem.relevance.confidence import regression, shipped_weights
from kelpie_sem.relevance.standings import Effect


def place_to_keep(rank: int) -> int:
    """Return the worst rank that counts as about the same place."""
    return 1 if rank == 1 else 2 * rank


class KeptFeatures(NamedTuple):
    """Long tails are drawn in by asinh and log."""

    margin: float
    odds: float
    real_margin: float
    real_odds: float
    room: float  # between the estimated rank and the place to keep
    links_directly: float  # such a fact shapes the answer's vector too, which the asker's mimic cannot show
    lopsided: float  # how many times as many facts the asker has as the answer
    lost: float  # how many times as many facts the asker has as it keeps

    @classmethod
    def of(cls, network: Model, stated: FactIndex, row: Row, facts: Sequence[Fact], effect: Effect) -> KeptFeatures:
        scale = network.settings.post_scale
        own_facts = int(stated.degrees[row.entity])
        return cls(
            margin=math.asinh(scale * effect.after.margin),
            odds=math.asinh(effect.after.odds),
            real_margin=math.asinh(scale * effect.real.margin),
            real_odds=math.asinh(effect.real.odds),
            room=math.log(place_to_keep(effect.real.rank) / effect.after.rank),
            links_directly=any(map(row.is_linked_by, facts)),
            lopsided=math.log(own_facts / effect.answer_facts),
            lost=math.log(own_facts / len(facts)),
        )


def log_odds_of_keeping_place(network: Model, features: KeptFeatures, is_first: bool) -> float:
    return regression(shipped_weights("enough-for-first" if is_first else "enough-for-place", network), features)
