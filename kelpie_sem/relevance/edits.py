"""What goes into the Relevance Engine, and what comes out."""

import math
from dataclasses import dataclass
from typing import NamedTuple

from kelpie_sem.kg.index import Fact, Row


class Edit(NamedTuple):
    """Facts of one entity that are taken out of the graph, and facts that are put in."""

    removed: tuple[Fact, ...] = ()
    added: tuple[Fact, ...] = ()


class Request(NamedTuple):
    """Where would the row's answer stand after each of these edits of the row's entity?"""

    row: Row
    edits: list[Edit]
    also_known: frozenset[int] = frozenset()  # answers to leave out of the ranking, besides the graph's
    foil: int | None = None  # the only rival, in a contrastive question
    both_ends: bool = False  # whether the answer has mimics too, for the edits that touch it
    leaders: int = 0  # how many of the best rivals to list


class Standing(NamedTuple):
    """An answer's place in the ranking of a mimic."""

    rank: int
    score: float
    margin: float  # the score less that of the best rival
    rival: int | None  # the best other answer; None if there is none, or for a guess
    blank: bool = False  # the mimic has no facts left
    is_guess: bool = False  # and so its ranking is noise; the rank is then that of a guess
    leaders: tuple[int, ...] = ()
    odds: float = 0.0  # the answer's log-odds against all rivals together: a margin that no one rival's luck decides


@dataclass(frozen=True)
class Effect:
    """The standing for the unedited mimic and for the edited one. Relevance compares these two; `real`, the
    standing for the entity itself, tells how far to trust them.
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


def sigmoid(x: float) -> float:
    return (1 + math.tanh(x / 2)) / 2
