"""An abductive explanation in plain words. The text report and the pages say the same things."""

from kelpie_sem.explain.explanation import Explanation, Hypothesis
from kelpie_sem.relevance.confidence import EVEN
from kelpie_sem.report.phrases import link, path, percent, proof_steps

_NEGLIGIBLE = 0.01  # of the best one's probability


def lead(e: Explanation) -> str:
    best = e.hypotheses[0]
    this, it = ("this", "it") if len(best.facts) == 1 else ("these two", "that")
    text = f"The ontology would entail it if {this} were true: {path(best.facts, e.label)}."
    if best.probability is None:
        return text
    return f"{text} The model gives {it} {'only ' if best.probability < EVEN else ''}{percent(best.probability)}."


def steps(e: Explanation, hypothesis: Hypothesis) -> list[tuple[str, bool]]:
    """Return each step of the proof, and whether it is supposed."""
    supposed = {link(fact, e.label) for fact in hypothesis.facts}
    return [(step, step in supposed) for step in proof_steps(hypothesis.proof, e.label)]


def next_best(e: Explanation) -> list[str]:
    """Unless they were asked for, those that are far less likely than the best are left out."""
    best, *others = e.hypotheses
    least = 0 if "alternatives" in (e.options or {}) else _NEGLIGIBLE * (best.probability or 0)
    return [
        path(each.facts, e.label) + ("" if each.probability is None else f"  ({percent(each.probability)})")
        for each in others
        if (each.probability or 0) >= least
    ]
