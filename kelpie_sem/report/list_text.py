"""The lists of `predict`, `audit`, `rules` and `review`, as text for a person."""

import itertools
from collections.abc import Iterator, Sequence

from kelpie_sem.curation.learnt import LearntRules
from kelpie_sem.curation.suspect import Suspects
from kelpie_sem.predict.prediction import Prediction, left_out_of
from kelpie_sem.report import list_sentences, rule_sentences
from kelpie_sem.report.layout import line, paragraph, table
from kelpie_sem.report.model_text import quality, quality_and_premise
from kelpie_sem.report.origin import Origin
from kelpie_sem.report.phrases import link, percent
from kelpie_sem.report.reason_sentences import likelihood
from kelpie_sem.wording import count

_ROWS_OF_A_TABLE = 1024
_RULES_OF_EACH = 3
_RULES_OF_ONE = 15


def predictions_text(predictions: Sequence[Prediction], origin: Origin) -> Iterator[str]:
    """A long list is laid out as several tables, so that none waits for the last row."""
    opening = map(paragraph, [quality_and_premise(origin.model), origin.model.caveat or ""])
    with_ranks = left_out_of(predictions) is None
    starts = range(0, len(predictions), _ROWS_OF_A_TABLE)
    tables = (_predictions_table(predictions[start : start + _ROWS_OF_A_TABLE], with_ranks) for start in starts)
    notes = map(paragraph, list_sentences.about_predictions(predictions))
    return origin.text_pieces(itertools.chain(opening, tables, notes))


def _predictions_table(predictions: Sequence[Prediction], with_ranks: bool) -> str:
    """The answers to a query have their ranks and scores too. Links of different queries would not compare by those."""
    rows: list[Sequence[object]] = [("rank", "score", "probability", "prediction", "")]
    for each in predictions:
        score = "" if each.score is None else f"{each.score:.2f}"
        chance = "" if each.probability is None else percent(each.probability)
        rows.append((each.rank or "", score, chance, link(each.triple, each.label), list_sentences.remark(each)))
    first = 0 if with_ranks else 2
    heading, *lines = table([row[first:] for row in rows], ">>><<"[first:])
    indent = heading.index("prediction") + 2
    body = [heading]
    for text, each in zip(lines, predictions, strict=True):
        body += [text, *(paragraph(f"because {why}", indent, hanging=2) for why in list_sentences.why(each))]
    return "\n".join(body)


def suspects_text(suspects: Suspects, origin: Origin) -> str:
    blocks = list(map(paragraph, list_sentences.about_suspects(suspects)))
    for number, each in enumerate(suspects, 1):
        chance = likelihood(each.probability).removeprefix("; ")
        heading = line(f"{number}. {link(each.triple, each.label)}" + (f"  ({chance})" if chance else ""))
        sentences = filter(None, [*list_sentences.doubts(each), list_sentences.replacement(each)])
        blocks.append("\n".join([heading, *(paragraph(text, len(f"{number}. "), hanging=2) for text in sentences)]))
    return origin.text(*blocks)


def rules_text(found: LearntRules, origin: Origin) -> str:
    blocks = [paragraph(quality(origin.model)), paragraph(rule_sentences.LEGEND)]
    for habit in found.habits:
        lines = [line(rule_sentences.heading(habit, found))]
        lines += [paragraph(text, 2) for text in rule_sentences.findings(habit, found)]
        if rules := rule_sentences.shown(habit, found, _RULES_OF_ONE if len(found.habits) == 1 else _RULES_OF_EACH):
            lines += _rules_table([rule_sentences.HEADINGS, *map(rule_sentences.cells, rules)])
        blocks.append("\n".join(lines))
    if found.axioms:
        axioms = count(len(found.axioms), "axiom")
        blocks.append(f"The rules that nearly always hold make {axioms} that the ontology lacks: see --format turtle.")
    return origin.text(*blocks)


def _rules_table(rows: Sequence[Sequence[str]]) -> Iterator[str]:
    """The last column, which has the rule in words, is wrapped."""
    for figures, (*_, words) in zip(table([row[:-1] for row in rows], ">>>>", 2), rows, strict=True):
        yield figures + paragraph(words, len(figures) + 2, hanging=2)[len(figures) :]
