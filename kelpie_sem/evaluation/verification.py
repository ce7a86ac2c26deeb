"""Checking explanations by really retraining, one explanation at a time."""

from collections.abc import Sequence
from dataclasses import replace

from kelpie_sem.evaluation.claims import claims_of
from kelpie_sem.evaluation.retraining import Retrainer
from kelpie_sem.explain.explanation import Explanation, Verification


def verified(retrainer: Retrainer, explanations: Sequence[Explanation]) -> list[Explanation]:
    """Return the explanations, each with the ranks after retraining with its edit alone and with none."""
    checked = []
    for number, explanation in enumerate(explanations, 1):
        if explanation.facts:
            claims = claims_of(retrainer.kg, [explanation])
            name = (explanation.options or {}).get("filter", "fixed")
            edited = retrainer.ranks(claims, f"Retraining for explanation {number} of {len(explanations)}")[
                name
            ].new.ravel()
            unedited = retrainer.control_ranks(claims)[name].new.ravel()
            lowers = explanation.mode in {"necessary", "worsen"}
            crossed = ((unedited == 1) == lowers) & ((edited == 1) != lowers)
            outcome = Verification(
                tuple(unedited.tolist()), tuple(edited.tolist()), bool(2 * crossed.sum() > len(crossed))
            )
            explanation = replace(explanation, verification=outcome)
        checked.append(explanation)
    return checked
