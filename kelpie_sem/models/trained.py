"""A trained model, with the facts that it was trained on and what is known of its quality."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from ..errors import KelpieError
from ..kg.graph import KnowledgeGraph, Triple
from ..kg.index import Ids
from ..wording import count
from .base import Model
from .ranking import Metrics, measure
from .settings import Settings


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
        return {
            Triple(self.entities[s], self.relations[p], self.entities[o]) for s, p, o in self.facts.tolist()
        }


@dataclass(frozen=True, eq=False)
class TrainedModel:
    """`valid` holds the validation metrics. If `held_out`, they were measured on facts held out of a first
    training, and the model itself was then trained on every fact for as many epochs.
    """

    network: Model = field(repr=False)
    trained_on: TrainingFacts = field(repr=False)
    valid: Metrics | None = None
    held_out: bool = False

    @property
    def settings(self) -> Settings:
        return self.network.settings

    def test(self, kg: KnowledgeGraph) -> Metrics | None:
        """Return the filtered MRR and Hits@k on the graph's test facts, if it has any."""
        self.check_graph(kg)
        return measure(self.network, kg.test, kg.known) if len(kg.test) else None

    def save(self, folder: str | os.PathLike[str]) -> None:
        """Save into a folder that is new, empty, or holds a model of ours."""
        from .store import save_model

        save_model(self, Path(folder))

    def check_graph(self, kg: KnowledgeGraph) -> None:
        """Refuse a graph with other training facts, and name the difference."""
        if kg.fingerprint == self.trained_on.fingerprint:
            return
        ours, theirs = self.trained_on.triples(), TrainingFacts.of(kg).triples()
        differences = [
            f"{phrase.format(count(len(facts), 'fact'))}, such as ({', '.join(min(facts))})"
            for phrase, facts in (
                ("has {} that the model never saw", theirs - ours),
                ("lacks {}", ours - theirs),
            )
            if facts
        ]
        raise KelpieError(
            f"The model was trained on other facts. This graph {', and '.join(differences)}. "
            "Give the files that it was trained on, or train a new model."
        )
