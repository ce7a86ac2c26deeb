"""Across many explanations: what the model relies on, and signs of leakage or bias."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from kelpie_sem.explain.explanation import EditKind, Explanation, Obstacle
from kelpie_sem.kg.roles import ends
from kelpie_sem.kg.terms import Triple
from kelpie_sem.reasons.reason import Sufficiency

FEWEST = 10  # explanations worth summing up

_FEWEST_OF_A_RELATION = 3
_DOMINANT = 0.5
_WORDS = {
    Sufficiency.ACCEPTED: "with reasons that are enough",
    Sufficiency.BEST_EFFORT: "with reasons that may not be",
    Sufficiency.POPULAR: "just popular",
    Sufficiency.NONE: "with no reason",
}


class Reliance(NamedTuple):
    """A predicted relation, its number of explanations, and in how many of them each relation is cited."""

    relation: str
    explanations: int
    cited: list[tuple[str, int]]


class Summary(NamedTuple):
    verdicts: str  # how many have each
    reliances: list[Reliance]
    signs: list[str]


def summarise(explanations: Sequence[Explanation]) -> Summary:
    """Terms come as labels. The signs are leads for a person to check, not findings."""
    by_relation = defaultdict(list)
    for each in explanations:
        if _cited(each) or _is_popular(each):
            by_relation[each.prediction.predicate].append(each)
    reliances, signs = [], []
    for own in sorted(by_relation.values(), key=len, reverse=True):
        name = own[0].label(own[0].prediction.predicate)
        cited = Counter(label for e in own for label in dict.fromkeys(e.label(each.predicate) for each in _cited(e)))
        reliances.append(Reliance(name, len(own), cited.most_common(4)))
        signs += _signs(name, own)
    verdicts = Counter(_WORDS[each.enough.verdict] if each.enough else each.verdict for each in explanations)
    return Summary(", ".join(f"{number:,} {verdict}" for verdict, number in verdicts.most_common()), reliances, signs)


def _cited(e: Explanation) -> list[Triple]:
    """Return the asker's facts that the reasons start with or, without reasons, the stated facts of the edit."""
    if e.enough:
        return list(e.enough.facts)
    return [change.triple for change in e.facts if change.edit != EditKind.ADD]


def _is_popular(e: Explanation) -> bool:
    return e.reason == Obstacle.POPULARITY or (e.enough is not None and e.enough.verdict == Sufficiency.POPULAR)


def _signs(name: str, explanations: list[Explanation]) -> list[str]:
    reverse = parallel = popular = 0
    others: Counter[str] = Counter()
    for e in explanations:
        s, predicted, o = e.prediction
        stated = _cited(e)
        linked = set(map(ends, stated))
        popular += _is_popular(e)
        if (o, s) in linked:
            reverse += 1
        elif (s, o) in linked:
            parallel += 1
        else:
            others.update(dict.fromkeys((e.label(p) for _, p, _ in stated if p != predicted), 1))
    findings = [
        (reverse, "Leakage: {} are explained by a stated link back from the object to the subject."),
        (parallel, "Leakage: {} are explained by another stated link between the same two entities."),
        (popular, "Bias: {} rest on the popularity of the answer."),
    ]
    total = len(explanations)
    signs = []
    for number, sentence in findings:
        if number >= max(_FEWEST_OF_A_RELATION, _DOMINANT * total):
            signs.append(sentence.format(f"{number} of {total} predictions of “{name}”"))
    for other, number in others.most_common(1):
        if number >= max(_FEWEST_OF_A_RELATION, _DOMINANT * total):
            signs.append(
                f"Possible bias: {number} of {total} predictions of “{name}” lean on “{other}”. "
                "Is that a reason, or a shortcut?"
            )
    return signs
