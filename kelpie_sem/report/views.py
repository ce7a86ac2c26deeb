"""How a result shows itself when it is printed or displayed. Only `kelpie_sem.printing` calls these."""

from collections.abc import Sequence
from typing import Any

from kelpie_sem.evaluation.measures import Evaluation
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.records.records import Records
from kelpie_sem.report import tables
from kelpie_sem.report.evaluation_text import evaluation_summary
from kelpie_sem.report.rdf import recorded
from kelpie_sem.report.text import explanation_text
lazy from kelpie_sem.report.html import fragment


def text_of(result: Explanation | Evaluation) -> str:
    return explanation_text(result) if isinstance(result, Explanation) else evaluation_summary(result)


def fragment_of(result: Explanation | Evaluation) -> str:
    return fragment(result)


def frame_of(result: Sequence[Any]) -> Any:
    return tables.frame_of(result)


def records_of(result: Explanation | Evaluation) -> Records:
    return recorded([result] if isinstance(result, Explanation) else result, Records())
