"""Real retrainings under several seeds, as the protocols and --verify share them."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from kelpie_sem.errors import KelpieError
from kelpie_sem.evaluation.claims import Claim
from kelpie_sem.evaluation.measures import Measure, mean_of
from kelpie_sem.kg.index import Ids
from kelpie_sem.progress import labelled
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.relevance.interference import rounds_of
from kelpie_sem.relevance.question import Filter
from kelpie_sem.relevance.retraining import Retraining

MOST_REPEATS = 1000
METRICS = ("delta_mrr", "delta_hits@1")


class Ranks(NamedTuple):
    """The ranks of all the claims' targets under one filter."""

    original: Ids  # (targets,)
    unedited: Ids  # (repeats, targets): after retraining with no edit
    edited: Ids  # (repeats, targets)


def retraining_seeds(of_model: int, seed: int, repeats: int) -> list[int]:
    """Each repeat has a seed of its own, never the original's."""
    return [of_model + 1 + 1000 * seed + repeat for repeat in range(repeats)]


class Repeats:
    """Applies all the given claims to one copy of the graph, and ranks their targets after each retraining."""

    def __init__(self, retrainings: Sequence[Retraining]) -> None:
        self.retrainings = retrainings
        self._kg = retrainings[0].kg
        self._engines = [RelevanceEngine(each.kg, each.model.network, each) for each in retrainings]
        self._ranks: dict[tuple[Claim, ...], dict[Filter, Ranks]] = {}

    def ranks(self, claims: Sequence[Claim], *, control: bool = True) -> dict[Filter, Ranks]:
        """Return the ranks under each filter. Without the `control`, `unedited` may be the original's."""
        if tuple(claims) in self._ranks:
            return self._ranks[tuple(claims)]
        joint = Edit.joining([claim.change(self._kg) for claim in claims])
        targets = [target for claim in claims for target in claim.question.targets]
        questions = [replace(target, filter=each) for each in Filter for target in targets]
        by_repeat = [
            [(effect.real.rank, effect.before.rank, effect.after.rank) for (effect,) in effects]
            for effects in (
                engine.effects(questions, [[joint]] * len(questions), unedited=control) for engine in self._engines
            )
        ]
        table = np.array(by_repeat).reshape(len(self._engines), len(Filter), len(targets), 3)
        ranks = {each: Ranks(table[0, i, :, 0], table[:, i, :, 1], table[:, i, :, 2]) for i, each in enumerate(Filter)}
        if control:
            self._ranks[tuple(claims)] = ranks
        return ranks

    def ranks_apart(self, claims: Sequence[Claim], *, control: bool = True) -> list[Ranks]:
        """Return each claim's ranks under its own filter. Only claims that do not touch share a retraining."""
        found: dict[int, Ranks] = {}
        rounds = rounds_of([claim.footprint(self._kg) for claim in claims])
        for number, positions in enumerate(rounds, 1):
            with labelled(f"Round {number} of {len(rounds)}"):
                by_filter = self.ranks([claims[i] for i in positions], control=control)
            start = 0
            for i in positions:
                question = claims[i].question
                own = slice(start, start + len(question.targets))
                found[i] = Ranks(*(ranks[..., own] for ranks in by_filter[question.filter]))
                start = own.stop
        return [found[i] for i in range(len(claims))]


def changes(original: Ids, retrained: Ids, metric: str) -> np.ndarray:
    """Return each target's change in reciprocal rank or in being first, as a mean over the repeats."""

    def value(ranks: Ids) -> np.ndarray:
        return 1 / ranks if metric == "delta_mrr" else (ranks == 1).astype(float)

    return np.asarray(value(retrained).mean(0) - value(original))


def mean_over_targets(metric: str, claims: Sequence[Claim], values: np.ndarray, **labels: str) -> Measure:
    """The interval resamples whole predictions, whose targets move together."""
    sizes = np.array([len(claim.question.targets) for claim in claims])
    means = [part.mean() if len(part) else None for part in np.split(values, sizes.cumsum()[:-1])]
    return mean_of(metric, means, sizes, **labels)


def check_one_goal(claims: Sequence[Claim]) -> None:
    """Refuse claims whose changes cannot be averaged."""
    modes = {claim.question.mode for claim in claims}
    if len(modes) > 1 and not all(mode.lowers for mode in modes):
        raise KelpieError(f"The explanations have the modes {' and '.join(sorted(modes))}. Evaluate each mode apart.")
    if not any(claim.question.targets for claim in claims):
        raise KelpieError("None of the sufficient explanations has a conversion entity, so there is nothing to rank.")
