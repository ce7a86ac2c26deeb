"""One prediction while it is being explained, and the protocol between a search and the engine."""

import itertools
from collections.abc import Generator, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ..kg.index import Fact, Row
from ..relevance.edits import Edit, Effect, Request
from .conversions import copied
from .explanation import Path


class Trial(NamedTuple):
    """A candidate explanation with the engine's estimate: one effect, or one for each conversion entity."""

    edit: Edit
    relevance: float
    accepted: bool
    effects: tuple[Effect, ...]

    @property
    def facts(self) -> tuple[Fact, ...]:
        return self.edit.removed + self.edit.added


class Found(NamedTuple):
    """What a search ends with: the trials that it visited, its choice first."""

    trials: Sequence[Trial] = ()
    paths: tuple[Path, ...] = ()


# A search yields the candidates that it wants tried, and is sent their trials. So many searches can share
# each call of the engine, and none of them knows how relevance is estimated.
Search = Generator[list[Edit], list[Trial], Found]


@dataclass
class Case:
    """The facts of a sufficient candidate are the subject's own, given as `added`, and are copied here."""

    row: Row
    mode: str
    rank: int
    score: float
    random: np.random.Generator
    also_known: frozenset[int] = frozenset()
    conversions: list[int] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    @property
    def lowers(self) -> bool:
        return self.mode in {"necessary", "worsen"}

    def requests(self, edits: list[Edit]) -> list[Request]:
        if self.mode != "sufficient":
            return [Request(self.row, edits, self.also_known)]
        return [
            Request(
                self.row._replace(entity=c), [Edit(added=copied(edit.added, self.row, c)) for edit in edits]
            )
            for c in self.conversions
        ]

    def trial(self, edit: Edit, effects: tuple[Effect, ...]) -> Trial:
        """A verdict is about first place, and is never given if the answer was on that side already."""
        relevance = sum(effect.worsening if self.lowers else effect.improvement for effect in effects) / len(
            effects
        )
        starts_right = self.mode == "sufficient" or (self.rank == 1) == self.lowers
        return Trial(
            edit, relevance, starts_right and 2 * sum(map(self.crosses, effects)) > len(effects), effects
        )

    def crosses(self, effect: Effect) -> bool:
        was_first, is_first = effect.before.rank == 1, effect.after.rank == 1
        return was_first != is_first and was_first == self.lowers


def joined(edits: Sequence[Edit]) -> Edit:
    """Return the edit that makes all of these."""
    removed, added = (tuple(itertools.chain.from_iterable(parts)) for parts in zip(*edits, strict=True))
    return Edit(removed, added)
