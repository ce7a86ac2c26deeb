"""An explanation in plain words. The text report and the HTML report say the same things."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from kelpie_sem.explain.explanation import Change, Explanation, Group
from kelpie_sem.kg.graph import Triple
from kelpie_sem.kg.names import local_name
from kelpie_sem.kg.vocabulary import BUILT_IN, OWL, TYPE
from kelpie_sem.semantics.proof import Proof
from kelpie_sem.semantics.schema import UNNAMED
from kelpie_sem.wording import count, plural, some_of

if TYPE_CHECKING:
    from kelpie_sem.models.trained import TrainedModel

Label = Callable[[str], str]

_AXIOMS = {
    "subClassOf": "{s} is a subclass of {o}",
    "equivalentClass": "{s} is equivalent to {o}",
    "subPropertyOf": "{s} implies {o}",
    "equivalentProperty": "{s} is equivalent to {o}",
    "inverseOf": "{s} is the inverse of {o}",
    "domain": "{s} has the domain {o}",
    "range": "{s} has the range {o}",
    "unionOf": "{s} includes {o}",
    "disjointUnionOf": "{s} includes {o}",
    "intersectionOf": "{s} lies within {o}",
    "disjointWith": "{s} is disjoint with {o}",
    "complementOf": "{s} is the complement of {o}",
    "propertyDisjointWith": "{s} excludes {o}",
    "propertyChainAxiom": "{s} follows from a chain with {o}",
}
_REASONS = {
    "seed": "No explanation would be reliable: this outcome is likely to change with the training seed alone.",
    "popularity": "There is no small explanation: the model gives this answer for a typical entity too, so it "
    "rests on the answer's popularity, and not on what is known of {subject}.",
    "spread": "No small edit is likely to change the answer: the evidence is spread over many facts.",
}
_MARKS = {"links-directly": "links the two directly", "answers-query": "itself answers the question"}


def link(triple: Triple, label: Label) -> str:
    s, p, o = ("something" if term == UNNAMED else label(term) for term in triple)
    return f"{s} → {'is a' if triple.predicate == TYPE else p} → {o}"


def axiom(triple: Triple, label: Label) -> str:
    s, o = ("an unnamed expression" if term == UNNAMED else f"“{label(term)}”" for term in triple[::2])
    if triple.predicate == TYPE:
        trait = triple.object.removeprefix(OWL).removesuffix("Property").replace("InverseF", "inverse f")
        return f"{s} is {trait.lower()}"
    return _AXIOMS[local_name(triple.predicate)].format(s=s, o=o) if triple.predicate.startswith(BUILT_IN) else s


def proof_steps(proof: Proof, label: Label) -> list[str]:
    return [*(link(fact, label) for fact in proof.facts), *(axiom(each, label) for each in proof.axioms)]


def caveat(cited: Change) -> str:
    """Say that a fact is a hypothesis, and whether it all but restates the prediction."""
    marks = [_MARKS[mark] for mark in cited.marks if mark in _MARKS]
    return f"({'; '.join(['hypothesis', *marks])})" if cited.edit == "add" else ""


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


def standing(e: Explanation) -> str:
    predicted = "" if e.side == "object" else " as the subject"
    predicted += f", rather than {e.label(e.rather_than)}" if e.rather_than else ""
    return "not ranked" if e.rank is None else f"ranked {'first' if e.rank == 1 else f'{e.rank:,}'}{predicted}"


def _is_moot(e: Explanation) -> bool:
    """Tell whether the answer is on the intended side of first place without any edit."""
    return e.mode != "sufficient" and not e.rather_than and (e.rank == 1) == (e.mode == "improve")


def _is_unsure(e: Explanation) -> bool:
    """Tell whether the unedited mimic disagrees with the model."""
    return e.before is not None and not e.rather_than and (e.before.rank == 1) != (e.rank == 1)


def lead(e: Explanation) -> str:
    """Return the words that introduce the facts."""
    edits, accepted = {cited.edit for cited in e.facts}, e.verdict == "accepted"
    if "path" in edits:
        return "A path leads there:"
    if e.reason:
        return f"{_REASONS[e.reason].format(subject=e.label(e.asker))} The facts that matter most:"
    if not accepted:
        if _is_moot(e):
            return "The facts that move it most:"
        if e.before and e.after and _is_unsure(e):
            return f"The estimate is unsure: with no edit it gives rank {e.before.rank:,}. The best candidate:"
        if e.before and e.after and e.after.rank and (e.before.rank == 1) != (e.after.rank == 1):
            return "The best candidate, though it may not hold when the model is retrained:"
        return f"No candidate {'changes the answer' if e.mode != 'sufficient' else 'is enough'}. The closest:"
    if e.mode == "sufficient":
        return "This is enough for the prediction:"
    if edits == {"remove"}:
        return "It is held back by:" if e.mode == "improve" else "The model predicts this because:"
    outcome = "come first" if e.mode == "improve" else "lose first place"
    return f"It would {outcome} {'if this were also true' if edits == {'add'} else 'with these changes'}:"


def effect(e: Explanation) -> str:
    """Return what the edit does to the answer, by the engine's estimate."""
    answer, asker = e.label(e.answer), e.label(e.asker)
    these = "this fact" if len(e.facts) == 1 else f"these {len(e.facts):,} facts"
    if e.mode == "sufficient":
        names = [e.label(entity) for entity in e.converted]
        return (
            f"Given {these} in place of {asker}, {len(names)} of {count(len(e.conversions), 'other entity')} "
            f"get {answer} as their first answer{': ' + some_of(names, 4) if names else ''}."
        )
    if not e.before or not e.after:
        return ""
    if e.after.rank is None:
        is_popular = e.verdict != "accepted" and e.before.rank == e.rank == 1 and (e.confidence or 1) < 0.5
        anyway = f" The model gives {answer} even for an entity that it knows nothing of." if is_popular else ""
        return f"This is all that is known of {asker}.{anyway}"
    added = sum(cited.edit == "add" for cited in e.facts)
    start = f"Without {these}" if not added else f"With {these}" if added == len(e.facts) else "With these changes"
    before, after, rival = e.before.rank or 1, e.after.rank, e.after.rival and e.label(e.after.rival)
    if e.rather_than:
        return f"{start}, the model prefers {f'{answer} to {rival}' if after == 1 else f'{rival} to {answer}'}."
    if before == after == 1 and (e.confidence or 0) >= 0.3:
        text = f"{start}, {answer} is still first, but only just."
    elif after == 1:
        text = f"{start}, {answer} {'is still first' if before == 1 else f'rises from rank {before:,} to first'}."
    else:
        move = f"{'falls' if after > before else 'rises'} {f'from rank {before:,} ' if before > 1 else ''}to rank"
        text = f"{start}, {answer} {'stays at rank' if after == before else move} {after:,}"
        text += f", and the model answers {rival}." if rival else "."
    return text


def trust(e: Explanation) -> str:
    """Return the confidence, and what real retraining showed."""
    parts = []
    if e.confidence is not None and not e.paths and not _is_moot(e):
        chance = f"{min(max(e.confidence, 0.01), 0.99):.0%}"
        outcome = {"sufficient": "such an entity gets the answer", "improve": "it comes first"}.get(
            e.mode, "it loses first place"
        )
        parts.append(f"Chance that {outcome} on real retraining with this edit: {chance}.")
    if checked := e.verification:
        if e.mode == "sufficient":
            won, anyway = checked.edited.count(1), checked.unedited.count(1)
            ranks = f"{won} of {len(checked.edited)} get it, and {anyway} with no edit"
        else:
            with_edit, without = (
                ", ".join(f"{rank:,}" for rank in each) for each in (checked.edited, checked.unedited)
            )
            ranks = f"rank {with_edit} with the edit, and {without} with none"
        parts.append(f"{'Confirmed' if checked.holds else 'Not confirmed'} by retraining: {ranks}.")
    return " ".join(parts)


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


def path(facts: Sequence[Triple], label: Label) -> str:
    return " and ".join(link(fact, label) for fact in facts)


def quality(model: "TrainedModel") -> str:
    settings, valid = model.settings, model.valid
    text = f"Model: {settings.model}, {count(settings.dim, 'coordinate')}"
    text += f", {count(settings.epochs, 'epoch')}." if settings.epochs else "."
    if not valid:
        return f"{text} Its quality is not measured, for want of validation facts."
    facts = count(int(valid["facts"]), "held-out fact" if model.held_out else "validation fact")
    text += f" On {facts} its first answer is right {valid['hits@1']:.0%} of the time (MRR {valid['mrr']:.2f})."
    if valid["facts"] < 30:
        return f"{text} Those are too few to tell its quality."
    return text + (" That is weak: read its predictions as guesses." if valid["mrr"] < 0.2 else "")
