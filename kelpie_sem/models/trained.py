"""A trained model, with the facts that it was trained on and what is known of its quality."""

import hashlib
import os
from dataclasses import asdict, dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any

import numpy as np
import torch

from kelpie_sem.errors import KelpieError, check_type
from kelpie_sem.kg.graph import KnowledgeGraph, check_graph
from kelpie_sem.kg.terms import Triple
from kelpie_sem.models.base import Model
from kelpie_sem.models.identity import ModelIdentity
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.saving import Description, check_model_folder, write_model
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
    facts: np.ndarray  # of 32 bits in a saved model
    fingerprint: str

    @classmethod
    def of(cls, kg: KnowledgeGraph) -> TrainingFacts:
        return cls(kg.entities.terms, kg.relations.terms, kg.facts, kg.fingerprint)

    def triples(self) -> set[Triple]:
        return {Triple(self.entities[s], self.relations[p], self.entities[o]) for s, p, o in self.facts.tolist()}

    def check(self, kg: KnowledgeGraph) -> None:
        """Refuse a graph with other training facts, and name the difference."""
        if kg.fingerprint == self.fingerprint:
            return
        ours, theirs = self.triples(), TrainingFacts.of(kg).triples()
        differences = []
        if unseen := theirs - ours:
            differences.append(
                f"has {count(len(unseen), 'fact')} that the model never saw, such as {min(unseen).written}"
            )
        if lacking := ours - theirs:
            differences.append(f"lacks {count(len(lacking), 'fact')}, such as {min(lacking).written}")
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
    confidence: dict[str, dict[str, float]] = field(default_factory=dict, repr=False)  # weights fitted to this model
    supposed: int = 0  # how many of the facts it only learnt by post-training

    @property
    def settings(self) -> Settings:
        return self.network.settings

    def test(self, kg: KnowledgeGraph) -> dict[str, Any] | None:
        """Return the filtered MRR, Hits@k and triple classification on the graph's test facts, if it has any."""
        check_model(self, kg)
        return quality_on_test(kg, self.network, self.classes, self.calibration) or None

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Save into a folder that is new, empty, or holds a model of ours."""
        if self.is_foreign:
            raise KelpieError("A model from elsewhere cannot be saved here. Keep its own folder or file.")
        if self.supposed:
            raise KelpieError(
                "A model with supposed facts is an estimate, and is not saved. Train one on all the facts."
            )
        trained_on = self.trained_on
        description = Description(
            settings=self.settings,
            valid=self.valid,
            held_out=self.held_out,
            fidelity=self.fidelity,
            calibration=self.calibration,
            classes=self.classes,
            confidence=self.confidence,
            graph=trained_on.fingerprint,
            relations=trained_on.relations,
            entities=trained_on.entities,
        )
        facts = torch.from_numpy(trained_on.facts).int()
        write_model(Path(folder), description, self.network.state_dict() | {"facts": facts})

    @staticmethod
    def check_folder(folder: str | os.PathLike[str]) -> None:
        """Refuse, before training, a place that `save` would refuse."""
        check_model_folder(Path(folder))

    @property
    def is_foreign(self) -> bool:
        """Whether it was trained elsewhere, so that we do not know how to train it again."""
        return self.settings.model not in MODELS

    @property
    def caveat(self) -> str | None:
        """What each of its results must say."""
        if not self.supposed:
            return None
        return f"This is an estimate: the model was not trained on the {count(self.supposed, 'supposed fact')}."

    @property
    def is_faithful(self) -> bool:
        """Whether mimics are like enough to their entities for a verdict to rest on them."""
        return self.fidelity >= FAITHFUL

    @cached_property
    def weights_hash(self) -> str:
        return hashlib.sha256(self.network.relations.cpu().numpy().tobytes()).hexdigest()

    @cached_property
    def identity(self) -> ModelIdentity:
        weights = self.weights_hash if self.is_foreign else None
        return ModelIdentity(self.trained_on.fingerprint, asdict(self.settings), weights, self.supposed or None)

    def recipe(self, kg: KnowledgeGraph, seed: int) -> Recipe:
        """Return the way to train this model again, for as many epochs."""
        if self.is_foreign:
            raise KelpieError(
                "A model from elsewhere cannot be retrained here: its files do not say how it was trained. "
                "Give a function that trains it, with --retrain MODULE:FUNCTION or Evaluator(retrain=...)."
            )
        settings = replace(self.settings, seed=seed)
        return Recipe(kg, settings, self.network.entities.device, self.network.guidance)


def check_model(model: TrainedModel, kg: KnowledgeGraph) -> None:
    """Refuse what is not a model, or is the model of other facts."""
    check_graph(kg)
    check_type("model", model, TrainedModel, "a model from train, load_model, from_pykeen or from_vectors")
    model.trained_on.check(kg)
