"""Checking explanations by really retraining, one explanation at a time."""

from collections.abc import Sequence
from dataclasses import replace

from kelpie_sem.evaluation.claims import Claim, claims_of
from kelpie_sem.evaluation.repeats import Repeats
from kelpie_sem.explain.explanation import Explanation, Verification
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.progress import labelled


def verified(repeats: Repeats, kg: KnowledgeGraph, explanations: Sequence[Explanation]) -> list[Explanation]:
    """Return the explanations, each with the ranks after retraining with its edit alone and with none."""
    checked = list(explanations)
    positions = [i for i, each in enumerate(explanations) if each.facts]
    claims = claims_of(kg, [explanations[i] for i in positions])
    for number, (i, claim) in enumerate(zip(positions, claims, strict=True), 1):
        with labelled(f"Explanation {number} of {len(positions)}"):
            checked[i] = replace(checked[i], verification=_verification(repeats, claim))
    return checked


def _verification(repeats: Repeats, claim: Claim) -> Verification:
    ranks = repeats.ranks([claim])[claim.question.filter]
    unedited, edited = ranks.unedited.ravel(), ranks.edited.ravel()
    lowers = claim.question.mode.lowers
    crossed = ((unedited == 1) == lowers) & ((edited == 1) != lowers)
    return Verification(tuple(unedited.tolist()), tuple(edited.tolist()), holds=bool(crossed.mean() > 0.5))
