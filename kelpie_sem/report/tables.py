"""Results with one row for each item: as CSV, or as a data frame."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

from kelpie_sem.curation.learnt import LearntRules
from kelpie_sem.curation.suspect import Suspects
from kelpie_sem.errors import import_extra
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.kg.readers.review import DECISION, IDS
from kelpie_sem.predict.prediction import Prediction, Predictions
from kelpie_sem.report import list_sentences, reason_sentences
from kelpie_sem.report.origin import Origin
from kelpie_sem.report.phrases import link
from kelpie_sem.report.spreadsheet import BYTE_ORDER_MARK, as_csv

Table = tuple[Sequence[str], Iterator[Sequence[object]]]  # the headings, and the rows

_NAMES = ("subject", "relation", "object")
_DIGITS = 4


def predictions_table(predictions: Sequence[Prediction]) -> Table:
    return (*_NAMES, "probability", DECISION, "reason", "rank", "note", *IDS), (
        (
            *map(each.label, each.triple),
            each.probability,
            None,
            "; ".join(list_sentences.why(each)),
            each.rank,
            "; ".join(filter(None, [list_sentences.remark(each), each.note if each.entailment else None])),
            *each.triple,
        )
        for each in predictions
    )


def explanations_table(explanations: Sequence[Explanation]) -> Table:
    edit = ("edit", "verdict", "confidence")
    return (*_NAMES, "probability", DECISION, "reason", "enough", *edit, "rank", "note", *IDS), (
        (
            *map(e.label, e.prediction),
            e.probability,
            None,
            "; ".join(list_sentences.in_brief(reason, e.prediction, e) for reason in e.because),
            reason_sentences.sufficiency(e),
            "; ".join(f"{change.edit} {link(change.triple, e.label)}" for change in e.facts),
            str(e.verdict),
            e.confidence,
            e.rank,
            " ".join(e.notes),
            *e.prediction,
        )
        for e in explanations
    )


def suspects_table(suspects: Suspects) -> Table:
    return (*_NAMES, "probability", DECISION, "reason", "instead", *IDS), (
        (
            *map(each.label, each.triple),
            each.probability,
            None,
            " ".join(list_sentences.doubts(each)),
            list_sentences.replacement(each),
            *each.triple,
        )
        for each in suspects
    )


def rules_table(found: LearntRules) -> Table:
    fields = ("rule", "reliance", "hits", "cases", "sampled", "base_rate", "restates")
    return ("relation", "kind", "from", *fields, "relation_id"), (
        (
            found.label(each.relation),
            str(each.kind),
            found.label(each.cue),
            *(getattr(each, name) for name in fields),
            each.relation,
        )
        for each in found
    )


_TABLES: dict[type, Callable[[Any], Table]] = {
    Predictions: predictions_table,
    Suspects: suspects_table,
    LearntRules: rules_table,
}


def _table_of(result: Sequence[Any]) -> Table:
    is_of_predictions = any(isinstance(each, Prediction) for each in result[:1])
    return _TABLES.get(Predictions if is_of_predictions else type(result), explanations_table)(result)


def result_csv(result: Sequence[Any], origin: Origin) -> Iterator[str]:
    def cell(value: object) -> str:
        return "" if value is None else str(round(value, _DIGITS) if isinstance(value, float) else value)

    headings, rows = _table_of(result)
    yield BYTE_ORDER_MARK + as_csv([headings])
    yield from (as_csv([list(map(cell, row))]) for row in rows)


def frame_of(result: Sequence[Any]) -> Any:
    headings, rows = _table_of(result)
    return import_extra("pandas", "frames", "A data frame").DataFrame(list(rows), columns=headings)
