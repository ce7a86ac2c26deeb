"""The estimator that really trains again: slow, and the measure of every other."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kelpie_sem.errors import KelpieError, check_type
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Ids, Row
from kelpie_sem.kg.terms import Triple
from kelpie_sem.memory import exhaustion_as_error
from kelpie_sem.models.base import Model
from kelpie_sem.models.foreign import pykeen, vectors
from kelpie_sem.models.scoring.ranking import on
from kelpie_sem.models.trained import TrainedModel, check_model
from kelpie_sem.relevance.edits import NO_EDIT, Edit
from kelpie_sem.relevance.estimator import Estimate, Job, Mimicry, Slot

# Trains a model from elsewhere on these facts with this seed. It returns a PyKEEN pipeline's result, a pair
# of a PyKEEN model and its TriplesFactory, or the four arrays that `from_vectors` takes.
Retrain = Callable[[list[Triple], int], Any]


class Retraining:
    """Trains a model from scratch for each distinct edit, with the original's settings and the given seed.

    A model from elsewhere needs `retrain(facts, seed)`. The model with no edit is trained once, unless it is given.
    """

    def __init__(
        self,
        kg: KnowledgeGraph,
        model: TrainedModel,
        *,
        seed: int = 1,
        retrain: Retrain | None = None,
        unedited: Model | None = None,
    ) -> None:
        check_model(model, kg)
        if retrain is not None:
            check_type("retrain", retrain, Callable, "a function of the facts and a seed")  # type: ignore[arg-type]
            if not model.is_foreign:
                raise KelpieError("retrain is for a model from elsewhere. This one is trained again by its own recipe.")
        self.kg = kg
        self.model = model
        self.seed = seed
        self._retrain = retrain
        self._unedited = unedited

    def estimate(self, jobs: Sequence[Job], mimicry: Mimicry) -> Iterator[Estimate]:
        slots_of: dict[Edit, list[Slot]] = defaultdict(list)
        for number, job in enumerate(jobs):
            for position, edit in enumerate(job.edits):
                slots_of[edit].append(Slot(number, position))
        for edit, slots in slots_of.items():
            if edit == NO_EDIT:
                network = self.unedited()
            else:
                network = self.fit(edit.applied_to(self.kg), self.seed, "Retraining with an edit")
            askers = np.array([jobs[slot.job].row.entity for slot in slots])
            yield Estimate(network, slots, network.entities[on(network, askers)])

    def sees(self, row: Row, fact: Fact) -> bool:
        return True

    def unedited(self) -> Model:
        """Return the control: the model as another seed makes it."""
        if self._unedited is None:
            self._unedited = self.fit(self.kg.facts, self.seed, "Retraining with no edit")
        return self._unedited

    @exhaustion_as_error()
    def fit(self, facts: Ids, seed: int, doing: str) -> Model:
        """Train on other facts. Every term keeps its id, and one that has no facts left stays untrained."""
        if self._retrain is None:
            return self.model.recipe(self.kg, seed).fit(facts, doing)
        result = self._retrain(list(map(self.kg.triple, facts.tolist())), seed)
        if isinstance(result, tuple) and len(result) == len(vectors.Arrays._fields):
            scoring = self.model.settings.model.removeprefix("vectors:")
            network = vectors.adopt(self.kg.with_facts(facts), vectors.Arrays(*result), scoring, is_retrained=True)
        else:
            source = pykeen.source_of(*result) if isinstance(result, tuple) else pykeen.source_of(result)
            network = pykeen.adopt(self.kg.with_facts(facts), source)
        network.settings = replace(self.model.settings, seed=seed)
        return network.to(self.model.network.entities.device).eval().requires_grad_(False)
