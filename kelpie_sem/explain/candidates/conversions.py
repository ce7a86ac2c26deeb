"""Conversion entities: those that a sufficient explanation should win over to the same answer."""

import itertools
from collections.abc import Generator, Sequence
from dataclasses import replace

import numpy as np

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.roles import reciprocal
from kelpie_sem.relevance.driver import run_in_step
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.relevance.question import Question
from kelpie_sem.relevance.standings import Standing

MOST_FACTS = 200


def with_conversions(
    engine: RelevanceEngine, questions: Sequence[Question], wanted: int, randoms: Sequence[np.random.Generator]
) -> list[Question]:
    """Draw uniformly, for each question, from the entities for which the answer is unknown, possible and not first."""

    def rank_all(_questions: list[Question], targets: list[list[Question]]) -> list[list[Standing]]:
        standings = iter(engine.standings(list(itertools.chain.from_iterable(targets))))
        return [list(itertools.islice(standings, len(own))) for own in targets]

    draws = [_draw(engine.kg, question, wanted, random) for question, random in zip(questions, randoms, strict=True)]
    return run_in_step(questions, draws, rank_all)


def _draw(
    kg: KnowledgeGraph, question: Question, wanted: int, random: np.random.Generator
) -> Generator[list[Question], list[Standing], Question]:
    """Entities are ranked in a random order, ever more at a time, until enough are found."""
    asker, role, answer = question.row
    entities = np.arange(len(kg.entities))
    fits = (entities != asker) & (kg.stated.degrees <= MOST_FACTS)
    fits[kg.known.answers(answer, reciprocal(role))] = False
    if kg.to_one[role]:
        fits &= kg.known.answer_counts(entities, role) == 0
    waiting = random.permutation(entities[fits])
    found: list[int] = []
    size = wanted + 2
    while len(found) < wanted and len(waiting):
        some, waiting = waiting[:size].tolist(), waiting[size:]
        standings = yield replace(question, conversions=tuple(some)).targets
        found += [entity for entity, standing in zip(some, standings, strict=True) if standing.rank > 1]
        size *= 2
    return replace(question, conversions=tuple(found[:wanted]))
