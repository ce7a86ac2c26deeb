"""Dropping the facts that an accepted edit does not need."""

from collections.abc import Callable, Generator

from kelpie_sem.explain.trials import Trial
from kelpie_sem.relevance.edits import Edit

_MOST_FACTS = 100  # each round tries the edit without each of its facts, which is too slow for more

Try = Callable[[list[Edit]], Generator[list[Edit], list[Trial], list[Trial]]]


def pruned(trial: Trial, try_all: Try) -> Generator[list[Edit], list[Trial], Trial]:
    """Return an accepted part of the edit that is not accepted without any one of its facts."""
    while 1 < len(trial.facts) <= _MOST_FACTS:
        kept = set(trial.facts)
        shorter = yield from try_all([trial.edit.only((kept - {fact}).__contains__) for fact in trial.facts])
        still_accepted = sorted((each for each in shorter if each.accepted), key=lambda each: -each.evidence)
        if not still_accepted:
            break
        # Try dropping the most spare fact, the two most spare, and so on.
        leaps = []
        for each in still_accepted:
            kept = kept.intersection(each.facts)
            leaps.append(trial.edit.only(kept.__contains__))
        tried = yield from try_all([edit for edit in leaps if edit.facts])
        trial = min((each for each in tried if each.accepted), key=lambda each: len(each.facts))
    return trial
