"""An evaluation as text for a person."""

from kelpie_sem.evaluation.measures import Evaluation, Measure
from kelpie_sem.report.conclusions import conclusion
from kelpie_sem.report.layout import line, paragraph, table
from kelpie_sem.report.origin import Origin
from kelpie_sem.wording import count

CONDITIONS = {
    "explanation": "the explanations",
    "no_edit": "control: no edit",
    "random": "control: random facts",
    "net": "explanations less no edit",
}


def figure(measure: Measure) -> str:
    """Return a value with its interval: "-0.930 [-0.970, -0.880]"."""
    if measure.value is None:
        return "undefined"
    if isinstance(measure.value, int):
        return f"{measure.value:,}"
    form = "+.3f" if measure.metric.startswith(("delta", "loss", "fsv", "probability")) else ".3f"
    if measure.interval is None:
        return f"{measure.value:{form}}"
    low, high = measure.interval
    return f"{measure.value:{form}} [{low:{form}}, {high:{form}}]"


def name_of(measure: Measure) -> str:
    name = measure.metric.replace("_", " ")
    if measure.condition != "explanation":
        name += f", {CONDITIONS[measure.condition]}"
    return f"{name} ({measure.filter} filter)" if measure.filter else name


def evaluation_text(evaluation: Evaluation, origin: Origin) -> str:
    return origin.text(evaluation_summary(evaluation))


def evaluation_summary(evaluation: Evaluation) -> str:
    kinds = sorted({f"{each.method or 'another tool'}, {each.mode}" for each in evaluation.explanations})
    settings = "; ".join(f"{name}: {value}" for name, value in evaluation.settings.items())
    lines = [
        paragraph(conclusion(evaluation)),
        "",
        paragraph(
            f"{count(len(evaluation.explanations), 'explanation')} ({'; '.join(kinds)}). In brackets, 95% intervals."
        ),
    ]
    lines.append(paragraph(settings.capitalize() if settings.islower() else settings))
    for protocol, measures in evaluation.measures.items():
        lines += ["", line(protocol)]
        if protocol == "retraining":
            lines += _effects(evaluation)
        rest = (each for each in measures if not each.metric.startswith("delta"))
        rows = [(name_of(each), figure(each)) for each in rest]
        lines += table(rows, "<<", 2)
    return "\n".join(lines)


def _effects(evaluation: Evaluation) -> list[str]:
    rows = []
    for name in ("fixed", "edited"):
        rows.append([f"{name} filter", "change in MRR", "change in Hits@1"])
        for condition, words in CONDITIONS.items():
            cells = (
                figure(evaluation.measure("retraining", metric, condition, name))
                for metric in ("delta_mrr", "delta_hits@1")
            )
            rows.append([f"  {words}", *cells])
    return [*table(rows, "<<<", 2), ""]
