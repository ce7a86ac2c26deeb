"""The recall and the average support of path explanations (Zhang et al., 2019)."""

from collections.abc import Sequence
from statistics import fmean

from kelpie_sem.errors import KelpieError
from kelpie_sem.evaluation.measures import Measure, mean_of
from kelpie_sem.explain.explanation import Explanation


def support(explanations: Sequence[Explanation]) -> list[Measure]:
    """An average over no paths is undefined, not 0."""
    if any(each.facts and not each.paths for each in explanations):
        raise KelpieError("The protocol support is for path explanations, from the methods crosse and semantic-crosse.")
    totals = [sum(path.support for path in each.paths) if each.paths else None for each in explanations]
    measures = [mean_of("path_recall", [bool(each.paths) for each in explanations]), mean_of("support", totals)]
    for kind in range(1, 7):
        supports = [path.support for each in explanations for path in each.paths if path.kind == kind]
        measures.append(Measure(f"support_type_{kind}", fmean(supports) if supports else None))
    return measures
