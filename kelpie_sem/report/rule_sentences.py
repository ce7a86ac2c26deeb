"""What a model has learnt, in plain words."""

from collections.abc import Iterator

from kelpie_sem.curation.learnt import Axiom, Habit, LearntRule, LearntRules
from kelpie_sem.report.phrases import percent
from kelpie_sem.wording import count, listed

LEGEND = (
    "For some stated facts of each relation, the model was asked which one other fact of the entity does most for "
    "the answer. A rule's reliance is the share of them in which that is the rule's fact. A rule that holds need not "
    "be a fair one to go by."
)
HEADINGS = ("reliance", "right in", "", "by chance", "rule")

_MOST_CUES = 3
_NOTEWORTHY = 0.5  # a share of the facts tried


def heading(habit: Habit, found: LearntRules) -> str:
    return f"“{found.label(habit.relation)}”: {count(habit.facts, 'fact')}, {habit.tried:,} tried"


def findings(habit: Habit, found: LearntRules) -> Iterator[str]:
    cues = list(habit.cues.items())
    shares = {f"from “{found.label(cue)}”": share for cue, share in cues[:_MOST_CUES]}
    shares["from other relations"] = sum(share for _, share in cues[_MOST_CUES:])
    shares["by popularity alone"] = habit.popular
    ways = [f"{way} in {percent(share)}" for way, share in shares.items() if share]
    if not ways:
        yield "No one fact brings out the answer." if not habit.restated else "No other fact brings out the answer."
    else:
        ways[0] += " of cases"
        rest = f" No one fact does it in {percent(habit.unexplained)}." if habit.unexplained else ""
        yield f"Predicted {listed(ways)}.{rest}"
    if habit.popular >= _NOTEWORTHY:
        yield "Bias: the model mostly gives its usual answer, whoever asks."
    if habit.restated >= _NOTEWORTHY:
        names = dict.fromkeys(
            f"“{found.label(each.cue)}”" for each in found.of(habit.relation) if each.restates and each.reliance
        )
        yield (
            f"Leakage: {percent(habit.restated)} can also be read off {' or '.join(names)}, stated between the same "
            "two. A test on such facts flatters the model."
        )


def shown(habit: Habit, found: LearntRules, most: int) -> list[LearntRule]:
    """Return the rules that are relied on most, and the truest one that is not."""
    rules = found.of(habit.relation)
    unused = [each for each in rules if not each.reliance and each.hits >= _NOTEWORTHY * each.cases]
    return [*[each for each in rules if each.reliance][:most], *sorted(unused, key=lambda each: -each.hits)[:1]]


def cells(rule: LearntRule) -> tuple[str, ...]:
    counts = f"{rule.hits:,} of {rule.cases:,}{' sampled' if rule.sampled else ''}"
    return (
        percent(rule.reliance),
        counts,
        percent(rule.hits / rule.cases),
        percent(rule.base_rate),
        rule.rule + " (a leak)" * rule.restates,
    )


def support(axiom: Axiom) -> str:
    exceptions = count(axiom.exception_count, "exception") if axiom.exception_count else "no exception"
    return f"It holds in {count(axiom.hits, 'case')}, has {exceptions}, and would add {count(axiom.adds, 'more link')}."
