"""The retraining protocol (Rossi et al., 2022), with two controls that the papers lack, and minimality."""

import itertools
from collections import Counter
from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from kelpie_sem.errors import KelpieError
from kelpie_sem.evaluation.claims import Claim
from kelpie_sem.evaluation.measures import Measure, mean_of
from kelpie_sem.explain.candidates.hypotheses import TripleBuilder
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Ids, as_array, distinct, rows_of
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import rank_rows
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.semantics.reasoner import Reasoner

FILTERS = ("fixed", "edited")
METRICS = ("delta_mrr", "delta_hits@1")


class Ranks(NamedTuple):
    """The ranks of all the claims' targets by the original model, and by each retrained one."""

    old: Ids  # (targets,)
    new: Ids  # (repeats, targets)


def changes(ranks: Ranks, metric: str) -> np.ndarray:
    """Return each target's change in reciprocal rank or in being first, as a mean over the repeats."""
    old, new = (1 / each if metric == "delta_mrr" else (each == 1).astype(float) for each in ranks)
    return np.asarray(new.mean(0) - old)


def retraining_seeds(of_model: int, seed: int, repeats: int) -> list[int]:
    return [of_model + 1 + 1000 * seed + repeat for repeat in range(repeats)]


class Retrainer:
    """Applies all the claims to one copy of the graph, and trains from scratch with the model's settings.

    Each repeat has a seed of its own, never the original's. The models without an edit are kept, so further
    evaluations of the same model get that control for free.
    """

    def __init__(self, reasoner: Reasoner, model: TrainedModel, repeats: int, seed: int) -> None:
        self._reasoner, self.kg, self.model, self._seed = reasoner, reasoner.kg, model, seed
        self.seeds = retraining_seeds(model.settings.seed, seed, repeats)
        self._unedited: dict[int, Model] = {}
        self._ranks: dict[tuple[Claim, ...], dict[str, Ranks]] = {}

    def adopt(self, unedited: Model) -> None:
        """Take a model that was retrained with no edit elsewhere."""
        self._unedited[unedited.settings.seed] = unedited

    def unedited(self, seed: int) -> Model:
        if seed not in self._unedited:
            self._unedited[seed] = self.model.recipe(self.kg, seed).fit(self.kg.facts, "Retraining with no edit")
        return self._unedited[seed]

    def ranks(self, claims: Sequence[Claim], doing: str = "Retraining with the explanations") -> dict[str, Ranks]:
        """Return the ranks under each filter."""
        if (key := tuple(claims)) not in self._ranks:
            kg, facts = self.kg, self.edited_facts(claims)
            is_edited = any(claim.size for claim in claims)
            models = (
                self.model.recipe(kg, seed).fit(facts, doing) if is_edited else self.unedited(seed)
                for seed in self.seeds
            )
            self._ranks[key] = self._ranked(claims, facts, models)
        return self._ranks[key]

    def control_ranks(self, claims: Sequence[Claim]) -> dict[str, Ranks]:
        """Return the ranks after retraining with no edit. The fixed filter is that of the edit."""
        unedited = [self.unedited(seed) for seed in self.seeds]
        fixed = self._ranked(claims, self.edited_facts(claims), unedited)["fixed"]
        return {"fixed": fixed, "edited": self._ranked(claims, self.kg.facts, unedited)["edited"]}

    def edited_facts(self, claims: Sequence[Claim]) -> Ids:
        """All deletions come first, then all additions."""
        kg, edits = self.kg, [claim.applied(self.kg) for claim in claims]
        removed = kg.index_of(as_array(fact for edit in edits for fact in edit.removed))
        kept = kg.facts[~removed.holds(rows_of(kg.facts)[: len(kg.facts)])]
        return distinct(np.concatenate([kept, as_array(fact for edit in edits for fact in edit.added)]))

    def at_random(self, claims: Sequence[Claim]) -> list[Claim]:
        """Return claims with as many facts of the same entities, drawn at random."""
        random, drawn = np.random.default_rng(self._seed), []
        for claim in claims:
            row, edit = claim.row, claim.edit
            if claim.mode == "sufficient":
                drawn.append(claim._replace(edit=Edit(added=self._stated_like(claim, edit.added, random))))
                continue
            proposed = self._hypotheses.propose(row, random.random(len(self.kg.entities))) if edit.added else ()
            added = tuple(itertools.islice(proposed, len(edit.added)))
            drawn.append(claim._replace(edit=Edit(self._stated_like(claim, edit.removed, random), added)))
        return drawn

    def _stated_like(self, claim: Claim, facts: Sequence[Fact], random: np.random.Generator) -> tuple[Fact, ...]:
        row = claim.row
        ends = Counter(
            row.answer if row.answer in fact[::2] and row.entity not in fact[::2] else row.entity for fact in facts
        )
        drawn: list[Fact] = []
        for end, number in sorted(ends.items()):
            pool = [fact for fact in self.kg.stated.facts_about(end) if fact != row.fact and fact not in drawn]
            drawn += [pool[i] for i in random.permutation(len(pool))[:number]]
        return tuple(drawn)

    def _ranked(self, claims: Sequence[Claim], facts: Ids, models: Iterable[Model]) -> dict[str, Ranks]:
        kg = self.kg
        rows = as_array(row for claim in claims for row in claim.targets)
        hidden = [claim.also_known if claim.mode != "sufficient" else () for claim in claims for _ in claim.targets]
        foils = [claim.foil for claim in claims for _ in claim.targets]
        either, edited = (kg.index_of(kg.facts, facts, kg.valid, kg.test), kg.index_of(facts, kg.valid, kg.test))
        new = np.array(
            [[rank_rows(model, rows, known, hidden, foils)[0] for known in (either, edited)] for model in models]
        )
        old = [rank_rows(self.model.network, rows, known, hidden, foils)[0] for known in (either, kg.known)]
        return {name: Ranks(old[i], new[:, i]) for i, name in enumerate(FILTERS)}

    @cached_property
    def _hypotheses(self) -> TripleBuilder:
        return TripleBuilder(self._reasoner)


def retraining(retrainer: Retrainer, claims: Sequence[Claim]) -> list[Measure]:
    _check_one_goal(claims)
    ranks = {
        "explanation": retrainer.ranks(claims),
        "no_edit": retrainer.control_ranks(claims),
        "random": retrainer.ranks(retrainer.at_random(claims), "Retraining with random facts"),
    }
    measures = []
    for name, metric in itertools.product(FILTERS, METRICS):
        moved = {condition: changes(each[name], metric) for condition, each in ranks.items()}
        moved["net"] = moved["explanation"] - moved["no_edit"]
        measures += [
            _pooled(metric, claims, each, condition=condition, filter=name) for condition, each in moved.items()
        ]
    sizes = [claim.size for claim in claims]
    return [
        *measures,
        mean_of("length", sizes),
        Measure("length_sd", float(np.std(sizes))),
        share_used(retrainer.kg, claims),
    ]


def minimality(retrainer: Retrainer, claims: Sequence[Claim], seed: int) -> list[Measure]:
    """Retrain with a random part of each explanation. The nearer the loss is to -1, the less was spare."""
    _check_one_goal(claims)
    random = np.random.default_rng(seed)
    whole = retrainer.ranks(claims)
    part = retrainer.ranks([claim.subset(random) for claim in claims], "Retraining with parts of the explanations")
    measures = []
    for name, metric in itertools.product(FILTERS, METRICS):
        full, partial = (float(changes(each[name], metric).mean()) for each in (whole, part))
        measures.append(Measure(metric.replace("delta", "loss"), loss_of_effectiveness(full, partial), filter=name))
    return [*measures, mean_of("one_fact_share", [claim.size == 1 for claim in claims])]


def loss_of_effectiveness(full: float, partial: float) -> float | None:
    return (partial - full) / full if full else None


def share_used(kg: KnowledgeGraph, claims: Sequence[Claim]) -> Measure:
    shares = []
    for claim in claims:
        own = kg.stated.facts_about(claim.row.entity)
        shares.append(len({*claim.edit.removed, *claim.edit.added}.intersection(own)) / len(own))
    return mean_of("share_of_subject", shares)


def _pooled(metric: str, claims: Sequence[Claim], moved: np.ndarray, **labels: str) -> Measure:
    """The mean is over targets; the interval resamples whole predictions, whose targets move together."""
    sizes = np.array([len(claim.targets) for claim in claims])
    means = [part.mean() if len(part) else None for part in np.split(moved, sizes.cumsum()[:-1])]
    return mean_of(metric, means, sizes, **labels)


def _check_one_goal(claims: Sequence[Claim]) -> None:
    modes = {claim.mode for claim in claims}
    if len({"necessary" if mode == "worsen" else mode for mode in modes}) > 1:
        raise KelpieError(f"The explanations have the modes {' and '.join(sorted(modes))}. Evaluate each mode apart.")
    if not any(claim.targets for claim in claims):
        raise KelpieError("None of the sufficient explanations has a conversion entity, so there is nothing to rank.")
