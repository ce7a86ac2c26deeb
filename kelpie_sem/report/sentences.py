"""An explanation's edit in plain words. The text report and the HTML report say the same things."""

from collections.abc import Sequence

from kelpie_sem.explain.explanation import Change, EditKind, Explanation, Group, Verdict
from kelpie_sem.explain.options import Options
from kelpie_sem.kg.roles import touches
from kelpie_sem.kg.terms import Triple
from kelpie_sem.relevance.confidence import EVEN
from kelpie_sem.relevance.question import Mode
from kelpie_sem.report.phrases import Label, chance, link, proof_steps
from kelpie_sem.wording import count, plural, some_of

_REASONS = {
    "seed": "No explanation would be reliable: this outcome is likely to change with the training seed alone.",
    "popularity": "There is no small explanation: the model gives this answer for a typical entity too, so it "
    "rests on the answer's popularity, and not on what is known of {subject}.",
    "spread": "No small edit is likely to change the answer: the evidence is spread over many facts.",
}
_GOALS = {
    Mode.NECESSARY: "it loses first place",
    Mode.WORSEN: "it loses first place",
    Mode.IMPROVE: "it comes first",
    Mode.SUFFICIENT: "such an entity gets the answer",
}
_MARKS = {"links-directly": "links the two directly", "answers-query": "itself answers the question"}


def caveat(cited: Change) -> str:
    """Say that a fact is a hypothesis, and whether it all but restates the prediction."""
    marks = [_MARKS[mark] for mark in cited.marks if mark in _MARKS]
    return f"({'; '.join(['hypothesis', *marks])})" if cited.edit == EditKind.ADD else ""


def change(cited: Change, label: Label) -> str:
    share = "" if cited.share in {None, 1} else f"({cited.share:.0%})"
    return "  ".join(filter(None, [link(cited.triple, label), share, caveat(cited)]))


def kind(group: Group, label: Label) -> str:
    """Name the other ends of a group by their classes: "3 films"."""
    names = [label(name) for name in group.classes[:3]] or ["entity"]
    return names[0] if len(group.facts) == 1 else f"{len(group.facts):,} " + "/".join(map(plural, names))


def statement(group: Group, label: Label) -> str:
    """Return the class-level statement: "3 films → actor → Ann"."""
    parts = [label(group.entity), label(group.relation), kind(group, label)]
    return " → ".join(parts if group.outgoing else parts[::-1])


def _is_moot(e: Explanation) -> bool:
    """Tell whether the answer is on the intended side of first place without any edit."""
    rank = e.before.rank if e.rather_than and e.before else e.rank
    return e.mode != Mode.SUFFICIENT and (rank == 1) == (e.mode == Mode.IMPROVE)


def is_default(e: Explanation) -> bool:
    """Whoever asks for another method or mode, the paper's choice or the next-best edits wants the edit in full."""
    is_usual = (
        e.method == Options.method
        and e.mode == Mode.NECESSARY
        and not {"alternatives", "as_published"} & set(e.options or {})
    )
    return e.enough is not None and is_usual


def lead(e: Explanation) -> str:
    """Return the words that introduce the facts."""
    edits = {cited.edit for cited in e.facts}
    if EditKind.PATH in edits:
        return "A path leads there:"
    if e.reason:
        return f"{_REASONS[e.reason].format(subject=e.label(e.asker))} The facts that matter most:"
    if (e.options or {}).get("as_published") and e.is_estimated:
        return f"The paper's choice, which its own test {'accepts' if e.verdict == Verdict.ACCEPTED else 'rejects'}:"
    if _is_moot(e) and e.is_estimated:
        return "The facts that move it most:"
    if e.verdict != Verdict.ACCEPTED and e.confidence is None:
        return "The method's choice:"
    if not is_likely(e):
        goal = "be enough" if e.mode == Mode.SUFFICIENT else "change the answer"
        return f"No candidate is likely to {goal}. The closest:"

    probably = "" if e.verdict == Verdict.ACCEPTED else "probably "
    if e.mode == Mode.SUFFICIENT:
        return f"This is {probably}enough for the prediction:"
    if edits == {EditKind.REMOVE}:
        return (
            f"It is {probably}held back by:"
            if e.mode == Mode.IMPROVE
            else f"It would {probably}lose first place without:"
        )
    outcome = "come first" if e.mode == Mode.IMPROVE else "lose first place"
    return (
        f"It would {probably}{outcome} {'if this were also true' if edits == {EditKind.ADD} else 'with these changes'}:"
    )


def is_likely(e: Explanation) -> bool:
    return e.verdict == Verdict.ACCEPTED or (e.confidence or 0) >= EVEN


def effect(e: Explanation) -> str:
    """Return what the edit does to the answer, by the engine's estimate."""
    answer, asker = e.label(e.answer), e.label(e.asker)
    these = "this fact" if len(e.facts) == 1 else f"these {len(e.facts):,} facts"
    if not e.is_estimated:
        if e.options is None:  # another tool's
            return ""
        return f"The effect is not estimated: not every fact is about {asker} or {answer}. --verify measures it."
    if e.mode == Mode.SUFFICIENT:
        names = [e.label(entity) for entity in e.converted]
        listed = f": {some_of(names, 4)}" if names else ""
        return (
            f"Given {these} in place of {asker}, {len(names)} of {count(len(e.conversions), 'other entity')} "
            f"get {answer} as their first answer{listed}."
        )
    if not e.before or not e.after:
        return ""
    if e.after.rank is None:
        if sum(touches(cited.triple, e.asker) for cited in e.facts) < (e.subject_facts or 0):
            return f"That leaves nothing known of {answer}."
        is_popular = e.rank == 1 and e.confidence is not None and not is_likely(e)
        anyway = f" The model gives {answer} even for an entity that it knows nothing of." if is_popular else ""
        return f"That would leave nothing known of {asker}.{anyway}"
    edits = {cited.edit == EditKind.ADD for cited in e.facts}
    start = "With these changes" if len(edits) > 1 else f"{'With' if True in edits else 'Without'} {these}"
    return f"{start}, {_move(e, e.before.rank or 1, e.after.rank, e.label(e.after.rival or ''))}."


def _move(e: Explanation, before: int, after: int, rival: str) -> str:
    answer = e.label(e.answer)
    if e.rather_than:
        return f"the model prefers {answer} to {rival}" if after == 1 else f"the model prefers {rival} to {answer}"
    is_close = before == after == 1 and (e.confidence or 0) >= 0.3
    return move(answer, before, after, rival) + (", but only just" if is_close else "")


def move(answer: str, before: int, after: int, rival: str) -> str:
    if before == after == 1:
        return f"{answer} is still first"
    if after == 1:
        return f"{answer} rises from rank {before:,} to first"
    start = f" from rank {before:,}" if before > 1 else ""
    verb = "stays at" if after == before else f"{'falls' if after > before else 'rises'}{start} to"
    return f"{answer} {verb} rank {after:,}" + (f", and the model answers {rival}" if rival else "")


def trust(e: Explanation) -> str:
    if e.confidence is None or e.paths or _is_moot(e):
        return ""
    return f"Chance that {_GOALS[e.mode]} on real retraining with this edit: {chance(e.confidence)}."


def verification(e: Explanation) -> str:
    """Return what real retraining showed."""
    if not (checked := e.verification):
        return ""
    if e.mode == Mode.SUFFICIENT:
        won, anyway = checked.edited.count(1), checked.unedited.count(1)
        ranks = f"{won} of {len(checked.edited)} get it, and {anyway} with no edit"
    else:
        changed = count(len(e.facts), "fact")
        ranks = f"rank {_numbers(checked.edited)} with {changed} changed, and {_numbers(checked.unedited)} with none"
    return f"{'Confirmed' if checked.holds else 'Not confirmed'} by retraining: {ranks}."


def _numbers(numbers: Sequence[int]) -> str:
    return ", ".join(f"{number:,}" for number in numbers)


def ontology_says(e: Explanation) -> str:
    if not e.entailment or e.entailment.status in {"open", "stated"}:
        return ""
    steps = "; ".join(proof_steps(e.entailment.proof, e.label))
    if e.entailment.status == "entailed":
        return f"The ontology entails this, with no need of a model: {steps}."
    return f"The ontology rules this out: {steps}."


def alternatives(e: Explanation) -> list[str]:
    """Return the next-best candidates. Unless they were asked for, only the short ones that would also do."""
    lines = []
    for other in e.alternatives:
        adds_something = other.accepted and len(other.facts) <= 3 and not _triples(e.facts) <= _triples(other.facts)
        if adds_something or "alternatives" in (e.options or {}):
            facts = " + ".join(change(cited, e.label) for cited in other.facts)
            lines.append(facts if other.accepted else f"{facts}  (not accepted)")
    return lines


def _triples(changes: Sequence[Change]) -> set[Triple]:
    return {cited.triple for cited in changes}
