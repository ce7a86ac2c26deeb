"""Where an answer stands in a ranking, and how an edit moves it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kelpie_sem.kg.index import FactIndex, Row, as_array
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import keep_rivals, on, rank_among, score_all

LEADERS = 4  # rivals that a standing names


class Contest(NamedTuple):
    """A row's answer against its rivals: all entities but the known answers, unless the other fields say so."""

    row: Row
    hidden: frozenset[int] = frozenset()  # no rivals, although they are not known
    shown: frozenset[int] = frozenset()  # rivals, although they are known
    foil: int | None = None  # the only rival


class Standing(NamedTuple):
    """An answer's place in one ranking."""

    rank: int
    score: float
    margin: float = 0.0  # the score less that of the best rival
    odds: float = 0.0  # the log-odds against all rivals together: a margin that no one rival's luck decides
    leaders: tuple[int, ...] = ()  # the best rivals, in order
    is_blank: bool = False  # an end has no facts left
    is_noise: bool = False  # and so the ranking means nothing; the rank is then that of a guess

    @property
    def rival(self) -> int | None:
        return self.leaders[0] if self.leaders else None


@dataclass(frozen=True)
class Effect:
    """The standing as estimated with no edit, and with the edit. Relevance compares these two.

    `real`, the standing in the model itself, tells how far to trust them.
    """

    before: Standing
    after: Standing
    real: Standing
    answer_facts: int = 1  # how many the answer has

    @property
    def worsening(self) -> float:
        """The relevance of a necessary explanation (Rossi et al., 2022): the ranks lost, plus a tie-break."""
        return self.after.rank - self.before.rank + sigmoid(self.before.score - self.after.score)

    @property
    def improvement(self) -> float:
        """The relevance of a sufficient or improving explanation: about the share of the way to rank 1."""
        gain = self.before.rank - self.after.rank + sigmoid(self.after.score - self.before.score)
        return gain / self.before.rank

    def crosses(self, lowers: bool) -> bool:
        """Tell whether the edit takes the answer out of first place, or into it. It must not be there already."""
        starts_right = (self.real.rank == 1) == lowers and (self.before.rank == 1) == lowers
        return starts_right and (self.after.rank == 1) != lowers


def sigmoid(x: float) -> float:
    return (1 + math.tanh(x / 2)) / 2


def standings_of(
    network: Model, known: FactIndex, contests: Sequence[Contest], askers: Tensor, answer_shifts: Tensor | None = None
) -> list[Standing]:
    """Rank each contest's answer among all entities, with its line of `askers` (contests, width) asking.

    That vector also takes its entity's place among the rivals, so that an old vector is never a mimic's rival.
    """
    all_rows = as_array(contest.row for contest in contests)
    standings: dict[int, Standing] = {}
    for positions, scores in score_all(network, askers, all_rows[:, 1]):  # scores: (positions, entities)
        rows = all_rows[positions]
        entities, roles, answers = on(network, rows).T
        lines = on(network, np.arange(len(rows)))
        vectors = askers[on(network, positions)]
        scores[lines, entities] = network.score(vectors, network.relations[roles], vectors)

        answer_scores = scores[lines, answers]
        if answer_shifts is not None:
            answer_scores += answer_shifts[on(network, positions)]
        _, hidden, shown, foils = zip(*(contests[i] for i in positions), strict=True)
        keep_rivals(network, scores, rows, known, hidden, shown, foils)
        found = _against(scores, answer_scores, network.settings.post_scale)
        standings.update(zip(positions.tolist(), found, strict=True))
    return [standings[i] for i in range(len(contests))]


def _against(rival_scores: Tensor, answer_scores: Tensor, scale: float) -> list[Standing]:
    """`rival_scores` (lines, entities) is -inf for what is no rival, and is used up. `scale` makes logits."""
    ranks = rank_among(rival_scores, answer_scores)
    leading_scores, leaders = rival_scores.topk(min(LEADERS, rival_scores.shape[1]))
    leader_counts = (leading_scores > -torch.inf).sum(1)
    margins = answer_scores - leading_scores[:, 0]

    logits = rival_scores.sub_(leading_scores[:, :1])  # relative to the best rival's
    if scale != 1:
        logits *= scale
    odds = scale * margins - logits.exp_().sum(1).log()

    columns = (column.tolist() for column in (ranks, answer_scores, margins, odds, leaders, leader_counts))
    return [
        Standing(rank, score, margin, own_odds, tuple(rivals[:count])) if count else Standing(rank, score)
        for rank, score, margin, own_odds, rivals, count in zip(*columns, strict=True)
    ]
