"""What the model answers when it knows nothing particular of the asker."""

from collections.abc import Sequence
from functools import cache

import torch
from torch import Tensor

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import on
from kelpie_sem.relevance.question import Question
from kelpie_sem.relevance.standings import Contest, Standing, standings_of


class AverageAskers:
    """For each role, the mean vector of the entities that have some answer to it."""

    def __init__(self, kg: KnowledgeGraph, network: Model) -> None:
        self._kg = kg
        self._network = network
        self._vector = cache(self._average)

    def standings(self, questions: Sequence[Question]) -> list[Standing]:
        """Return where each answer stands if the average asker takes the real one's place."""
        askers = torch.stack([self._vector(question.row.role) for question in questions])
        contests = [Contest(question.row, question.also_known, foil=question.foil) for question in questions]
        return standings_of(self._network, self._kg.known, contests, askers)

    def _average(self, role: int) -> Tensor:
        return self._network.entities.index_select(0, on(self._network, self._kg.stated.askers(role))).mean(0)
