"""Kelpie's builder (Rossi et al., 2022): try every item, then ever larger combinations of the best."""

import itertools
from collections.abc import Callable, Sequence
from statistics import fmean

import numpy as np

from kelpie_sem.explain.case import Found, Search, Trial, joined
from kelpie_sem.relevance.edits import Edit

LARGEST = 4  # items in a combination
WINDOW = 10  # the recent relevances that decide whether to leave a size

_ALL_AT_ONCE = 4  # so few items have so few combinations that one call of the engine for all is the cheapest
# Combinations sent to the engine together: with the unedited mimic, a width that suits vector instructions.
# Those that are never visited do not count as calls.
_AHEAD = 15
_MOST_COMBINED = 40  # items; it binds only without a Pre-Filter, where a hub has billions of combinations

Combination = tuple[int, ...]


def build(
    items: Sequence[Edit],
    threshold: float,
    chance: Callable[[], float],
    largest: int = LARGEST,
    max_facts: int | None = None,
    allowed: Callable[[Edit], bool] = lambda _edit: True,
    most_visits: int | None = None,
) -> Search:
    """Search the combinations of items, each item being a fact or the facts under a quotient triple.

    Returns the first candidate whose relevance passes the threshold, or else the most relevant one visited.
    `most_visits` bounds the combinations visited at each size.
    """
    sizes = np.array([len(item.removed) + len(item.added) for item in items])
    cap = max_facts or sizes.sum()
    tried: dict[Combination, Trial] = {}
    visited: list[Trial] = []

    def edit_of(combination: Combination) -> Edit:
        return joined([items[i] for i in combination])

    ahead = largest if len(items) <= _ALL_AT_ONCE else 1
    first = [c for size in range(1, ahead + 1) for c in itertools.combinations(range(len(items)), size)]
    tried.update(zip(first, (yield list(map(edit_of, first))), strict=True))
    visited += [tried[i,] for i in range(len(items))]
    singles = np.array([trial.relevance for trial in visited])
    combined = sorted(np.argsort(-singles, kind="stable")[:_MOST_COMBINED].tolist())

    for size in range(2, min(largest, len(items)) + 1) if singles.max() <= threshold else ():
        table = np.array(list(itertools.combinations(combined, size)))
        table = table[sizes[table].sum(1) <= cap]
        ordered = (tuple(c.tolist()) for c in table[np.argsort(-singles[table].sum(1), kind="stable")])
        queue = itertools.islice((each for each in ordered if allowed(edit_of(each))), most_visits)
        relevances: list[float] = []
        leaving = False
        while not leaving and (window := list(itertools.islice(queue, max(_AHEAD, len(relevances) // 2)))):
            if missing := [combination for combination in window if combination not in tried]:
                tried.update(zip(missing, (yield list(map(edit_of, missing))), strict=True))
            for combination in window:
                visited.append(tried[combination])
                relevances.append(tried[combination].relevance)
                if relevances[-1] > threshold:
                    return Found(_best_first(visited))
                if leaving := chance() < leaving_probability(relevances):
                    break
    return Found(_best_first(visited))


def leaving_probability(relevances: Sequence[float]) -> float:
    """Return the chance of leaving a size after these visits: high when the recent ones fall far short."""
    top = max(relevances)
    if len(relevances) <= WINDOW or (relevances[-1] >= top > 0):
        return 0.0
    return 1 - fmean(relevances[-WINDOW:]) / top if top > 0 else 1.0


def _best_first(trials: list[Trial]) -> list[Trial]:
    return sorted(trials, key=lambda trial: (-trial.relevance, len(trial.facts)))
