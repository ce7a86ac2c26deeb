"""A study's tables and plots."""

from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from kelpie_sem.evaluation.measures import Measure
from kelpie_sem.records.ontology import metric_described
from kelpie_sem.report.conclusions import better
from kelpie_sem.report.evaluation_text import figure
from kelpie_sem.report.plots import Plot, Point, plot
from kelpie_sem.report.spreadsheet import as_csv
from kelpie_sem.study.results import Result

Table = list[list[str]]

LEGEND = (
    "In brackets, 95% bootstrap intervals. p is from a paired sign-flip test against the first method with the same "
    "graph, model and mode, and is not adjusted for multiple tests. Effects are under the fixed filter unless marked."
)

_ROW = ("graph", "model", "method", "mode")
_COLUMNS = (*_ROW, "protocol", "metric", "condition", "filter", "value", "low", "high", "p")
_HEADLINES = {  # for the tables that people read; the CSV has every measure
    "retraining": [
        ("delta_mrr", "explanation", "fixed"),
        ("delta_mrr", "net", "fixed"),
        ("delta_mrr", "random", "fixed"),
        ("delta_hits@1", "explanation", "fixed"),
        ("delta_hits@1", "explanation", "edited"),
        ("length", "explanation", ""),
    ],
    "keep-only": [
        *(("keeps_place", condition, "") for condition in ("explanation", "no_edit", "random")),
        *((name, "explanation", "") for name in ("kept_facts", "called_enough", "enough_holds")),
    ],
    "minimality": [("loss_mrr", "explanation", "fixed"), ("one_fact_share", "explanation", "")],
    "lp-dixit": [(name, "explanation", "") for name in ("fsv", "probability_gain", "helpful", "harmful", "errors")],
    "entailment": [(name, "explanation", "") for name in ("with_hypothesis", "entailed", "held_out_hypotheses")],
    "support": [("path_recall", "explanation", ""), ("support", "explanation", "")],
}


class Panel(NamedTuple):
    title: str
    mode: str
    effect: Plot | None
    seconds: dict[str, float]


def results_csv(results: Sequence[Result]) -> str:
    lines = ([getattr(each, column) for column in _COLUMNS] for each in results)
    return as_csv([_COLUMNS, *(["" if cell is None else str(cell) for cell in line] for line in lines)])


def tables_of(results: Sequence[Result]) -> dict[str, Table]:
    """Return a table for each protocol, with a line for each row of the study."""
    cells: dict[str, dict[tuple[str, ...], dict[tuple[str, str, str], str]]] = defaultdict(lambda: defaultdict(dict))
    for each in results:
        cells[each.protocol][each.graph, each.model, each.method, each.mode][each.key] = _cell(each)
    tables = {}
    for protocol, lines in cells.items():
        keys = _HEADLINES.get(protocol) or list(next(iter(lines.values())))
        heads = [", ".join(part for part in key if part not in {"", "explanation", "fixed"}) for key in keys]
        body = [[*row, *(own[key] for key in keys)] for row, own in lines.items()]
        tables[protocol] = [[*_ROW, *(head.replace("_", " ") for head in heads)], *body]
    return tables


def _cell(result: Result) -> str:
    interval = None if result.low is None or result.high is None else (result.low, result.high)
    text = figure(Measure(result.metric, result.value, interval))
    if result.p is None:
        return text
    return f"{text} p<0.001" if result.p < 0.001 else f"{text} p={result.p:.3f}"


def ways_of(results: Sequence[Result]) -> dict[str, str]:
    """Return, for each protocol's table, which values are the better ones."""
    ways: dict[str, dict[str, None]] = defaultdict(dict)
    for each in results:
        way = better(each.metric, each.mode)
        if way and (each.protocol not in _HEADLINES or each.key in _HEADLINES[each.protocol]):
            mode = f" in the {each.mode} mode" if metric_described(each.metric).better == "by mode" else ""
            ways[each.protocol][f"{way} {each.metric.replace('_', ' ')}{mode}"] = None
    return defaultdict(str, {protocol: f"Better: {'; '.join(own)}." for protocol, own in ways.items()})


def panels_of(results: Sequence[Result]) -> list[Panel]:
    """Return a panel for each graph, model and mode."""
    groups = defaultdict(list)
    for each in results:
        groups[f"{each.graph}, {each.model}, {each.mode}"].append(each)
    return [
        Panel(title, own[0].mode, _effect(own), {each.method: each.seconds for each in own})
        for title, own in groups.items()
    ]


def _effect(results: Sequence[Result]) -> Plot | None:
    lengths = {each.method: each.value for each in results if (each.protocol, each.metric) == ("retraining", "length")}

    def under(condition: str) -> list[Result]:
        return [each for each in results if each.key == ("delta_mrr", condition, "fixed")]

    def point(series: str, length: float | None, result: Result) -> Point:
        return Point(series, length or 0, result.value or 0, result.low or 0, result.high or 0)

    points = [point(each.method, lengths[each.method], each) for each in under("explanation")]
    points += [point("control: random facts", lengths[each.method], each) for each in under("random")]
    points += [point("control: no edit", 0, each) for each in under("no_edit")[:1]]
    return plot(points) if points else None
