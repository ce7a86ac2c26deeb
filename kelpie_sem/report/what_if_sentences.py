"""A what-if in plain words."""

from kelpie_sem.explain.explanation import Outcome
from kelpie_sem.explain.what_if import WhatIf
from kelpie_sem.report.phrases import Label, chance
from kelpie_sem.report.reason_sentences import place
from kelpie_sem.report.sentences import move


def estimate(found: WhatIf, answer: str, label: Label) -> str:
    if not found.unedited or not found.edited:
        return "This is not estimated, as not every fact is about an end of the link. Retraining measures it."
    before, after = found.unedited.outcome, found.edited.outcome
    if after.rank is None or before.rank is None:
        return "That leaves nothing known of an end of the link, so there is nothing to rank by."
    text = f"{move(label(answer), before.rank, after.rank, label(after.rival or ''))}."
    if (before.rank == 1) != (found.in_model.rank == 1):
        alone = f"The answer is unsteady: retraining alone would probably leave it {place(before.rank)}."
        text = f"{alone} With your changes, {text}"
    if found.edited.chance_of_first is None or found.unedited.chance_of_first is None:
        return text
    return (
        f"{text} The chance that it is first after retraining: {chance(found.edited.chance_of_first)} with your "
        f"changes, and {chance(found.unedited.chance_of_first)} with none."
    )


def retrained(control: Outcome, edited: Outcome, answer: str, label: Label) -> str:
    return (
        f"After real retraining, {label(answer)} is {place(edited.rank or 0)} with these changes, "
        f"and {place(control.rank or 0)} with none."
    )
