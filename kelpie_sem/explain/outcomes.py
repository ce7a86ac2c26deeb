"""Where an answer stands, in the user's terms."""

from dataclasses import replace

from kelpie_sem.explain.explanation import Outcome
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.relevance.confidence import EVEN
from kelpie_sem.relevance.standings import Standing


def outcome_of(kg: KnowledgeGraph, standing: Standing) -> Outcome:
    if standing.is_blank:
        return Outcome()
    leaders = tuple(kg.entities[entity] for entity in standing.leaders)
    return Outcome(standing.rank, standing.margin, leaders[0] if leaders else None, leaders)


def reconciled(outcome: Outcome, confidence: float | None, lowers: bool) -> Outcome:
    """Where the confidence expects another first answer than the mimic gives, it is the better guess."""
    if confidence is None or outcome.rank is None:
        return outcome
    is_first = (confidence >= EVEN) != lowers
    return outcome if is_first == (outcome.rank == 1) else replace(outcome, rank=1 if is_first else 2, margin=None)
