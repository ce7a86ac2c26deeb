"""What a page says of a prediction before anything else: the question, and whether to trust the answer."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from kelpie_sem.cache import digest
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.relevance.question import Mode
from kelpie_sem.report.phrases import percent
from kelpie_sem.report.reason_sentences import place
from kelpie_sem.wording import listed

_NOTEWORTHY = 0.1  # a share of the evidence
_FEWEST_SUMMED = 3
_FOLDS = {
    Mode.NECESSARY: "What would overturn it",
    Mode.WORSEN: "What would overturn it",
    Mode.IMPROVE: "What would bring it to first place",
    Mode.SUFFICIENT: "What would give others the same answer",
}


class Trust(NamedTuple):
    grade: str  # "high", "middling", "low" or "unknown"
    words: str


TRUSTS = {
    "stated": Trust("unknown", "Stated in the graph"),
    "entailed": Trust("high", "True by the ontology"),
    "contradicted": Trust("low", "Ruled out by the ontology"),
}
_BY_PROBABILITY = (
    (0.9, Trust("high", "Very likely true")),
    (0.7, Trust("high", "Probably true")),
    (0.3, Trust("middling", "Uncertain")),
    (0.0, Trust("low", "Probably false")),
)


def trust(e: Explanation) -> Trust:
    if e.entailment and e.entailment.status in TRUSTS:
        return TRUSTS[e.entailment.status]
    if e.probability is None:
        return Trust("unknown", "No probability is known")
    grade, words = next(each for least, each in _BY_PROBABILITY if e.probability >= least)
    return Trust(grade, f"{words}: {percent(e.probability)}")


def standing(e: Explanation) -> str:
    answer = e.label(e.answer)
    if e.mode == Mode.IMPROVE and e.rank != 1 and e.before and e.before.rival and not e.rather_than:
        return (
            f"The model answers {e.label(e.before.rival)}. What would make it say {answer}, now {place(e.rank or 0)}?"
        )
    return f"Among the model's new answers for {e.label(e.asker)}, {answer} is {place(e.rank or 0)}."


def fold(e: Explanation) -> str:
    return _FOLDS[e.mode]


def anchor(e: Explanation) -> str:
    """A card's address depends on its prediction alone, and so outlasts a new run."""
    return "card-" + digest([e.prediction, e.side, e.rather_than])[:10]


def title(explanations: Sequence[Explanation]) -> str:
    if len(explanations) == 1 and (e := explanations[0]).rather_than:
        return f"Why {e.label(e.answer)}, and not {e.label(e.rather_than)}?"
    these = "this link" if len(explanations) == 1 else "these links"
    if explanations and all(each.mode == Mode.IMPROVE for each in explanations):
        return f"What would make the model predict {these}"
    is_predicted = all(each.rank in {1, None} for each in explanations)
    return f"Why the model predicts {these}" if is_predicted else f"What the model makes of {these}"


def summary(explanations: Sequence[Explanation]) -> str:
    """Each relation counts by the weight of the reasons that begin with it."""
    reasoned = [each for each in explanations if each.because]
    if len(reasoned) < _FEWEST_SUMMED:
        return ""
    shares: dict[str, float] = defaultdict(float)
    for each in reasoned:
        for reason in each.because:
            shares[each.label(reason.facts[0].predicate)] += reason.weight / len(reasoned)
    heaviest = sorted(shares.items(), key=lambda item: -item[1])[:3]
    parts = [f"“{name}” ({percent(share)})" for name, share in heaviest if share >= _NOTEWORTHY]
    return f"By weight, the reasons start from {listed(parts)}." if parts else ""
