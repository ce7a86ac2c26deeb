"""Stability: does an explanation last through another seed, or a small change of the data?"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from kelpie_sem.evaluation.claims import Claim
from kelpie_sem.evaluation.measures import Measure, mean_of
from kelpie_sem.evaluation.repeats import Repeats
from kelpie_sem.explain.explainer import Explainer
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.explain.stored_options import options_behind
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import as_array, rows_of
from kelpie_sem.models.trained import TrainedModel, TrainingFacts
from kelpie_sem.models.training.held_out import hold_out
from kelpie_sem.semantics.reasoner import Reasoner

CHANGED_SHARE = 0.01  # of the facts


def stability(
    repeats: Repeats, reasoner: Reasoner, explanations: Sequence[Explanation], claims: Sequence[Claim]
) -> list[Measure]:
    for explanation in explanations:  # wrong options are refused before any training
        options_behind(explanation)
    results: dict[str, list[np.ndarray]] = defaultdict(list)
    for retraining in repeats.retrainings:
        kg, model = retraining.kg, retraining.model
        reseeded = replace(model, network=retraining.unedited())
        changed = _slightly_changed(kg, claims, retraining.seed)
        network = retraining.fit(changed.facts, model.settings.seed, "Retraining on slightly other data")
        of_changed = replace(model, network=network, trained_on=TrainingFacts.of(changed))
        for name, graph, other in (("seeds", kg, reseeded), ("data", changed, of_changed)):
            overlaps, effects = compare_on(graph, other, reasoner, explanations, claims)
            results[f"overlap_across_{name}"].append(overlaps)
            results[f"effect_across_{name}"].append(effects)
    return [mean_of(metric, np.mean(values, axis=0)) for metric, values in sorted(results.items(), reverse=True)]


def compare_on(
    kg: KnowledgeGraph,
    model: TrainedModel,
    reasoner: Reasoner,
    explanations: Sequence[Explanation],
    claims: Sequence[Claim],
) -> tuple[np.ndarray, np.ndarray]:
    """Put each explanation to another model, with the options and the reasoner that it was made with.

    Returns the Jaccard index of its facts with those that its method finds there, which another tool's lacks;
    and whether its edit changes first place there, by the engine.
    """
    overlaps = np.full(len(claims), np.nan)
    effects = np.full(len(claims), np.nan)
    runs = defaultdict(list)
    for i, each in enumerate(explanations):
        runs[repr(each.options), each.mode].append(i)
    for positions in runs.values():
        first = explanations[positions[0]]
        options, reasoner_name = options_behind(first)
        is_at_hand = kg is reasoner.kg and reasoner_name == reasoner.name
        own_reasoner = reasoner if is_at_hand else Reasoner(kg, reasoner_name, reasoner.time_limit)
        explainer = Explainer(kg, model, reasoner=own_reasoner, **vars(options.without_reasons()))

        if first.options is not None:
            questions = [claims[i].question for i in positions]
            again = explainer.explain_rows([each.row for each in questions], [each.also_known for each in questions])
            overlaps[positions] = [_jaccard(explanations[i], other) for i, other in zip(positions, again, strict=True)]

        tried = [i for i in positions if claims[i].size and claims[i].question.targets]
        trials = explainer.judge.trials([claims[i].question for i in tried], [[claims[i].edit] for i in tried])
        for i, (trial,) in zip(tried, trials, strict=True):
            if trial.is_estimated:
                effects[i] = np.mean(trial.crossings)
    return overlaps, effects


def _slightly_changed(kg: KnowledgeGraph, claims: Sequence[Claim], seed: int) -> KnowledgeGraph:
    """Return the graph without a few facts, none of which is explained or cited."""
    cited = kg.index_of(as_array(fact for question, edit in claims for fact in (question.row.fact, *edit.facts)))
    kept, dropped = hold_out(kg, seed, most=max(1, round(CHANGED_SHARE * len(kg.facts))), fewest=1, pairs=False)
    return kg.with_facts(np.concatenate([kept, dropped[cited.holds(rows_of(dropped))]]))


def _jaccard(one: Explanation, other: Explanation) -> float:
    first = {change.triple for change in one.facts}
    second = {change.triple for change in other.facts}
    return len(first & second) / len(first | second) if first | second else np.nan
