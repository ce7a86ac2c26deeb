"""The protocols that only count: clarity, cost, and the recall and support of paths."""

from collections.abc import Sequence

from kelpie_sem.errors import KelpieError
from kelpie_sem.evaluation.claims import Claim
from kelpie_sem.evaluation.measures import Measure, mean_of
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.semantics.quotient import group
from kelpie_sem.semantics.reasoner import Reasoner


def clarity(reasoner: Reasoner, claims: Sequence[Claim]) -> list[Measure]:
    """Count facts, and class-level statements: simulation quotient triples, whichever method found the facts."""
    statements = [
        sum(len(group(reasoner, facts, "simulation", claim.row.entity)) for facts in claim.edit) for claim in claims
    ]
    sizes = [claim.size for claim in claims]
    return [mean_of("length", [size or None for size in sizes]), mean_of("statements", [n or None for n in statements])]


def cost(explanations: Sequence[Explanation]) -> list[Measure]:
    calls = [
        each.relevance_calls if each.options is not None or each.relevance_calls else None for each in explanations
    ]
    return [mean_of("relevance_calls", calls)]


def support(explanations: Sequence[Explanation]) -> list[Measure]:
    """Recall and average support (Zhang et al., 2019). An average over no paths is undefined, not 0."""
    if any(each.facts and not each.paths for each in explanations):
        raise KelpieError("The protocol support is for path explanations, from the methods crosse and semantic-crosse.")
    totals = [sum(path.support for path in each.paths) if each.paths else None for each in explanations]
    measures = [mean_of("path_recall", [bool(each.paths) for each in explanations]), mean_of("support", totals)]
    for kind in range(1, 7):
        supports = [path.support for each in explanations for path in each.paths if path.kind == kind]
        measures.append(Measure(f"support_type_{kind}", sum(supports) / len(supports) if supports else None))
    return measures
