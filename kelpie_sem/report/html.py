"""Self-contained pages. They load nothing, and a content security policy holds them to that."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import jinja2

from kelpie_sem.curation.learnt import LearntRules
from kelpie_sem.curation.suspect import Suspects
from kelpie_sem.evaluation.measures import Evaluation, mean_of
from kelpie_sem.explain.explanation import Explanation, check_explained_by
from kelpie_sem.predict.prediction import Prediction, Predictions
from kelpie_sem.report import card, list_sentences, phrases, reason_sentences, rule_sentences, sentences
from kelpie_sem.report.evaluation_text import CONDITIONS, figure
from kelpie_sem.report.model_text import quality, quality_and_premise
from kelpie_sem.report.origin import Origin
from kelpie_sem.report.plots import Plot, Point, plot
from kelpie_sem.wording import count, printable

if TYPE_CHECKING:
    from kelpie_sem.explain.explainer import Explainer
    from kelpie_sem.models.trained import TrainedModel


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("kelpie_sem.report"),
        autoescape=True,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=jinja2.StrictUndefined,
        finalize=lambda value: printable(value) if type(value) is str else value,
    )
    environment.globals.update(
        sentences=sentences,
        reasons=reason_sentences,
        lists=list_sentences,
        rules=rule_sentences,
        phrases=phrases,
        layout=card,
        count=count,
        figure=figure,
        quality=quality,
        quality_and_premise=quality_and_premise,
    )
    environment.tests["web"] = lambda term: term.lower().startswith(("http://", "https://"))
    return environment


def page(template: str, origin: Origin, **context: Any) -> str:
    script = files("kelpie_sem.report").joinpath("templates", "filter.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        _environment()
        .get_template(template)
        .render(signature=origin.signature, script=script, digest=digest, **context)
    )


def explanations_html(explanations: Sequence[Explanation], explainer: "Explainer") -> str:
    """Return one page for the explanations, which must be of the explainer's graph and model."""
    return explanations_page(explanations, Origin("explain", model=explainer.model))


def evaluation_html(evaluation: Evaluation, model: "TrainedModel") -> str:
    """Return one self-contained page with the evaluation's tables and plots."""
    return evaluation_page(evaluation, Origin("evaluate", model=model))


def explanations_page(explanations: Sequence[Explanation], origin: Origin) -> str:
    check_explained_by(origin.model.identity, explanations)
    return page(
        "explanations.html",
        origin,
        explanations=explanations,
        tally=reason_sentences.tally(explanations),
        relations=sorted({each.label(each.prediction.predicate) for each in explanations}),
        model=origin.model,
    )


def predictions_page(predictions: Sequence[Prediction], origin: Origin) -> str:
    return page("predictions.html", origin, predictions=Predictions.of(predictions), model=origin.model)


def suspects_page(suspects: Suspects, origin: Origin) -> str:
    return page("suspects.html", origin, suspects=suspects)


def rules_page(found: LearntRules, origin: Origin) -> str:
    return page("rules.html", origin, found=found, model=origin.model)


def card_html(explanation: Explanation) -> str:
    """Return one explanation as a fragment, for a notebook."""
    return _environment().get_template("fragment.html").render(e=explanation)


def evaluation_page(evaluation: Evaluation, origin: Origin) -> str:
    effect = _effect_against_length(evaluation) if "retraining" in evaluation.measures else None
    return page(
        "evaluation.html", origin, evaluation=evaluation, model=origin.model, effect=effect, conditions=CONDITIONS
    )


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
