"""The lists of `predict` and `audit` in plain words. The text, the pages and the CSV say the same things."""

from collections.abc import Iterator, Sequence

from kelpie_sem.curation.auditing import FEWEST_FACTS
from kelpie_sem.curation.suspect import Suspect, Suspects
from kelpie_sem.curation.weighing import WRONG
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.kg.roles import Side
from kelpie_sem.kg.terms import Triple
from kelpie_sem.predict.prediction import Prediction, left_out_of
from kelpie_sem.reasons.reason import Reason
from kelpie_sem.relevance.question import Mode
from kelpie_sem.report import reason_sentences
from kelpie_sem.report.phrases import link, proof_steps
from kelpie_sem.wording import count, listed

_REMARKS = {
    "open": "",
    "stated": "already stated",
    "entailed": "entailed by the ontology",
    "contradicted": "ruled out by the ontology",
}
_WEAK = 0.1  # a rule's share of hits


def in_brief(reason: Reason, triple: Triple, of: Prediction | Suspect | Explanation) -> str:
    """Return a reason for the triple in one clause, with its counts."""
    e = of if isinstance(of, Explanation) else Explanation(triple, Mode.NECESSARY, side=of.side, labels=of.labels)
    return f"{reason_sentences.grounds(e, reason)} ({reason_sentences.short_evidence(e, reason)})"


def why(prediction: Prediction) -> list[str]:
    if prediction.is_popular:
        answer = prediction.triple.object if prediction.side == Side.OBJECT else prediction.triple.subject
        return [f"{prediction.label(answer)} is a popular answer"]
    return [in_brief(reason, prediction.triple, prediction) for reason in prediction.because]


def remark(prediction: Prediction) -> str:
    return _REMARKS[prediction.entailment.status] if prediction.entailment else prediction.note or ""


def about_predictions(predictions: Sequence[Prediction], advice: bool = True) -> Iterator[str]:
    """Yield what a reader should know beside the list."""
    left_out = left_out_of(predictions)
    if left_out is None:
        if not predictions:
            yield "There is no new answer that fits."
        return
    if not predictions:
        yield "No new link fits."
    kinds = {"restating": "only restate another link", "entailed": "follow from the ontology"}
    if counted := [f"{number:,} that {kinds[kind]}" for kind, number in left_out.items() if number]:
        instead = " --obvious lists those instead." if advice else ""
        yield f"Left out from among the model's best answers: {listed(counted)}.{instead}"


def about_suspects(suspects: Suspects) -> Iterator[str]:
    if not suspects.judged:
        listing = "Only those that break the ontology are listed." if suspects else "None breaks the ontology."
        yield f"With under {FEWEST_FACTS} facts, the graph is too small for a model to judge them. {listing}"
    else:
        yield (
            f"Each of {count(suspects.judged, 'fact')} was judged by a model that never saw it, and by the graph's "
            f"rules. Probabilities suppose that one fact in {1 / WRONG:.0f} is wrong. A true fact that is unusual "
            "looks the same as an error, so check each before you delete it."
        )
    if suspects.violations:
        yield f"The graph has {count(suspects.violations, 'violation')} of its ontology; `ontology check` lists them."


def doubts(suspect: Suspect) -> Iterator[str]:
    """Yield what speaks against the fact, the firmest first, and what speaks for it."""
    label, (subject, relation, other) = suspect.label, suspect.triple
    if suspect.violation:
        proof = suspect.violation.proof
        others = [step for step in proof_steps(proof, label) if step != link(suspect.triple, label)]
        yield f"It breaks the ontology, given that {listed(others)}."
    for side in suspect.misplaced:
        end = subject if side == Side.SUBJECT else other
        yield f"Entities like {label(end)} are hardly ever the {side} of “{label(relation)}”."
    if suspect.lacks:
        yield f"Such a fact nearly always comes with another, but {link(suspect.lacks, label)} is not stated."
    if suspect.rank is None:
        return
    place = "ranks it first" if suspect.rank == 1 else f"puts {count(suspect.rank - 1, 'other answer')} before it"
    model = f"A model that never saw it {place}"
    support = suspect.support
    if support is None:
        yield f"{model}, and no rule of the graph leads to it."
    elif support.hits < _WEAK * support.cases:
        yield f"{model}, and its best rule is right in only {support.hits:,} of {support.cases:,} cases."
    else:
        yield f"{model}. For it: {in_brief(support, suspect.triple, suspect)}."


def replacement(suspect: Suspect) -> str:
    if suspect.instead is None:
        return ""
    other = link(suspect.instead, suspect.label)
    lead = (
        f"There is usually one answer, and {other} is stated too"
        if suspect.is_instead_stated
        else f"In its place, the model would say {other}"
    )
    return lead + "".join(f", because {in_brief(each, suspect.instead, suspect)}" for each in suspect.because) + "."
