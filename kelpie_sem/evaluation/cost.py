"""Cost, as the papers measure it: the candidates that a search had the engine try."""

from collections.abc import Sequence

from kelpie_sem.evaluation.measures import Measure, mean_of
from kelpie_sem.explain.explanation import Explanation


def cost(explanations: Sequence[Explanation]) -> list[Measure]:
    """Another tool's explanation counts only if it states its calls."""
    calls = [
        each.relevance_calls if each.options is not None or each.relevance_calls else None for each in explanations
    ]
    return [mean_of("relevance_calls", calls)]
