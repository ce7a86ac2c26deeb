"""Explanations and predictions as text for a person."""

from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING

from ..explain.explanation import Explanation
from . import sentences
from .layout import line, paragraph, table

if TYPE_CHECKING:
    from ..models.trained import TrainedModel
    from ..prediction import Prediction

_MOST_UNDER_A_GROUP = 8
_REMARKS = {
    "open": "",
    "stated": "already stated",
    "entailed": "entailed by the ontology",
    "contradicted": "ruled out by the ontology",
}


def explanations_text(explanations: Sequence[Explanation], model: "TrainedModel") -> str:
    blocks = [explanation_text(each, f"{number}. ") for number, each in enumerate(explanations, 1)]
    return "\n\n".join(
        [paragraph(sentences.quality(model)), *(blocks or ["There is no prediction to explain."])]
    )


def explanation_text(e: Explanation, number: str = "") -> str:
    indent = len(number) or 2
    lines = [line(f"{number}{sentences.link(e.prediction, e.label)}  ({sentences.standing(e)})")]
    lines += [paragraph(note, indent) for note in (*e.notes, sentences.ontology_says(e)) if note]
    if e.facts:
        lines += [paragraph(sentences.lead(e), indent), *_facts(e, indent + 2), *_analogies(e, indent)]
        lines.append(paragraph(sentences.effect(e), indent))
        if others := sentences.alternatives(e):
            lines += [line("So would:" if e.verdict == "accepted" else "These would:", indent)]
            lines += [line(other, indent + 2) for other in others]
    elif e.rank is not None:
        lines.append(line("No explanation found.", indent))
    return "\n".join(filter(None, lines))


def _facts(e: Explanation, indent: int) -> Iterator[str]:
    cited = {change.triple: sentences.change(change, e.label) for change in e.facts}
    if not e.groups:
        yield from (line(text, indent) for text in cited.values())
    for group in e.groups:
        if len(group.facts) == 1 and (e.method != "kelpie++" or not group.classes):
            yield line(cited[group.facts[0]], indent)
            continue
        yield line(sentences.statement(group, e.label), indent)
        yield from (line(cited[fact], indent + 4) for fact in group.facts[:_MOST_UNDER_A_GROUP])
        if len(group.facts) > _MOST_UNDER_A_GROUP:
            yield line(f"and {len(group.facts) - _MOST_UNDER_A_GROUP:,} more", indent + 4)


def _analogies(e: Explanation, indent: int) -> Iterator[str]:
    for path in e.paths[:1]:
        cases = "1 similar case has" if path.support == 1 else f"{path.support:,} similar cases have"
        yield line(f"{cases} the same path and the same link, such as:", indent)
        for analogy in path.analogies[:1]:
            yield from (line(sentences.link(fact, e.label), indent + 2) for fact in analogy.path)
            yield line(f"and {sentences.link(analogy.fact, e.label)}", indent + 2)


def predictions_text(predictions: Sequence["Prediction"], model: "TrainedModel") -> str:
    rows: list[Sequence[object]] = [("rank", "score", "prediction", "")]
    for each in predictions:
        status = each.entailment.status if each.entailment else each.note or ""
        score = "" if each.score is None else f"{each.score:.2f}"
        rows.append(
            (each.rank or "", score, sentences.link(each.triple, each.label), _REMARKS.get(status, status))
        )
    body = table(rows, ">><<") if predictions else ["There is no new answer."]
    return "\n".join([paragraph(sentences.quality(model)), "", *body])


def training_text(model: "TrainedModel", test: Mapping[str, float] | None) -> str:
    splits = {"held out" if model.held_out else "validation": model.valid, "test": test}
    keys = ("mrr", "hits@1", "hits@3", "hits@10")
    rows = [(name, int(m["facts"]), *(f"{m[key]:.3f}" for key in keys)) for name, m in splits.items() if m]
    lines = [paragraph(sentences.quality(model))]
    if rows:
        lines += ["", *table([("", "facts", "MRR", "Hits@1", "Hits@3", "Hits@10"), *rows], "<>>>>>")]
    if model.held_out:
        lines += [
            "",
            "Those facts were held out of a first training. The saved model is trained on every fact.",
        ]
    return "\n".join(lines)
