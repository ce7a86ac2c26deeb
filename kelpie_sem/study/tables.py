"""A study's tables and plots, drawn from its records alone."""

import json
import re
from collections import defaultdict
from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from kelpie_sem.evaluation.measures import Measure
from kelpie_sem.records.store import RecordStore
from kelpie_sem.report.evaluation_text import figure
from kelpie_sem.report.plots import Plot, Point, plot
from kelpie_sem.report.results import as_csv

Table = list[list[str]]

LEGEND = (
    "In brackets, 95% bootstrap intervals. p is from a paired sign-flip test against the first method with the same "
    "graph, model and mode, and is not adjusted for multiple tests. Effects are under the fixed filter unless marked."
)

_FLIPS = 10_000
_QUERY = """
SELECT ?row ?mode ?protocol ?metric ?condition ?filter ?value ?low ?high ?items ?seconds WHERE {
  ?evaluation kse:row ?row ; kse:mode ?mode ; kse:protocol/kse:name ?protocol ; kse:seconds ?seconds ;
    kse:hasMeasure ?m .
  ?m kse:metric/kse:name ?metric ; kse:condition ?condition .
  OPTIONAL { ?m kse:filter ?filter } OPTIONAL { ?m kse:value ?value } OPTIONAL { ?m kse:itemValues ?items }
  OPTIONAL { ?m kse:lowerBound ?low ; kse:upperBound ?high }
}"""
_COLUMNS = (
    "graph",
    "model",
    "method",
    "mode",
    "protocol",
    "metric",
    "condition",
    "filter",
    "value",
    "low",
    "high",
    "p",
)
_HEADLINES: dict[str, list[tuple[Any, ...]]] = {  # for the tables that people read; the CSV has every measure
    "retraining": [
        ("delta_mrr", "explanation", "fixed"),
        ("delta_mrr", "net", "fixed"),
        ("delta_mrr", "random", "fixed"),
        ("delta_hits@1", "explanation", "fixed"),
        ("delta_hits@1", "explanation", "edited"),
        ("length", "explanation", None),
    ],
    "minimality": [("loss_mrr", "explanation", "fixed"), ("one_fact_share", "explanation", None)],
    "lp-dixit": [(name, "explanation", None) for name in ("fsv", "probability_gain", "helpful", "harmful", "errors")],
    "support": [("path_recall", "explanation", None), ("support", "explanation", None)],
}
_LATEX = {
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
}


class Panel(NamedTuple):
    title: str
    effect: Plot | None
    seconds: dict[str, float]


def paired_p(first: Sequence[float | None], second: Sequence[float | None]) -> float | None:
    """Return the two-sided p-value that the pairs differ by chance alone."""
    if not first or len(first) != len(second):
        return None
    differences = np.array(first, dtype=float) - np.array(second, dtype=float)
    if not len(differences := differences[~np.isnan(differences)]):
        return None
    signs = np.random.default_rng(0).integers(2, size=(_FLIPS, len(differences)), dtype=np.int8) * 2 - 1
    return float(1 + (np.abs(signs @ differences) >= abs(differences.sum()) - 1e-12).sum()) / (1 + _FLIPS)


def results_of(store: RecordStore, rows: Sequence[str]) -> list[dict[str, Any]]:
    """Return every measure in the order of the rows, each with its p-value."""
    found = store.query(_QUERY).dicts()
    found.sort(key=lambda each: (rows.index(each["row"]), *(each[key] or "" for key in _COLUMNS[4:8])))
    references: dict[tuple[Any, ...], dict[str, Any]] = {}
    for each in found:
        each["graph"], each["model"], each["method"] = each["row"].split("/")
        each["items"] = json.loads(each["items"] or "[]")
        reference = references.setdefault(tuple(each[key] for key in ("graph", "model", *_COLUMNS[3:8])), each)
        each["p"] = None if reference is each else paired_p(each["items"], reference["items"])
    return found


def results_csv(results: Sequence[dict[str, Any]]) -> str:
    return as_csv([_COLUMNS, *(["" if each[key] is None else str(each[key]) for key in _COLUMNS] for each in results)])


def tables_of(results: Sequence[dict[str, Any]]) -> dict[str, Table]:
    """Return a table for each protocol, with a line for each row of the study."""
    cells: dict[str, dict[tuple[str, ...], dict[tuple[Any, ...], str]]] = defaultdict(lambda: defaultdict(dict))
    for each in results:
        interval = None if each["low"] is None else (each["low"], each["high"])
        text = figure(Measure(each["metric"], each["value"], interval))
        text += "" if each["p"] is None else " p<0.001" if each["p"] < 0.001 else f" p={each['p']:.3f}"
        cells[each["protocol"]][tuple(each[key] for key in _COLUMNS[:4])][tuple(each[key] for key in _COLUMNS[5:8])] = (
            text
        )
    tables = {}
    for protocol, lines in cells.items():
        keys = _HEADLINES.get(protocol) or list(next(iter(lines.values())))
        heads = [
            ", ".join(part.replace("_", " ") for part in key if part and part not in {"explanation", "fixed"})
            for key in keys
        ]
        tables[protocol] = [
            [*_COLUMNS[:4], *heads],
            *([*row, *(own[key] for key in keys)] for row, own in lines.items()),
        ]
    return tables


def panels_of(results: Sequence[dict[str, Any]]) -> list[Panel]:
    """Return a panel for each graph, model and mode."""
    groups = defaultdict(list)
    for each in results:
        groups[f"{each['graph']}, {each['model']}, {each['mode']}"].append(each)
    panels = []
    for title, own in groups.items():
        lengths = {
            each["method"]: each["value"]
            for each in own
            if (each["protocol"], each["metric"]) == ("retraining", "length")
        }
        marks = []
        for condition, control in (
            ("explanation", ""),
            ("random", "control: random facts"),
            ("no_edit", "control: no edit"),
        ):
            chosen = [e for e in own if (e["metric"], e["filter"], e["condition"]) == ("delta_mrr", "fixed", condition)]
            for each in chosen[:1] if condition == "no_edit" else chosen:
                length = 0 if condition == "no_edit" else lengths[each["method"]]
                marks.append(Point(control or each["method"], length, each["value"], each["low"], each["high"]))
        panels.append(Panel(title, plot(marks) if marks else None, {each["method"]: each["seconds"] for each in own}))
    return panels


def markdown(tables: dict[str, Table]) -> str:
    def line(cells: Sequence[str]) -> str:
        return "| " + " | ".join(re.sub(r"([\\|*_`<])", r"\\\1", cell) for cell in cells) + " |"

    blocks = (
        "\n".join([f"## {title}", "", line(head), line(["---"] * len(head)), *map(line, body)])
        for title, (head, *body) in tables.items()
    )
    return "\n\n".join([*blocks, LEGEND]) + "\n"


def latex(tables: dict[str, Table]) -> str:
    def text(cell: str) -> str:
        return re.sub(r"[\\~^<>|&%$#_{}]", lambda match: _LATEX.get(match[0], "\\" + match[0]), cell)

    def line(cells: Sequence[str]) -> str:
        return " & ".join(f"{{{text(cell)}}}" for cell in cells) + r" \\"

    lines = [r"% needs \usepackage{booktabs}"]
    for title, (head, *body) in tables.items():
        lines += [
            r"\begin{table*}",
            rf"\caption{{{text(f'{title}. {LEGEND}')}}}",
            rf"\begin{{tabular}}{{{'l' * len(head)}}}",
        ]
        lines += [
            r"\toprule",
            line(head),
            r"\midrule",
            *map(line, body),
            r"\bottomrule",
            r"\end{tabular}",
            r"\end{table*}",
            "",
        ]
    return "\n".join(lines)
