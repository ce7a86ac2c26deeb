"""A what-if in plain words."""

from kelpie_sem.explain.explanation import Outcome
from kelpie_sem.explain.what_if import WhatIf
from kelpie_sem.report.phrases import Label, chance
from kelpie_sem.report.reason_sentences import place
from kelpie_sem.report.sentences import move


def estimate(found: WhatIf, answer: str, label: Label) -> str:
    if found.after is None:
        return "This is not estimated, as not every fact is about an end of the link. Retraining measures it."
    if found.after.rank is None:
        return "That leaves nothing known of an end of the link, so there is nothing to rank by."
    text = f"{move(label(answer), found.before.rank or 1, found.after.rank, label(found.after.rival or ''))}."
    if found.chance_of_first is None:
        return text
    return f"{text} The chance that it is first after real retraining: {chance(found.chance_of_first)}."


def retrained(control: Outcome, edited: Outcome, answer: str, label: Label) -> str:
    return (
        f"After real retraining, {label(answer)} is {place(edited.rank or 0)} with these changes, "
        f"and {place(control.rank or 0)} with none."
    )
