"""Which of the graph's terms the names in a model from elsewhere stand for."""

import logging
from collections import defaultdict

import numpy as np

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Ids
from kelpie_sem.kg.names import Terms
from kelpie_sem.wording import some_of

_log = logging.getLogger(__name__)


def in_graph_terms(ids: dict[str, int], terms: Terms, trained: set[int]) -> list[str]:
    """Return the term of each of a model's ids. It may have been given local names, where the graph has IRIs.

    Only the ids that are in training facts count, so that a name which merely looks like a term takes no vector.
    """
    found = [""] * (max(ids.values(), default=0) + 1)
    labels_of = defaultdict(list)
    for label, number in ids.items():
        if number in trained:
            matches = terms.matches(label)
            found[number] = matches[0] if len(matches) == 1 else str(label)
            labels_of[found[number]].append(f"'{label}'")
    for term, labels in labels_of.items():
        if len(labels) > 1:
            raise KelpieError(
                f"The model has a vector for each of {some_of(labels)}, and in the graph they all name {term}. "
                "Leave out the owl:sameAs that joins them, or train the model with one name for them."
            )
    return found


def positions_among(terms: Terms, names: list[str]) -> Ids:
    """Return where each term is among the names, or -1."""
    positions = {name: position for position, name in enumerate(names)}
    return np.array([positions.get(term, -1) for term in terms.terms])


def warn_of_unranked(entity_count: int, kg: KnowledgeGraph) -> None:
    if (extra := entity_count - len(kg.entities)) > 0:
        _log.warning("%s of the model's entities have no facts in the graph, and are not ranked.", f"{extra:,}")
