"""An explanation's reasons in plain words. The text report and the pages say the same things."""

from collections import Counter
from collections.abc import Sequence

from kelpie_sem.explain.explanation import Explanation, Obstacle, Verdict
from kelpie_sem.kg.roles import Side, other_end, touches
from kelpie_sem.kg.terms import Triple
from kelpie_sem.reasons.reason import Reason, Sufficiency
from kelpie_sem.relevance.confidence import EVEN
from kelpie_sem.report.phrases import chance, link, percent
from kelpie_sem.report.sentences import is_likely
from kelpie_sem.rules.rule import RuleKind
from kelpie_sem.wording import count, listed, plural, some_of

_MOST_LISTED = 2  # facts that would overturn the answer
_FEWEST_TALLIED = 10
_TALLIED = {
    Sufficiency.ACCEPTED: "with reasons that are enough",
    Sufficiency.BEST_EFFORT: "with reasons that may not be",
    Sufficiency.POPULAR: "just popular",
    Sufficiency.NONE: "with no reason",
}
_BY_LOGIC = {"entailed": "the ontology entails it", "contradicted": "the ontology rules it out"}


def tally(explanations: Sequence[Explanation]) -> str:
    """Sum up many explanations by their verdicts."""
    if len(explanations) < _FEWEST_TALLIED:
        return ""
    verdicts = Counter(_TALLIED[each.enough.verdict] if each.enough else each.verdict for each in explanations)
    counted = ", ".join(f"{number:,} {verdict}" for verdict, number in verdicts.most_common())
    return (
        f"In all: {counted}. `kelpie-sem rules` shows what the model relies on as a whole, with its leaks and biases."
    )


def place(rank: int) -> str:
    return "ranked first" if rank == 1 else f"ranked {rank:,}"


def standing(e: Explanation) -> str:
    """Return the answer's rank, and how likely the prediction is to be true."""
    if e.rank is None:
        return "not ranked"
    text = place(e.rank) + (" as the subject" if e.side == Side.SUBJECT else "")
    if e.rather_than:
        text += f", rather than {e.label(e.rather_than)}"
    if e.entailment and e.entailment.status in _BY_LOGIC:
        return f"{text}; {_BY_LOGIC[e.entailment.status]}"
    return text + likelihood(e.probability)


def likelihood(probability: float | None) -> str:
    return "" if probability is None else f"; {percent(probability)} likely to be true"


def _is_mirrored(reason: Reason) -> bool:
    return reason.kind == RuleKind.PEERS and len(reason.facts) > 1


def without_repeats(e: Explanation) -> tuple[Reason, ...]:
    """Leave out a path that only leads through one of the peers of another reason: that one's example says as much."""
    of_peers = [reason.facts[0] for reason in e.because if reason.kind == RuleKind.PEERS]

    def repeats(reason: Reason) -> bool:
        first = reason.facts[0]
        through_a_peer = [first.predicate, first.predicate, e.prediction.predicate]
        return first in of_peers and [fact.predicate for fact in reason.facts] == through_a_peer

    return tuple(reason for reason in e.because if reason.kind == RuleKind.PEERS or not repeats(reason))


def clauses(e: Explanation, reason: Reason) -> list[str]:
    """Return the facts of a reason: "Osaka → is near → Kobe," and "and Kobe → keeps → Tokyo time"."""
    *first, last = (link(fact, e.label) for fact in (reason.facts[-1:] if _is_mirrored(reason) else reason.facts))
    parts = [*(f"{fact}," for fact in first), f"and {last}" if first else last]
    return [*parts, f"(likewise through {further})"] if (further := _further(e, reason)) else parts


def grounds(e: Explanation, reason: Reason) -> str:
    return " ".join(clauses(e, reason))


def _further(e: Explanation, reason: Reason) -> str:
    """Name the other neighbours that the rule leads through: those that `enough` needs, and the rest by class."""
    if not reason.blocks:
        return ""
    own_facts = dict.fromkeys(fact for fact in e.kept_for(reason) if touches(fact, e.asker))
    kept = [e.label(other_end(fact, e.asker)) for fact in own_facts]
    rest = sum(block.entities for block in reason.blocks) - 1 - len(kept)
    if rest <= 0:
        return " and ".join(kept)
    shared = set.intersection(*(set(block.classes) for block in reason.blocks))
    kind = next((e.label(name) for name in reason.blocks[0].classes if name in shared), None)
    more = f"{rest:,} more" + (f" {kind if rest == 1 else plural(kind)}" if kind else "")
    return f"{', '.join(kept)} and {more}" if kept else more


def evidence(e: Explanation, reason: Reason) -> str:
    """Return how often the rule is right, against chance, with an example."""
    if reason.proven:
        return "By the ontology, that always gives this answer."
    shares = f"{percent(reason.hits / reason.cases)}, against {percent(reason.base_rate)} by chance"
    sampled = " sampled" if reason.sampled else ""
    if reason.kind != RuleKind.PEERS:
        return f"That is right in {reason.hits:,} of {reason.cases:,}{sampled} such cases ({shares})."
    others = f"Of {reason.cases:,}{sampled} others like that"
    if _is_mirrored(reason):
        peer = e.label(other_end(reason.facts[0], e.asker))
        return f"{others}, {e.label(e.asker)} has this link with {reason.hits:,}, such as {peer} ({shares})."
    example = "".join(f", such as {e.label(other_end(fact, e.answer))}" for fact in reason.examples[:1])
    return f"{others}, {reason.hits:,} have this answer{example} ({shares})."


def short_evidence(e: Explanation, reason: Reason) -> str:
    share = f"{reason.hits:,} of {reason.cases:,}"
    if reason.proven:
        return "certain, by the ontology"
    if _is_mirrored(reason):
        return f"{e.label(e.asker)} has this link with {share} like that"
    return f"{share} like that have this answer" if reason.kind == RuleKind.PEERS else f"right in {share} cases"


def sufficiency(e: Explanation, is_brief: bool = False) -> str:
    """Return whether the reasons carry the prediction alone, or why there are none."""
    if e.enough is None:
        return ""
    asker, answer = e.label(e.asker), e.label(e.answer)
    is_narrowed = any(name.startswith(("exclude", "direct", "through", "not_through")) for name in e.options or {})
    if e.enough.verdict == Sufficiency.POPULAR and is_narrowed:
        return f"No reason was found among the facts that you allow. The model gives {answer} to others too."
    if e.enough.verdict == Sufficiency.POPULAR:
        return f"No fact of {asker} is a reason: {answer} is just popular, and the model gives it to others too."
    if e.enough.verdict == Sufficiency.NONE:
        if is_narrowed:
            return "No reason was found among the facts that you allow."
        return "No reason was found: no rule of the graph that the model follows leads to this answer."
    if e.enough.confidence is None:
        return "Whether the model goes by these facts is not checked."

    if e.enough.confidence < EVEN:
        others = "its other facts" if is_brief and e.side == Side.OBJECT else f"other facts of {asker}"
        return f"Not enough alone: the model also draws on {others}."
    verdict = "Enough" if e.enough.verdict == Sufficiency.ACCEPTED else "Probably enough"
    keeps = "gives the same answer" if e.rank == 1 else "ranks the answer about as high"
    kept = _kept(e, e.enough.facts, is_brief)
    return f"{verdict}: knowing {kept}, the model {keeps} ({chance(e.enough.confidence)} sure)."


def _kept(e: Explanation, facts: Sequence[Triple], is_brief: bool) -> str:
    """Name the asker's facts by their other ends: "of Osaka only its link to Japan"."""
    only = "only" if is_brief and e.side == Side.OBJECT else f"of {e.label(e.asker)} only"
    if len(facts) == 1 and [reason.facts for reason in e.because] == [facts]:
        return f"{only} this"
    neighbours = listed(list(dict.fromkeys(e.label(other_end(fact, e.asker)) for fact in facts)))
    return f"{only} its {'link' if len(facts) == 1 else 'links'} to {neighbours}"


def overturning(e: Explanation, is_brief: bool = False) -> str:
    """Return, in short, what would have to go for the model to answer otherwise."""
    if not e.facts or not e.before or not e.after or e.before.rank != 1:
        return ""
    if e.reason == Obstacle.SEED:
        return "The answer is unsteady: training again with another seed is likely to change it."
    if not is_likely(e):
        return "No small change to the facts was found that is likely to overturn the answer."
    asker = e.label(e.asker)
    triples = [change.triple for change in e.facts]
    if e.after.rank is None and sum(touches(fact, e.asker) for fact in triples) == e.subject_facts:
        if e.subject_facts == 1:
            return f"The graph says nothing else of {asker}."
        every = "both" if e.subject_facts == 2 else f"all {e.subject_facts:,}"
        return f"To overturn the answer, {every} facts of {asker} would have to go."
    is_summed = is_brief or len(triples) > _MOST_LISTED
    removed = _summed(e, triples, is_brief) if is_summed else " and ".join(link(each, e.label) for each in triples)
    would = "would" if e.verdict == Verdict.ACCEPTED else "would probably"
    other = e.label(e.after.rival) if e.after.rival else "otherwise"
    sure = "" if e.confidence is None else f" ({chance(e.confidence)} sure)"
    return f"Without {removed}, the model {would} answer {other}{sure}."


def _summed(e: Explanation, triples: Sequence[Triple], is_brief: bool) -> str:
    """Return "5 facts of Osaka and Kobe (“is near”, “is in”)"."""
    relations = [f"“{name}”" for name, _ in Counter(e.label(each.predicate) for each in triples).most_common()]
    ends = dict.fromkeys(e.asker if touches(fact, e.asker) else e.answer for fact in triples)
    if is_brief:
        is_of_subject = list(ends) == [e.prediction.subject]
        return f"{len(triples):,} of {'its' if is_of_subject else 'their'} facts"
    return f"{count(len(triples), 'fact')} of {listed(list(map(e.label, ends)))} ({some_of(relations, 2)})"
