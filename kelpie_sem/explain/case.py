"""One prediction while it is being explained, and the protocol between a search and the engine."""

import itertools
from collections.abc import Generator, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

import numpy as np

from kelpie_sem.explain.candidates.conversions import copied
from kelpie_sem.explain.explanation import Path
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.relevance.confidence import HIGH, log_odds_of_first
from kelpie_sem.relevance.edits import Edit, Effect, Request, sigmoid


class Trial(NamedTuple):
    """A candidate explanation with the engine's estimate: one effect, or one for each conversion entity."""

    edit: Edit
    relevance: float
    accepted: bool
    effects: tuple[Effect, ...] = ()
    confidence: float = 0.0
    evidence: float = 0.0  # the mean log-odds behind the confidence; unlike it, this does not level off

    @property
    def facts(self) -> tuple[Fact, ...]:
        return self.edit.removed + self.edit.added


class Found(NamedTuple):
    """What a search ends with: the trials that it visited, its choice first."""

    trials: Sequence[Trial] = ()
    paths: tuple[Path, ...] = ()
    shares: Mapping[Fact, float] | None = None
    reason: str | None = None  # why there is no small explanation


# A search yields the candidates that it wants tried, and is sent their trials. So many searches can share
# each call of the engine, and none of them knows how relevance is estimated.
Search = Generator[list[Edit], list[Trial], Found]


@dataclass
class Case:
    """The facts of a sufficient candidate are the subject's own, given as `added`, and are copied here."""

    row: Row
    mode: str
    random: np.random.Generator
    also_known: frozenset[int] = frozenset()
    foil: int | None = None
    conversions: Sequence[int] = ()
    adaptive: bool = False
    is_faithful: bool = True  # whether the model's mimics can bear a verdict
    scale: float = 1.0  # from the model's scores to logits
    leaders: int = 0  # how many of the best rivals each standing lists
    notes: list[str] = field(default_factory=list)

    @property
    def lowers(self) -> bool:
        return self.mode in {"necessary", "worsen"}

    def requests(self, edits: list[Edit]) -> list[Request]:
        if self.mode != "sufficient":
            return [Request(self.row, edits, self.also_known, self.foil, both_ends=self.adaptive, leaders=self.leaders)]
        return [
            Request(self.row._replace(entity=c), [Edit(added=copied(edit.added, self.row, c)) for edit in edits])
            for c in self.conversions
        ]

    def trial(self, edit: Edit, effects: tuple[Effect, ...]) -> Trial:
        relevance = fmean(effect.worsening if self.lowers else effect.improvement for effect in effects)
        odds = [self._log_odds(effect) for effect in effects]
        confidence = fmean(map(sigmoid, odds))
        accepted = self.is_faithful and 2 * sum(map(self.crosses, effects)) > len(effects)
        is_sure = not self.adaptive or confidence >= HIGH
        return Trial(edit, relevance, accepted and is_sure, effects, confidence, fmean(odds))

    def _log_odds(self, effect: Effect) -> float:
        if effect.after.is_guess and self.foil is not None:
            return 0.0
        return (-1 if self.lowers else 1) * log_odds_of_first(effect, self.scale, self.adaptive)

    def crosses(self, effect: Effect) -> bool:
        """A verdict is about first place, and is never given if the answer was on that side already."""
        was_first = {effect.real.rank == 1, effect.before.rank == 1}
        return was_first == {self.lowers} and (effect.after.rank == 1) != self.lowers


def joined(edits: Sequence[Edit]) -> Edit:
    """Return the edit that makes all of these."""
    removed, added = (tuple(itertools.chain.from_iterable(parts)) for parts in zip(*edits, strict=True))
    return Edit(removed, added)
