"""What follows every method's search: the choice among its candidates, and the shares of the chosen facts."""

from collections.abc import Generator, Sequence
from dataclasses import replace
from typing import Any, NamedTuple

from kelpie_sem.errors import check_type
from kelpie_sem.explain.context import Context
from kelpie_sem.explain.methods.base import Found, Method
from kelpie_sem.explain.pruning import pruned
from kelpie_sem.explain.shares import Facts, shares_of, subsets_for_shares
from kelpie_sem.explain.trials import Judge, Trial
from kelpie_sem.kg.index import Fact
from kelpie_sem.relevance.edits import NO_EDIT, Edit


class Choice(NamedTuple):
    """What a search found, with the explanation as its first trial."""

    found: Found
    shares: dict[Fact, float]
    calls: int = 0  # the candidates that were visited


class _Trials:
    """Has each edit of one search tried once."""

    def __init__(self, of_edit: dict[Edit, Trial]) -> None:
        self.of_edit = of_edit

    def try_all(self, edits: list[Edit]) -> Generator[list[Edit], list[Trial], list[Trial]]:
        if new := [edit for edit in dict.fromkeys(edits) if edit not in self.of_edit]:
            self.of_edit.update(zip(new, (yield new), strict=True))
        return [self.of_edit[edit] for edit in edits]

    def evidence(self) -> dict[Facts, float]:
        return {frozenset(trial.facts): trial.evidence for trial in self.of_edit.values()}


def choose(method: Method, context: Context, judge: Judge) -> Generator[list[Edit], list[Trial], Choice]:
    """Run the method's search. Unless it is judged as published, take the shortest accepted edit, and prune it."""
    question = context.question
    if not question.targets:
        return Choice(Found(), {})
    trials = _Trials(context.tried)
    search = method.search(question, context)
    check_type("A method's search", search, Generator, "a generator, which yields lists of edits")
    try:
        edits = next(search)
        while True:
            edits = search.send((yield from trials.try_all(list(edits))))
    except StopIteration as stop:
        found = stop.value
    check_type("What a method's search returns", found, Found, "a kelpie_sem.Found")
    found = found._replace(trials=[trial for trial in found.trials if trial.facts])
    calls = len(found.trials)
    if found.trials and not judge.as_published:
        found = _best_first(found)
        if found.trials[0].accepted and method.prunes:
            shortest = yield from pruned(found.trials[0], trials.try_all)
            others = [trial for trial in found.trials if set(trial.facts) != set(shortest.facts)]
            found = found._replace(trials=[shortest, *others])
    if not found.trials or not found.trials[0].is_estimated:
        return Choice(found, {}, calls)

    best = found.trials[0]
    facts = frozenset(best.facts)
    no_effects = tuple(replace(effect, after=effect.before) for effect in best.effects)
    of_no_edit = {frozenset[Fact](): judge.trial(question, NO_EDIT, no_effects).evidence}
    known = of_no_edit | trials.evidence()
    missing = [subset for subset in subsets_for_shares(facts) if subset not in known]
    yield from trials.try_all([best.edit.only(subset.__contains__) for subset in missing])
    return Choice(found, shares_of(facts, of_no_edit | trials.evidence()), calls)


def _best_first(found: Found) -> Found:
    """Of the shortest accepted trials, take the one that the method prefers."""
    accepted = [i for i, trial in enumerate(found.trials) if trial.accepted]
    position = min(accepted, key=lambda i: len(found.trials[i].facts), default=0)
    return found._replace(trials=_to_the_front(found.trials, position), paths=_to_the_front(found.paths, position))


def _to_the_front(items: Sequence[Any], position: int) -> list[Any]:
    return [*items[position : position + 1], *items[:position], *items[position + 1 :]]
