"""Explanations and evaluations as documents of records."""

from collections.abc import Sequence

from kelpie_sem.evaluation.measures import Evaluation
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.records.records import Records
from kelpie_sem.report.origin import Origin


def records_turtle(result: Evaluation | Sequence[Explanation], origin: Origin) -> str:
    return origin.turtle(recorded(result, Records(origin.reasoner.kg, origin.model)).turtle())


def records_json_ld(result: Evaluation | Sequence[Explanation], origin: Origin) -> str:
    return origin.json_ld(recorded(result, Records(origin.reasoner.kg, origin.model)).json_ld())


def recorded(result: Evaluation | Sequence[Explanation], records: Records) -> Records:
    if isinstance(result, Evaluation):
        records.add_evaluation(result)
    else:
        records.add_explanations(result)
    return records
