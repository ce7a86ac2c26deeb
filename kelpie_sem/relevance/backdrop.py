"""What retraining could restore an answer from, which a mimic does not show: rules, direct links and popularity."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.models.base import Model
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.memo import Memo
from kelpie_sem.relevance.popularity import AverageAskers
from kelpie_sem.relevance.question import Question
from kelpie_sem.rules.miner import Miner

_MOST_REMEMBERED = 20_000


class Backdrop(NamedTuple):
    """Of one question, in the graph as it is."""

    row: Row
    strengths: dict[Fact, float]  # of the best rule that each of the asker's facts starts, the strongest first
    links: list[Fact]  # between the asker and the answer
    popularity: float  # the answer's odds for a typical asker, drawn in by asinh

    def strength_after(self, edit: Edit) -> float:
        removed = set(edit.removed)
        return next((strength for fact, strength in self.strengths.items() if fact not in removed), 0.0)

    def is_linked_after(self, edit: Edit) -> bool:
        return any(fact not in edit.removed for fact in self.links) or any(map(self.row.is_linked_by, edit.added))


class Backdrops:
    def __init__(self, kg: KnowledgeGraph, network: Model, miner: Miner) -> None:
        self._stated = kg.stated
        self._miner = miner
        self._average_askers = AverageAskers(kg, network)
        self._memo = Memo[Question, Backdrop](_MOST_REMEMBERED)

    def of(self, questions: Sequence[Question]) -> list[Backdrop]:
        return self._memo.of(questions, self._work_out)

    def _work_out(self, questions: list[Question]) -> Iterator[tuple[Question, Backdrop]]:
        for question, average in zip(questions, self._average_askers.standings(questions), strict=True):
            row = question.row
            roles = set(self._stated.roles_between(row.entity, row.answer)) - {row.role}
            links = [row._replace(role=role).fact for role in roles]
            yield question, Backdrop(row, self._miner.strengths(row), links, math.asinh(average.odds))
