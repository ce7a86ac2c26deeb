"""Clarity: how much does a reader have to take in?"""

from collections.abc import Sequence

from kelpie_sem.evaluation.claims import Claim
from kelpie_sem.evaluation.measures import Measure, mean_of
from kelpie_sem.semantics.quotient import group
from kelpie_sem.semantics.reasoner import Reasoner


def clarity(reasoner: Reasoner, claims: Sequence[Claim]) -> list[Measure]:
    """Count facts, and class-level statements: simulation quotient triples, whichever method found the facts."""
    statements = [
        sum(len(group(reasoner, facts, "simulation", question.row.entity)) for facts in (edit.removed, edit.added))
        for question, edit in claims
    ]
    return [
        mean_of("length", [claim.size or None for claim in claims]),
        mean_of("statements", [number or None for number in statements]),
    ]
