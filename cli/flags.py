"""The flags that several commands share, each declared once."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, Any, Literal

from typer import Argument, Option

import kelpie_sem
from kelpie_sem.errors import import_named
lazy from kelpie_sem import KnowledgeGraph, Reasoner, TrainedModel, Triple

MOST_SECONDS = 10**6

Seed = Annotated[int, Option(metavar="N", min=0, max=2**32 - 1, help="The same seed gives the same output.")]
Device = Annotated[Literal["auto", "cpu", "cuda"], Option(help="Where to compute.")]
Effort = Annotated[
    Literal["quick", "normal", "best"] | None, Option(help="How long training may take; normal by default.")
]
FitConfidence = Annotated[
    bool | None, Option(help="Retrain to fit the confidence to this model. By default, where that is cheap.")
]
Side = Annotated[Literal["object", "subject"], Option(help="Which end is predicted.")]
Query = Annotated[
    tuple[str, str] | None, Option(metavar="S P", help="Ask (S, P, ?), or (?, P, S) with --side subject.")
]
Top = Annotated[int, Option(metavar="N", min=1, help="How many to list.")]
Triples = list[tuple[str, str, str]] | None
OneTriple = Annotated[Triples, Option("--triple", metavar="S P O", help="Ask about this triple. Repeatable.")]
TriplesFile = Annotated[Path | None, Option("--triples", metavar="FILE", help="A table or RDF file of triples.")]
SemanticScore = Annotated[
    Literal["exact", "jaccard"] | None, Option(help="Compare classes by instances (the default), or by names.")
]
QuerySeconds = Annotated[int, Option(metavar="N", min=1, max=MOST_SECONDS, help="A query's time limit.")]
Scheduler = Annotated[str | None, Option(metavar="ADDRESS", help="Run on this Dask cluster.")]
FORMAT = Option("--format", help="The form of the result.")
TextOrJson = Annotated[Literal["text", "json"], FORMAT]
AnyFormat = Annotated[Literal["text", "json", "turtle", "json-ld", "html"], FORMAT]
ListFormat = Annotated[Literal["text", "json", "csv", "turtle", "html"], FORMAT]
Relation = Annotated[str | None, Option(metavar="P", help="Only this relation.")]
Encoding = Annotated[str | None, Option(metavar="NAME", help="The text encoding of the files; UTF-8 by default.")]
Folder = Annotated[
    Path, Option("--output", "-o", metavar="DIR", help="A folder that is new, empty, or this command's.")
]


@dataclass
class GraphFlags:
    files: Annotated[list[Path], Argument(metavar="KG...", help="Files or folders to merge: facts, ontology or both.")]
    valid: Annotated[Path | None, Option(metavar="FILE", help="Validation facts: known, never trained on.")] = None
    test: Annotated[Path | None, Option(metavar="FILE", help="Test facts: known, never trained on.")] = None
    encoding: Encoding = None
    columns: Annotated[
        tuple[str, str, str] | None, Option(metavar="S P O", help="A table's columns, by name or by number from 1.")
    ] = None
    skip_bad_lines: Annotated[bool, Option("--skip-bad-lines", help="Leave out lines that cannot be read.")] = False
    class_graph: Annotated[
        bool, Option("--class-graph", help="Classes are entities: subclass and 'some' axioms are facts.")
    ] = False
    label_property: Annotated[str | None, Option(metavar="P", help="Names come from this property first.")] = None

    @property
    def reading(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name not in {"files", "valid", "test"}}

    def load(self) -> KnowledgeGraph:
        return kelpie_sem.load(*self.files, valid=self.valid, test=self.test, **self.reading)

    def load_with_facts(self) -> KnowledgeGraph:
        kg = self.load()
        kg.require_facts()
        return kg

    def load_for(self, models: ModelFlags) -> KnowledgeGraph:
        """Return the graph as the model was trained on it."""
        return kelpie_sem.split_as_in(self.load_with_facts(), models.choice)

    def read_triples(self, path: Path | None) -> list[Triple]:
        return kelpie_sem.read_triples(path, **self.reading) if path else []


@dataclass
class NarrowingFlags:
    relation: Relation = None
    about: Annotated[str | None, Option(metavar="S", help="Only links with this entity at one end.")] = None
    among: Annotated[str | None, Option(metavar="CLASS", help="Only answers of this class.")] = None
    min_probability: Annotated[
        float | None, Option(metavar="X", min=0, max=1, help="Only links that are at least so likely.")
    ] = None
    rejected: Annotated[
        Path | None, Option(metavar="FILE", help="Links to leave out: a reviewed CSV, or any file of triples.")
    ] = None

    def keywords(self, reasoner: Reasoner, graph: GraphFlags) -> dict[str, Any]:
        """Return those that are given. A wrong name is refused here, before any training."""
        kg = reasoner.kg
        for name, find in ((self.relation, kg.relations.find), (self.about, kg.entity), (self.among, reasoner.members)):
            if name is not None:
                find(name)
        given = {name: value for name, value in vars(self).items() if value is not None}
        return given | {"rejected": kelpie_sem.read_rejected(self.rejected, graph.encoding)} if self.rejected else given


@dataclass
class SupposeFlags:
    suppose: Annotated[
        list[Path] | None, Option(metavar="FILE", help="Facts, of new entities too, to learn without retraining.")
    ] = None

    def graph(self, kg: KnowledgeGraph, graph: GraphFlags) -> KnowledgeGraph:
        return kelpie_sem.extended(kg, *self.suppose, **graph.reading) if self.suppose else kg

    def learnt_by(self, model: TrainedModel, kg: KnowledgeGraph, wider: KnowledgeGraph) -> TrainedModel:
        return kelpie_sem.suppose(kg, model, wider)[1] if self.suppose else model


@dataclass
class ReasonerFlags:
    reasoner: Annotated[
        Literal["builtin", "hermit"], Option(help="HermiT finds all OWL 2 DL types; it needs Java.")
    ] = "builtin"
    reasoner_seconds: Annotated[int, Option(metavar="N", min=1, max=MOST_SECONDS, help="HermiT's time limit.")] = 300

    def on(self, kg: KnowledgeGraph) -> Reasoner:
        return kelpie_sem.Reasoner(kg, self.reasoner, self.reasoner_seconds)


@dataclass
class ModelFlags:
    model: Annotated[
        str | None,
        Option(
            metavar="NAME|PATH",
            help="A model to train once and cache, or a saved one. By default complex, or the one that was explained.",
        ),
    ] = None
    trust_pickle: Annotated[bool, Option("--trust-pickle", help="Open a PyKEEN model, whose pickle can run code.")] = (
        False
    )
    scoring: Annotated[
        str | None,
        Option(metavar="NAME", help="For vectors in an .npz file: complex, distmult, transe-l1, transe-l2, rotate."),
    ] = None
    effort: Effort = None
    seed: Seed = 0
    device: Device = "auto"

    @property
    def choice(self) -> str:
        return self.model or "complex"

    def open(self, kg: KnowledgeGraph, fit_confidence: bool | None = None, retrain: Any = None) -> TrainedModel:
        return kelpie_sem.open_model(
            kg,
            self.choice,
            effort=self.effort,
            fit_confidence=fit_confidence,
            retrain=retrain,
            seed=self.seed,
            device=self.device,
            trust_pickle=self.trust_pickle,
            scoring=self.scoring,
        )


@dataclass
class RetrainFlags:
    retrain: Annotated[
        str | None,
        Option(metavar="MODULE:FUNCTION", help="A function of facts and a seed that retrains a model from elsewhere."),
    ] = None

    def __post_init__(self) -> None:
        self.function = import_named(self.retrain) if self.retrain else None
