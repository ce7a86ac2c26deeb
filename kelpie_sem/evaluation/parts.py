"""Which part of an explanation the protocols judge."""

from dataclasses import replace
from enum import StrEnum

from kelpie_sem.errors import KelpieError
from kelpie_sem.explain.explanation import Change, EditKind, Explanation
from kelpie_sem.relevance.question import Mode


class Part(StrEnum):
    EDIT = "edit"  # the facts that would change the answer
    REASONS = "reasons"
    FIRST_REASON = "first-reason"


def part_of(explanation: Explanation, part: Part) -> Explanation:
    """Return the part as an explanation of its own. Its method is the part's name, and its edit removes its facts."""
    if part is Part.EDIT:
        return explanation
    if explanation.enough is None:
        raise KelpieError("The explanations have no reasons to judge. Explain again, without --reasons 0.")
    if part is Part.FIRST_REASON:
        triples = [fact for reason in explanation.because[:1] for fact in reason.facts]
    else:
        triples = [fact for reason in explanation.because for fact in (*reason.facts, *explanation.kept_for(reason))]
    bare = Explanation(
        explanation.prediction, Mode.NECESSARY, side=explanation.side, rank=explanation.rank, method=part.value
    )
    return replace(
        bare,
        facts=tuple(Change(triple, EditKind.REMOVE) for triple in dict.fromkeys(triples)),
        also_known=explanation.also_known,
        labels=explanation.labels,
        because=explanation.because if part is Part.REASONS else explanation.because[:1],
        enough=explanation.enough if part is Part.REASONS else None,
    )
