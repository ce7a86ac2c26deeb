"""Explanations as text for a person."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.report import reliance, sentences
from kelpie_sem.report.layout import line, paragraph, table
from kelpie_sem.report.model_text import quality
from kelpie_sem.report.origin import Origin
from kelpie_sem.report.phrases import link

_MOST_UNDER_A_GROUP = 8


def explanations_text(explanations: Sequence[Explanation], origin: Origin) -> str:
    """A note that all the explanations have is given once."""
    common = []
    if len(explanations) > 1:
        common = [note for note in explanations[0].notes if all(note in each.notes for each in explanations)]
    blocks = list(map(paragraph, common))
    for number, each in enumerate(explanations, 1):
        own_notes = tuple(note for note in each.notes if note not in common)
        blocks.append(explanation_text(replace(each, notes=own_notes), f"{number}. "))
    if len(explanations) >= reliance.FEWEST:
        blocks.append(_summary(reliance.summarise(explanations)))
    return origin.text(paragraph(quality(origin.model)), *(blocks or ["There is no prediction to explain."]))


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
    lines = [line(f"{number}{link(e.prediction, e.label)}  ({sentences.standing(e)})")]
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
            yield from (line(link(fact, e.label), indent + 2) for fact in analogy.path)
            yield line(f"and {link(analogy.fact, e.label)}", indent + 2)
