"""Each result as a self-contained page, or as a fragment for a notebook."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from typing import Any

from kelpie_sem.curation.learnt import LearntRules
from kelpie_sem.curation.suspect import Suspects
from kelpie_sem.evaluation.measures import Evaluation, mean_of
from kelpie_sem.explain.explanation import Explanation, explained_by
from kelpie_sem.predict.prediction import Prediction, left_out_of
from kelpie_sem.report import card_sentences
from kelpie_sem.report.evaluation_text import CONDITIONS
from kelpie_sem.report.origin import Origin
from kelpie_sem.report.plots import Plot, Point, plot
from kelpie_sem.report.templating import Templates
lazy from kelpie_sem.explain.explainer import Explainer
lazy from kelpie_sem.models.trained import TrainedModel


def page(template: str, origin: Origin, **context: Any) -> Iterator[str]:
    return _templates().pieces(template, signature=origin.signature, **origin.about | context)


@cache
def _templates() -> Templates:
    return Templates(lambda term: term if term.lower().startswith(("http://", "https://")) else None, ["filter.js"])


def explanations_html(explanations: Sequence[Explanation], explainer: Explainer) -> str:
    """Return one page for the explanations, which must be of the explainer's graph and model."""
    return "".join(explanations_page(explanations, Origin("explain", explainer.reasoner, explainer.model)))


def evaluation_html(evaluation: Evaluation, model: TrainedModel) -> str:
    """Return one self-contained page with the evaluation's tables and plots."""
    return "".join(evaluation_page(evaluation, Origin("evaluate", model=model)))


def explanations_page(explanations: Sequence[Explanation], origin: Origin) -> Iterator[str]:
    seen: Counter[str] = Counter()
    anchors = []
    for anchor in map(card_sentences.anchor, explained_by(origin.model.identity, explanations)):
        seen[anchor] += 1
        anchors.append(anchor if seen[anchor] == 1 else f"{anchor}-{seen[anchor]}")
    relations = sorted({each.label(each.prediction.predicate) for each in explanations})
    return page("explanations.html", origin, explanations=explanations, anchors=anchors, relations=relations)


def predictions_page(predictions: Sequence[Prediction], origin: Origin) -> Iterator[str]:
    are_new_links = left_out_of(predictions) is not None
    return page("predictions.html", origin, predictions=predictions, are_new_links=are_new_links, model=origin.model)


def suspects_page(suspects: Suspects, origin: Origin) -> Iterator[str]:
    return page("suspects.html", origin, suspects=suspects)


def rules_page(found: LearntRules, origin: Origin) -> Iterator[str]:
    return page("rules.html", origin, found=found, model=origin.model)


def fragment(result: Explanation | Evaluation) -> str:
    return _templates().render("fragment.html", **{"e" if isinstance(result, Explanation) else "evaluation": result})


def evaluation_page(evaluation: Evaluation, origin: Origin) -> Iterator[str]:
    effect = _effect_against_length(evaluation) if "retraining" in evaluation.measures else None
    return page("evaluation.html", origin, evaluation=evaluation, graph=evaluation.graph, effect=effect)


def _effect_against_length(evaluation: Evaluation) -> Plot | None:
    points = []
    for condition in ("explanation", "random", "no_edit"):
        by_length = defaultdict(list)
        items = evaluation.measure("retraining", "delta_mrr", condition).items
        for explanation, item in zip(evaluation.explanations, items, strict=True):
            by_length[len(explanation.facts)].append(item)
        for length, own in sorted(by_length.items()):
            if (mean := mean_of("delta_mrr", own)).interval and mean.value is not None:
                points.append(Point(CONDITIONS[condition], length, mean.value, *mean.interval))
    return plot(points) if points else None
