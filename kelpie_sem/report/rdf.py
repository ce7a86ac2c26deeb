"""Explanations and evaluations as documents of records."""

from collections.abc import Iterator, Sequence

from pyoxigraph import Triple

from kelpie_sem.evaluation.measures import Evaluation
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.records.nodes import as_json_ld, as_turtle
from kelpie_sem.records.records import Records
from kelpie_sem.report.origin import Origin


def records_turtle(result: Evaluation | Sequence[Explanation], origin: Origin) -> Iterator[str]:
    yield origin.turtle("")
    yield from map(as_turtle, _parts(result, origin))


def records_json_ld(result: Evaluation | Sequence[Explanation], origin: Origin) -> Iterator[str]:
    return origin.json_ld(map(as_json_ld, _parts(result, origin)))


def _parts(result: Evaluation | Sequence[Explanation], origin: Origin) -> Iterator[list[Triple]]:
    records = Records(origin.reasoner.kg, origin.model)
    return recorded(result, records).in_parts([]) if isinstance(result, Evaluation) else records.in_parts(result)


def recorded(result: Evaluation | Sequence[Explanation], records: Records) -> Records:
    if isinstance(result, Evaluation):
        records.add_evaluation(result)
    else:
        records.add_explanations(result)
    return records
