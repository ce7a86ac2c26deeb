"""Stability: does an explanation last through another seed, or a small change of the data?"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kelpie_sem.evaluation.claims import Claim
from kelpie_sem.evaluation.measures import Measure, mean_of
from kelpie_sem.evaluation.retraining import Retrainer
from kelpie_sem.explain.driver import try_edits
from kelpie_sem.explain.explainer import Explainer
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import as_array, rows_of
from kelpie_sem.models.trained import TrainedModel, TrainingFacts
from kelpie_sem.models.training.recipe import hold_out
from kelpie_sem.relevance.engine import RelevanceEngine

CHANGED_SHARE = 0.01  # of the facts


def stability(retrainer: Retrainer, explanations: Sequence[Explanation], claims: Sequence[Claim]) -> list[Measure]:
    """Measure how alike the explanations of the other model are (ours only, since it takes the method), and
    whether the same edits still change first place there.
    """
    kg, model = retrainer.kg, retrainer.model
    cited = kg.index_of(
        as_array(fact for claim in claims for fact in (claim.row.fact, *claim.edit.removed, *claim.edit.added))
    )
    results: dict[str, list[np.ndarray]] = {}
    for seed in retrainer.seeds:
        kept, dropped = hold_out(kg, seed, max(1, round(CHANGED_SHARE * len(kg.facts))), fewest=1)
        changed = kg.with_facts(np.concatenate([kept, dropped[cited.holds(rows_of(dropped)[: len(dropped)])]]))
        network = model.recipe(kg, model.settings.seed).fit(changed.facts, "Retraining on slightly other data")
        others = {
            "seeds": (kg, replace(model, network=retrainer.unedited(seed))),
            "data": (changed, replace(model, network=network, trained_on=TrainingFacts.of(changed))),
        }
        for change, (graph, other) in others.items():
            results.setdefault(f"overlap_across_{change}", []).append(_overlaps(graph, other, explanations, claims))
            results.setdefault(f"effect_across_{change}", []).append(_still_cross(graph, other, explanations, claims))
    return [mean_of(metric, np.mean(values, axis=0)) for metric, values in sorted(results.items(), reverse=True)]


def _overlaps(
    kg: KnowledgeGraph, model: TrainedModel, explanations: Sequence[Explanation], claims: Sequence[Claim]
) -> np.ndarray:
    """Return the Jaccard index of each explanation's facts with those that its method finds for this model."""
    overlaps = np.full(len(claims), np.nan)
    kinds = {repr(each.options): each.options for each in explanations if each.options is not None}
    for options in kinds.values():
        chosen = [i for i, each in enumerate(explanations) if each.options == options]
        again = Explainer(kg, model, **options).explain_rows(
            [claims[i].row for i in chosen], [claims[i].also_known for i in chosen]
        )
        for i, other in zip(chosen, again, strict=True):
            first, second = ({change.triple for change in each.facts} for each in (explanations[i], other))
            overlaps[i] = len(first & second) / len(first | second) if first | second else np.nan
    return overlaps


def _still_cross(
    kg: KnowledgeGraph, model: TrainedModel, explanations: Sequence[Explanation], claims: Sequence[Claim]
) -> np.ndarray:
    """Return 1 where, by the engine, the edit takes the answer out of first place, or into it."""
    crosses = np.full(len(claims), np.nan)
    chosen = [i for i, claim in enumerate(claims) if claim.size and claim.targets]
    cases = [claims[i].case(explanations[i].method) for i in chosen]
    trials = try_edits(RelevanceEngine(kg, model.network), cases, [[claims[i].edit] for i in chosen])
    crosses[chosen] = [
        np.mean([case.crosses(effect) for effect in trial.effects])
        for case, (trial,) in zip(cases, trials, strict=True)
    ]
    return crosses
