"""What follows every method's search: the choice among its candidates, and the shares of the chosen facts."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from kelpie_sem.errors import check_type
from kelpie_sem.explain.context import Context
from kelpie_sem.explain.methods.base import Found, Method
from kelpie_sem.explain.shares import Facts, shares_of, subsets_for_shares
from kelpie_sem.explain.trials import Judge, Trial
from kelpie_sem.kg.index import Fact
from kelpie_sem.relevance.edits import NO_EDIT, Edit


class Choice(NamedTuple):
    """What a search found, with the explanation as its first trial."""

    found: Found
    shares: dict[Fact, float]


def choose(
    method: Method, context: Context, judge: Judge, as_published: bool
) -> Generator[list[Edit], list[Trial], Choice]:
    """Run the method's search. Unless `as_published`, a candidate that is accepted displaces one that is not."""
    question = context.question
    if not question.targets:
        return Choice(Found(), {})
    evidence: dict[Facts, float] = {}

    def tried(edits: list[Edit]) -> Generator[list[Edit], list[Trial], list[Trial]]:
        trials = yield list(edits)
        evidence.update((frozenset(trial.facts), trial.evidence) for trial in trials)
        return trials

    search = method.search(question, context)
    check_type("A method's search", search, Generator, "a generator, which yields lists of edits")
    try:
        edits = next(search)
        while True:
            edits = search.send((yield from tried(edits)))
    except StopIteration as stop:
        found = stop.value
    check_type("What a method's search returns", found, Found, "a kelpie_sem.Found")
    found = found._replace(trials=[trial for trial in found.trials if trial.facts])
    if not as_published:
        found = _accepted_first(found)
    if not found.trials or not found.trials[0].is_estimated:
        return Choice(found, {})

    best = found.trials[0]
    facts = frozenset(best.facts)
    no_effects = tuple(replace(effect, after=effect.before) for effect in best.effects)
    evidence.setdefault(frozenset(), judge.trial(question, NO_EDIT, no_effects).evidence)
    if missing := [subset for subset in subsets_for_shares(facts) if subset not in evidence]:
        yield from tried([best.edit.only(subset.__contains__) for subset in missing])
    return Choice(found, shares_of(facts, evidence))


def _accepted_first(found: Found) -> Found:
    position = next((i for i, trial in enumerate(found.trials) if trial.accepted), 0)
    return found._replace(trials=_to_the_front(found.trials, position), paths=_to_the_front(found.paths, position))


def _to_the_front(items: Sequence[Any], position: int) -> list[Any]:
    return [*items[position : position + 1], *items[:position], *items[position + 1 :]]
