"""Explanations and predictions as text for a person."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.report import reliance, sentences
from kelpie_sem.report.layout import line, paragraph, table

if TYPE_CHECKING:
    from kelpie_sem.models.trained import TrainedModel
    from kelpie_sem.predict.predictor import Prediction

_MOST_UNDER_A_GROUP = 8
_REMARKS = {
    "open": "",
    "stated": "already stated",
    "entailed": "entailed by the ontology",
    "contradicted": "ruled out by the ontology",
}


def explanations_text(explanations: Sequence[Explanation], model: "TrainedModel") -> str:
    common = (
        [note for note in explanations[0].notes if all(note in e.notes for e in explanations)]
        if explanations[1:]
        else []
    )
    blocks = list(map(paragraph, common))
    for number, each in enumerate(explanations, 1):
        blocks.append(
            explanation_text(replace(each, notes=tuple(n for n in each.notes if n not in common)), f"{number}. ")
        )
    if len(explanations) >= reliance.FEWEST:
        blocks.append(_summary(reliance.summarise(explanations)))
    return "\n\n".join([paragraph(sentences.quality(model)), *(blocks or ["There is no prediction to explain."])])


def _summary(summary: reliance.Summary) -> str:
    verdicts = ", ".join(f"{number:,} {verdict}" for verdict, number in summary.verdicts.most_common())
    rows = [
        (each.relation, each.explanations, ", ".join(f"{name} ({n})" for name, n in each.cited))
        for each in summary.reliances
    ]
    lines = [
        f"What the model relies on ({verdicts})",
        *table([("predicted", "times", "explained by"), *rows[:15]], "<><", 2),
    ]
    return "\n".join([*lines, *(paragraph(sign, 2) for sign in summary.signs)])


def explanation_text(e: Explanation, number: str = "") -> str:
    indent = len(number) or 2
    lines = [line(f"{number}{sentences.link(e.prediction, e.label)}  ({sentences.standing(e)})")]
    lines += [paragraph(note, indent) for note in (*e.notes, sentences.ontology_says(e)) if note]
    if e.facts:
        lines += [paragraph(sentences.lead(e), indent), *_facts(e, indent + 2), *_analogies(e, indent)]
        lines += [paragraph(sentences.effect(e), indent), paragraph(sentences.trust(e), indent)]
        if others := sentences.alternatives(e):
            lines += [line("Next best:", indent)]
            lines += [line(other, indent + 2) for other in others]
    elif e.rank is not None:
        lines.append(line("No explanation found.", indent))
    return "\n".join(filter(None, lines))


def _facts(e: Explanation, indent: int) -> Iterator[str]:
    cited = {change.triple: sentences.change(change, e.label) for change in e.facts}
    if not e.groups:
        yield from (line(text, indent) for text in cited.values())
    for group in e.groups:
        if len(group.facts) == 1:
            kind = f"  [{sentences.kind(group, e.label)}]" if group.classes else ""
            yield line(cited[group.facts[0]] + kind, indent)
            continue
        yield line(sentences.statement(group, e.label) + ":", indent)
        members = [text for fact, text in cited.items() if fact in group.facts]
        yield from (line(text, indent + 4) for text in members[:_MOST_UNDER_A_GROUP])
        if len(members) > _MOST_UNDER_A_GROUP:
            yield line(f"and {len(members) - _MOST_UNDER_A_GROUP:,} more", indent + 4)


def _analogies(e: Explanation, indent: int) -> Iterator[str]:
    for path in e.paths[:1]:
        cases = "1 similar case has" if path.support == 1 else f"{path.support:,} similar cases have"
        yield line(f"{cases} the same path and the same link, such as:", indent)
        for analogy in path.analogies[:1]:
            yield from (line(sentences.link(fact, e.label), indent + 2) for fact in analogy.path)
            yield line(f"and {sentences.link(analogy.fact, e.label)}", indent + 2)


def predictions_text(predictions: Sequence["Prediction"], model: "TrainedModel") -> str:
    rows: list[Sequence[object]] = [("rank", "score", "probability", "prediction", "")]
    for each in predictions:
        status = each.entailment.status if each.entailment else each.note or ""
        score = "" if each.score is None else f"{each.score:.2f}"
        chance = "" if each.probability is None else f"{each.probability:.0%}"
        rows.append(
            (each.rank or "", score, chance, sentences.link(each.triple, each.label), _REMARKS.get(status, status))
        )
    body = table(rows, ">>><<") if predictions else ["There is no new answer."]
    return "\n".join([paragraph(sentences.quality(model)), "", *body])


def training_text(model: "TrainedModel", test: Mapping[str, Any] | None) -> str:
    splits = {"held out" if model.held_out else "validation": model.valid, "test": test}
    splits["test types"] = test and test.get("types")
    measured: dict[str, Any] = {name: metrics for name, metrics in splits.items() if metrics and "mrr" in metrics}
    ranking = [
        (name, m["facts"], *(f"{m[key]:.3f}" for key in ("mrr", "hits@1", "hits@3", "hits@10")))
        for name, m in measured.items()
    ]
    classifying = [
        (name, *(f"{value:.3f}" for value in m["classification"].values()))
        for name, m in measured.items()
        if "classification" in m
    ]
    lines = [paragraph(sentences.quality(model))]
    if ranking:
        lines += ["", *table([("", "facts", "MRR", "Hits@1", "Hits@3", "Hits@10"), *ranking], "<>>>>>")]
    if classifying:
        lines += ["", *table([("true or false", "accuracy", "precision", "recall", "FPR"), *classifying], "<>>>>")]
    if model.held_out:
        lines += ["", "Those facts were held out of a first training. The saved model is trained on every fact."]
    steps, rate = model.settings.post_steps, model.settings.post_rate
    return "\n".join(
        [*lines, "", f"Post-training: {steps} steps at rate {rate:.2g}, with fidelity {model.fidelity:.2f}."]
    )
