"""Explanations as text for a person."""

import itertools
from collections.abc import Iterator, Sequence
from dataclasses import replace

from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.reasons.reason import Reason
from kelpie_sem.relevance.question import Mode
from kelpie_sem.report import hypothesis_sentences, reason_sentences, sentences
from kelpie_sem.report.layout import flowing, line, paragraph, side_by_side
from kelpie_sem.report.model_text import quality_and_premise
from kelpie_sem.report.origin import Origin
from kelpie_sem.report.phrases import link
from kelpie_sem.wording import count

MOST_LINES = 8  # of a default explanation

_MOST_UNDER_A_GROUP = 8


def explanations_text(explanations: Sequence[Explanation], origin: Origin) -> Iterator[str]:
    opening = paragraph(quality_and_premise(origin.model))
    blocks = _blocks(explanations) if explanations else iter(["There is no prediction to explain."])
    return origin.text_pieces(itertools.chain([opening], blocks))


def _blocks(explanations: Sequence[Explanation]) -> Iterator[str]:
    """A note that all the explanations have is given once."""
    common = []
    if len(explanations) > 1:
        common = [note for note in explanations[0].notes if all(note in each.notes for each in explanations)]
    yield from map(paragraph, common)
    for number, each in enumerate(explanations, 1):
        own_notes = tuple(note for note in each.notes if note not in common)
        yield explanation_text(replace(each, notes=own_notes), f"{number}. ")
    yield paragraph(reason_sentences.tally(explanations))


def explanation_text(e: Explanation, number: str = "") -> str:
    """The prediction, its reasons, whether they are enough, and then what would change it."""
    indent = len(number) or 2
    heading = [line(f"{number}{link(e.prediction, e.label)}  ({reason_sentences.standing(e)})")]
    heading += [paragraph(note, indent) for note in e.notes]
    if not any(reason.proven for reason in e.because):
        heading.append(paragraph(sentences.ontology_says(e), indent))
    if not sentences.is_default(e):
        return _joined(
            [*heading, *_reasons(e, indent), paragraph(reason_sentences.sufficiency(e), indent), *_edit(e, indent)]
        )
    for blocks in _ever_briefer(replace(e, because=reason_sentences.without_repeats(e)), indent):
        text = _joined([*heading, *blocks])
        if text.count("\n") < MOST_LINES or e.foil:
            break
    return text


def _ever_briefer(e: Explanation, indent: int) -> Iterator[list[str]]:
    """Reasons lose their sentence of evidence from the last one up. At worst, the later ones are only counted."""
    wordings = reason_sentences.sufficiency(e), reason_sentences.sufficiency(e, is_brief=True)
    sufficiency = min((paragraph(each, indent) for each in wordings), key=lambda text: text.count("\n"))
    checked = paragraph(sentences.verification(e), indent)
    every = len(e.because)
    extents = [(every, in_full) for in_full in range(every, -1, -1)] + [(shown, 0) for shown in range(every - 1, 0, -1)]
    for (shown, in_full), is_brief in itertools.product(extents, (False, True)):
        overturning = paragraph(reason_sentences.overturning(e, is_brief), indent)
        yield [*_reasons(e, indent, shown, in_full), sufficiency, overturning, checked]


def _joined(blocks: Sequence[str]) -> str:
    return "\n".join(filter(None, blocks))


def _reasons(e: Explanation, indent: int, shown: int | None = None, in_full: int | None = None) -> Iterator[str]:
    if e.foil:
        yield _contrast(e, indent)
        return
    reasons = e.because[:shown]
    for number, reason in enumerate(reasons):
        clauses = reason_sentences.clauses(e, reason)
        clauses[0] = f"{'and ' if number else ''}because {clauses[0]}"
        is_in_full = in_full is None or number < in_full
        if not is_in_full:
            clauses.append(f"({reason_sentences.short_evidence(e, reason)})")
        if reason is reasons[-1] and (rest := len(e.because) - len(reasons)):
            clauses.append(f"and for {count(rest, 'more reason')}")
        clauses[-1] += "."
        yield flowing(clauses, indent, hanging=2)
        if is_in_full:
            yield paragraph(reason_sentences.evidence(e, reason), indent + 2)


def _contrast(e: Explanation, indent: int) -> str:
    def column(of: Explanation, reasons: Sequence[Reason]) -> list[str]:
        standing = reason_sentences.place(of.rank or 0) + reason_sentences.likelihood(of.probability)
        texts = [
            f"- {reason_sentences.grounds(of, each)} ({reason_sentences.short_evidence(of, each)})" for each in reasons
        ]
        return [f"For {of.label(of.answer)} ({standing}):", *(texts or ["- no reason was found"])]

    other = e.of_foil()
    return side_by_side(column(e, e.because), column(other, other.because), indent)


def _edit(e: Explanation, indent: int) -> Iterator[str]:
    if e.hypotheses:
        yield from _hypotheses(e, indent)
        return
    if not e.facts:
        if e.rank is not None and not e.because and e.mode != Mode.ENTAIL:
            yield line("No explanation found.", indent)
        return
    yield paragraph(sentences.lead(e), indent)
    yield from _facts(e, indent + 2)
    yield from _analogies(e, indent)
    for sentence in (sentences.effect(e), sentences.trust(e), sentences.verification(e)):
        yield paragraph(sentence, indent)
    if others := sentences.alternatives(e):
        yield line("Next best:", indent)
        yield from (line(other, indent + 2) for other in others)


def _hypotheses(e: Explanation, indent: int) -> Iterator[str]:
    yield paragraph(hypothesis_sentences.lead(e), indent)
    yield line("The proof:", indent)
    for step, is_supposed in hypothesis_sentences.steps(e, e.hypotheses[0]):
        yield paragraph(f"{step}  (hypothesis)" if is_supposed else step, indent + 2, hanging=2)
    if others := hypothesis_sentences.next_best(e):
        yield line("Next best:", indent)
        yield from (paragraph(other, indent + 2, hanging=2) for other in others)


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
