"""What an evaluation comes to, in a sentence."""

from collections.abc import Hashable

from kelpie_sem.evaluation.measures import Condition, Evaluation, Measure
from kelpie_sem.evaluation.significance import SIGNIFICANT, paired_p
from kelpie_sem.records.ontology import metric_described
from kelpie_sem.relevance.question import Mode
from kelpie_sem.wording import count, listed

HEADLINES = {  # the metric by which each protocol is summed up, the most telling protocol first
    "retraining": "delta_mrr",
    "keep-only": "keeps_place",
    "lp-dixit-validation": "accuracy",
    "lp-dixit": "fsv",
    "agreement": "f1",
    "entailment": "with_hypothesis",
    "stability": "overlap_across_seeds",
    "minimality": "loss_mrr",
    "support": "path_recall",
    "clarity": "length",
    "cost": "relevance_calls",
}


def better(metric: str, mode: str) -> str:
    """Return "higher" or "lower", or nothing for a metric that is neither."""
    way = metric_described(metric).better
    return ("lower" if Mode(mode).lowers else "higher") if way == "by mode" else way


def p_value(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def against_chance(metric: str, mode: str, value: float, by_chance: float, p: float) -> str:
    """Return the words that follow a method's name."""
    if p >= SIGNIFICANT:
        return "cannot be told from random facts"
    return (
        "beats random facts" if (value > by_chance) == (better(metric, mode) == "higher") else "loses to random facts"
    )


def with_figures(metric: str, mode: str, value: float, by_chance: float | None, p: float | None) -> str:
    way = better(metric, mode)
    asides = [*([] if p is None else [p_value(p)]), *([f"{way} is better"] if way else [])]
    against = "" if by_chance is None else f", against {by_chance:.2f} at random"
    aside = f" ({'; '.join(asides)})" if asides else ""
    return f"the {metric_described(metric).label} is {value:.2f}{against}{aside}"


def conclusion(evaluation: Evaluation) -> str:
    protocol = next(name for name in HEADLINES if name in evaluation.measures)
    metric, explanations = HEADLINES[protocol], evaluation.explanations
    own = evaluation.measure(protocol, metric)
    methods = listed(sorted({each.method or "another tool" for each in explanations}))
    opening = f"On {count(len(explanations), 'prediction')}" + (f" of {evaluation.graph}" if evaluation.graph else "")
    if own.value is None:
        return f"{opening}, the {metric_described(metric).label} is undefined for {methods}."
    mode = explanations[0].mode
    controls = (each for each in evaluation.measures[protocol] if each.condition == Condition.RANDOM)
    control = next((each for each in controls if (each.metric, each.filter) == (metric, own.filter)), None)
    if control is None or control.value is None or (p := paired_p(_items(own), _items(control))) is None:
        figures = with_figures(metric, mode, own.value, None, None)
        return f"{opening}, for {methods} {figures}. This protocol has no random control."
    verdict = against_chance(metric, mode, own.value, control.value, p)
    return f"{opening}, {methods} {verdict}: {with_figures(metric, mode, own.value, control.value, p)}."


def _items(measure: Measure) -> dict[Hashable, float]:
    return {position: item for position, item in enumerate(measure.items) if item is not None}
