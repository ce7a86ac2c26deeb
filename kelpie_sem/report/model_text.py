"""A model's quality, as text for a person."""

from collections.abc import Iterator, Mapping
from typing import Any

from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.report.layout import paragraph, table
from kelpie_sem.report.origin import Origin
from kelpie_sem.wording import count

_FEW_FACTS = 30
_WEAK_MRR = 0.2
_MUCH = 0.05  # a difference in MRR
_RANKING_METRICS = ("mrr", "hits@1", "hits@3", "hits@10")


def quality(model: TrainedModel) -> str:
    settings, valid = model.settings, model.valid
    text = f"Model: {settings.model}, {count(settings.dim, 'coordinate')}"
    text += f", {count(settings.epochs, 'epoch')}." if settings.epochs else "."
    if not valid:
        return f"{text} Its quality is not measured, for want of validation facts."
    facts = count(int(valid["facts"]), "held-out fact" if model.held_out else "validation fact")
    text += f" On {facts} its first answer is right {valid['hits@1']:.0%} of the time (MRR {valid['mrr']:.2f})."
    if valid["facts"] < _FEW_FACTS:
        return f"{text} Those are too few to tell its quality."
    if valid.get("new_facts", _FEW_FACTS) < _FEW_FACTS and 2 * valid["new_facts"] < valid["facts"]:
        return f"{text} But the training facts link the ends of nearly all of those, so that says little of new links."
    mrr = valid["mrr"]
    if _is_leaky(valid):
        mrr = valid["new_mrr"]
        text += (
            f" On the {valid['new_facts']:,} whose ends no training fact links, it is "
            f"{valid['new_hits@1']:.0%} (MRR {mrr:.2f}): expect that of new links."
        )
    return f"{text} That is weak: read its predictions as guesses." if mrr < _WEAK_MRR else text


def quality_and_premise(model: TrainedModel) -> str:
    """For a result that shows probabilities."""
    has_premise = model.calibration and model.calibration.weights
    return quality(model) + (" Probabilities suppose that the graph lacks one true link in ten." if has_premise else "")


def about(graph: str, model: TrainedModel | None) -> str:
    """Return the one line that stands under a page's title."""
    parts = [f"Graph: {graph}."] if graph else []
    if model and model.valid and model.valid["facts"] >= _FEW_FACTS:
        right = model.valid["new_hits@1" if _is_leaky(model.valid) else "hits@1"]
        parts.append(f"Model: {model.settings.model}, whose first answer is right {right:.0%} of the time.")
    elif model:
        parts.append(f"Model: {model.settings.model}, of unknown quality.")
    return " ".join(parts)


def _is_leaky(metrics: Mapping[str, Any]) -> bool:
    return bool(metrics["mrr"] - metrics.get("new_mrr", metrics["mrr"]) >= _MUCH)


def _ranking_rows(name: str, metrics: Mapping[str, Any]) -> Iterator[tuple[object, ...]]:
    parts = {name: "", f"{name}, new links": "new_"} if _is_leaky(metrics) else {name: ""}
    for title, prefix in parts.items():
        yield (title, metrics[prefix + "facts"], *(f"{metrics[prefix + key]:.3f}" for key in _RANKING_METRICS))


def training_text(test: Mapping[str, Any] | None, origin: Origin) -> str:
    model = origin.model
    splits: dict[str, Any] = {"held out" if model.held_out else "validation": model.valid, "test": test}
    splits["test types"] = test.get("types") if test else None
    ranking: list[tuple[object, ...]] = []
    classifying = []
    for name, metrics in splits.items():
        if metrics and "mrr" in metrics:
            ranking += _ranking_rows(name, metrics)
        if metrics and "classification" in metrics:
            classifying.append((name, *(f"{value:.3f}" for value in metrics["classification"].values())))

    blocks = [paragraph(quality(model))]
    if ranking:
        blocks.append("\n".join(table([("", "facts", "MRR", "Hits@1", "Hits@3", "Hits@10"), *ranking], "<>>>>>")))
    if classifying:
        heads = ("true or false", "accuracy", "precision", "recall", "FPR")
        blocks.append("\n".join(table([heads, *classifying], "<>>>>")))
    if model.held_out:
        blocks.append("Those facts were held out of a first training. The saved model is trained on every fact.")
    steps, rate = model.settings.post_steps, model.settings.post_rate
    return origin.text(*blocks, f"Post-training: {steps} steps at rate {rate:.2g}, with fidelity {model.fidelity:.2f}.")
