"""Checking explanations by really retraining. Those that do not touch each other share a retraining."""

from collections.abc import Sequence
from dataclasses import replace

from kelpie_sem.evaluation.claims import Claim, claims_of
from kelpie_sem.evaluation.repeats import Ranks, Repeats
from kelpie_sem.explain.explanation import Explanation, Verification
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.relevance.question import Mode


def verified(repeats: Repeats, kg: KnowledgeGraph, explanations: Sequence[Explanation]) -> list[Explanation]:
    """Return the explanations, each with the ranks after retraining with its edit and with none.

    A hypothesis claims nothing of retraining, and is left as it is.
    """
    checked = list(explanations)
    positions = [i for i, each in enumerate(explanations) if each.facts and each.mode != Mode.ENTAIL]
    claims = claims_of(kg, [explanations[i] for i in positions])
    for i, claim, ranks in zip(positions, claims, repeats.ranks_apart(claims), strict=True):
        checked[i] = replace(checked[i], verification=_verification(claim, ranks))
    return checked


def _verification(claim: Claim, ranks: Ranks) -> Verification:
    unedited, edited = ranks.unedited.ravel(), ranks.edited.ravel()
    lowers = claim.question.mode.lowers
    crossed = ((unedited == 1) == lowers) & ((edited == 1) != lowers)
    return Verification(tuple(unedited.tolist()), tuple(edited.tolist()), holds=bool(crossed.mean() > 0.5))
