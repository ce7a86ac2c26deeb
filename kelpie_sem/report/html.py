"""Self-contained pages. They load nothing, and a content security policy holds them to that."""

import base64
import hashlib
from collections import defaultdict
from collections.abc import Sequence
from functools import cache
from importlib.resources import files
from typing import TYPE_CHECKING, Any

import jinja2

from kelpie_sem.evaluation.measures import Evaluation, mean_of
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.report import reliance, sentences
from kelpie_sem.report.card import Details, drawing, shortened
from kelpie_sem.report.evaluation_text import CONDITIONS, figure
from kelpie_sem.report.plots import Point, plot
from kelpie_sem.version import signature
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
    environment.globals.update(sentences=sentences, drawing=drawing, shortened=shortened, count=count, figure=figure)
    environment.tests["web"] = lambda term: term.lower().startswith(("http://", "https://"))
    return environment


def page(template: str, command: str, **context: Any) -> str:
    script = files("kelpie_sem.report").joinpath("templates", "filter.js").read_text(encoding="utf-8")
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return (
        _environment()
        .get_template(template)
        .render(signature=signature(command), script=script, digest=digest, **context)
    )


def explanations_html(explanations: Sequence[Explanation], explainer: "Explainer") -> str:
    """Return one page for the explanations, which must be of the explainer's graph and model."""
    from kelpie_sem.report.details import detailed

    summary = reliance.summarise(explanations) if len(explanations) >= reliance.FEWEST else None
    cards = detailed(explainer, explanations)
    return page(
        "explanations.html",
        "explain",
        cards=cards,
        summary=summary,
        relations=sorted({each.label(each.prediction.predicate) for each in explanations}),
        model=explainer.model,
        kg=explainer.kg,
    )


def card_html(explanation: Explanation) -> str:
    """Return one explanation as a fragment, for a notebook."""
    return _environment().get_template("fragment.html").render(e=explanation, details=Details())


def evaluation_html(evaluation: Evaluation, model: "TrainedModel") -> str:
    """Return one self-contained page with the evaluation's tables and plots."""
    points = []
    for condition in ("explanation", "random", "no_edit") if "retraining" in evaluation.measures else ():
        by_length = defaultdict(list)
        items = evaluation.measure("retraining", "delta_mrr", condition).items
        for explanation, item in zip(evaluation.explanations, items, strict=True):
            by_length[len(explanation.facts)].append(item)
        for length, own in sorted(by_length.items()):
            if (mean := mean_of("delta_mrr", own)).interval and mean.value is not None:
                points.append(Point(CONDITIONS[condition], length, mean.value, *mean.interval))
    effect = plot(points) if points else None
    return page("evaluation.html", "evaluate", evaluation=evaluation, model=model, effect=effect, conditions=CONDITIONS)
