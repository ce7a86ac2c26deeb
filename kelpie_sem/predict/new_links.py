"""The links that the graph most probably lacks."""

import logging
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.index import Fact, Row, as_array, as_facts, rows_of
from kelpie_sem.kg.roles import ends
from kelpie_sem.models.scoring.evidence import Evidence
from kelpie_sem.models.scoring.probability import TYPICAL
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.predict.candidates import candidates
from kelpie_sem.predict.chances import Chances
from kelpie_sem.predict.scope import Scope
from kelpie_sem.progress import progress
from kelpie_sem.semantics.reasoner import Reasoner

MOST_LINKS = 100_000

_FEWEST_WEIGHED = 800  # candidates whose rules are mined
_FEWEST_OF_ONE_ENTITY = 100
_WEIGHED_A_LINK = 1.5
_AT_ONCE = 200

_log = logging.getLogger(__name__)


class NewLink(NamedTuple):
    fact: Fact
    probability: float | None  # None if the model was never validated


@dataclass
class NewLinks:
    """The `open` links, the likeliest first, and those of the model's best answers that say nothing new."""

    open: list[NewLink] = field(default_factory=list)
    restating: list[Fact] = field(default_factory=list)  # a stated fact, or a better new link, in other words
    entailed: list[Fact] = field(default_factory=list)


class LinkFinder:
    """A model with no weights of its own has its links ordered by typical ones, and gives them no probability."""

    def __init__(self, reasoner: Reasoner, model: TrainedModel, evidence: Evidence) -> None:
        self._reasoner = reasoner
        self._evidence = evidence
        self._calibration = model.calibration if model.calibration and model.calibration.weights else TYPICAL
        self.has_probabilities = self._calibration is not TYPICAL
        self._weigher = Chances(reasoner, self._calibration, evidence)

    def find(self, scope: Scope, number: int) -> NewLinks:
        """Weigh enough candidates for a list of `number`, and return them all."""
        wanted = max(_FEWEST_WEIGHED if scope.about is None else _FEWEST_OF_ONE_ENTITY, round(_WEIGHED_A_LINK * number))
        facts, share_searched = candidates(self._evidence, self._calibration.weights, scope, wanted)
        if share_searched < 1:
            _log.info(
                "Searched %s of the queries: those that most likely lack an answer. --relation searches more of one.",
                f"{max(share_searched, 0.01):.0%}",
            )
        found = NewLinks()
        chosen: list[Fact] = []
        for fact in as_facts(facts):
            if len(chosen) == wanted:
                break
            if fact in scope.rejected:
                continue
            status = self._reasoner.status(Row.of(fact))
            if status == "entailed":
                found.entailed.append(fact)
            elif status == "open":
                (found.restating if self._evidence.miner.is_restated(Row.of(fact)) else chosen).append(fact)

        chances = np.array(list(self._chances(chosen)))
        weighed = [NewLink(chosen[i], float(chances[i])) for i in np.argsort(-chances, kind="stable")]
        self._add_compatible(found, weighed, scope)
        if not self.has_probabilities:
            found.open = [link._replace(probability=None) for link in found.open]
        return found

    def check_can_filter(self, min_probability: float | None) -> None:
        if min_probability is None:
            return
        if not isinstance(min_probability, int | float) or not 0 <= min_probability <= 1:
            raise KelpieError(f"min_probability must be a number from 0 to 1, not {min_probability!r}.")
        if min_probability and not self.has_probabilities:
            raise KelpieError(
                "This model gives new links no probability, so leave out --min-probability. "
                "It needs a model that this release has trained and validated."
            )

    def _chances(self, facts: list[Fact]) -> Iterator[float]:
        with progress("Weighing the evidence", len(facts)) as advance:
            for start in range(0, len(facts), _AT_ONCE):
                rows = rows_of(as_array(facts[start : start + _AT_ONCE]))
                yield from self._weigher.by_model(rows).tolist()
                advance(len(rows))

    def _add_compatible(self, found: NewLinks, weighed: list[NewLink], scope: Scope) -> None:
        """Leave out a link that says the same as a better or a rejected one, or cannot hold beside a better one."""
        said: dict[frozenset[int], list[Fact]] = defaultdict(list)  # by pair
        for fact in scope.rejected:
            said[frozenset(ends(fact))].append(fact)
        listed = self._reasoner.closure.supposing([])
        for link in weighed:
            s, _, o = fact = link.fact
            same_ends = (Row.of(other, reciprocal=other[0] != s) for other in said[frozenset((s, o))])
            if twin := next((row for row in same_ends if self._evidence.miner.restates(Row.of(fact), row)), None):
                if twin.fact not in scope.rejected:
                    found.restating.append(fact)
            elif self._reasoner.admit(fact, listed):
                found.open.append(link)
                said[frozenset((s, o))].append(fact)
