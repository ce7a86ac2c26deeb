"""A trained model, with the facts that it was trained on and what is known of its quality."""

import os
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.graph import KnowledgeGraph, Triple
from kelpie_sem.kg.index import Ids
from kelpie_sem.models.base import Model
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.scoring.probability import Calibration
from kelpie_sem.models.scoring.quality import quality_on_test
from kelpie_sem.models.scoring.ranking import Metrics
from kelpie_sem.models.settings import Settings
from kelpie_sem.models.training.recipe import Recipe
from kelpie_sem.wording import count

FAITHFUL = 0.5  # the least fidelity


@dataclass(frozen=True)
class TrainingFacts:
    """The training facts say which graph a model belongs to. Held-out facts, types and labels may change."""

    entities: list[str]
    relations: list[str]
    facts: Ids
    fingerprint: str

    @classmethod
    def of(cls, kg: KnowledgeGraph) -> "TrainingFacts":
        return cls(kg.entities.terms, kg.relations.terms, kg.facts, kg.fingerprint)

    def triples(self) -> set[Triple]:
        return {Triple(self.entities[s], self.relations[p], self.entities[o]) for s, p, o in self.facts.tolist()}

    def check(self, kg: KnowledgeGraph) -> None:
        """Refuse a graph with other training facts, and name the difference."""
        if kg.fingerprint == self.fingerprint:
            return
        ours, theirs = self.triples(), TrainingFacts.of(kg).triples()
        differences = [
            f"{phrase.format(count(len(facts), 'fact'))}, such as ({', '.join(min(facts))})"
            for phrase, facts in (("has {} that the model never saw", theirs - ours), ("lacks {}", ours - theirs))
            if facts
        ]
        if differences:
            raise KelpieError(
                f"The model was trained on other facts. This graph {', and '.join(differences)}. "
                "Give the files that it was trained on, or train a new model."
            )


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """`valid` holds the validation metrics. If `held_out`, they were measured on facts held out of a first
    training, and the model itself was then trained on every fact for as many epochs. `fidelity` is the MRR
    that unedited mimics give to the first answers of their entities.
    """

    network: Model = field(repr=False)
    trained_on: TrainingFacts = field(repr=False)
    fidelity: float
    valid: Metrics | None = None
    held_out: bool = False
    calibration: Calibration | None = field(default=None, repr=False)
    classes: list[str] = field(default_factory=list, repr=False)  # those that have vectors

    @property
    def settings(self) -> Settings:
        return self.network.settings

    def test(self, kg: KnowledgeGraph) -> dict[str, Any] | None:
        """Return the filtered MRR, Hits@k and triple classification on the graph's test facts, if it has any."""
        self.check_graph(kg)
        return quality_on_test(kg, self.network, self.classes, self.calibration) or None

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Save into a folder that is new, empty, or holds a model of ours."""
        from kelpie_sem.models.saving import save_model

        self._require_own("be saved")
        save_model(self, Path(folder))

    def check_graph(self, kg: KnowledgeGraph) -> None:
        self.trained_on.check(kg)

    @property
    def is_faithful(self) -> bool:
        """Whether mimics are like enough to their entities for a verdict to rest on them."""
        return self.fidelity >= FAITHFUL

    def recipe(self, kg: KnowledgeGraph, seed: int) -> Recipe:
        """Return the way to train this model again, for as many epochs."""
        self.check_graph(kg)
        self._require_own("be retrained")
        settings = replace(self.settings, seed=seed)
        return Recipe(kg, settings, self.network.entities.device, self.network.guidance)

    def _require_own(self, action: str) -> None:
        if self.settings.model not in MODELS:
            raise KelpieError(f"A model from PyKEEN cannot {action} here: PyKEEN does not save how it was trained.")
