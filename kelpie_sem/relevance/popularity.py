"""What the model answers when it knows nothing particular of the asker."""

from collections.abc import Sequence

import torch

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import on
from kelpie_sem.relevance.question import Question
from kelpie_sem.relevance.standings import Contest, Standing, standings_of


def standings_for_average_askers(kg: KnowledgeGraph, network: Model, questions: Sequence[Question]) -> list[Standing]:
    """Return where each answer stands for the mean vector of the entities that have some answer to its role."""
    entities, roles = kg.stated.queries.T
    averages = {
        role: network.entities[on(network, entities[roles == role])].mean(0)
        for role in {question.row.role for question in questions}
    }
    askers = torch.stack([averages[question.row.role] for question in questions])
    contests = [Contest(question.row, question.also_known, foil=question.foil) for question in questions]
    return standings_of(network, kg.known, contests, askers)
