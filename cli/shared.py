"""The arguments and options that several commands share."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from typer import Argument, Option

import kelpie_sem

if TYPE_CHECKING:
    from kelpie_sem import KnowledgeGraph, TrainedModel

Files = Annotated[list[Path], Argument(metavar="KG...", help="Files to merge: facts, ontology or both.")]
Valid = Annotated[Path | None, Option(metavar="FILE", help="Validation facts: known, never trained on.")]
Test = Annotated[Path | None, Option(metavar="FILE", help="Test facts: known, never trained on.")]
Encoding = Annotated[str, Option(metavar="NAME", help="The text encoding of the files.")]
Seed = Annotated[int, Option(metavar="N", min=0, max=2**32 - 1, help="The same seed gives the same output.")]
Device = Annotated[Literal["auto", "cpu", "cuda"], Option(help="Where to compute.")]
ModelChoice = Annotated[
    str, Option("--model", metavar="NAME|DIR", help="A model to train once and cache, or a saved one.")
]
TrustPickle = Annotated[bool, Option("--trust-pickle", help="Open a PyKEEN model, whose pickle can run code.")]
Side = Annotated[Literal["object", "subject"], Option(help="Which end is predicted.")]
Query = Annotated[
    tuple[str, str] | None, Option(metavar="S P", help="Ask (S, P, ?), or (?, P, S) with --side subject.")
]
TriplesFile = Annotated[Path | None, Option("--triples", metavar="FILE", help="A table or RDF file of triples.")]
ReasonerChoice = Annotated[Literal["builtin", "hermit"], Option(help="HermiT finds all OWL 2 DL types; it needs Java.")]
ReasonerSeconds = Annotated[int, Option(metavar="N", min=1, help="HermiT's time limit.")]
SemanticScore = Annotated[Literal["exact", "jaccard"], Option(help="Compare classes by instances, or by names.")]
Triples = list[tuple[str, str, str]] | None
TextOrJson = Annotated[Literal["text", "json"], Option("--format", help="The form of the result.")]
AnyFormat = Annotated[
    Literal["text", "json", "turtle", "json-ld", "html"], Option("--format", help="The form of the result.")
]
OutputFile = Annotated[Path | None, Option("--output", "-o", metavar="FILE", help="Write the result here.")]


def open_model(kg: "KnowledgeGraph", choice: str, seed: int, device: str, trust_pickle: bool) -> "TrainedModel":
    """A known name is trained, or taken from the cache; anything else is a folder."""
    from kelpie_sem.models.foreign.pykeen import PICKLE
    from kelpie_sem.models.registry import MODELS

    kg.require_facts()
    if choice not in MODELS and (Path(choice) / PICKLE).exists():
        return kelpie_sem.from_pykeen(kg, choice, trust_pickle=trust_pickle, device=device)
    if choice not in MODELS and (Path(choice).exists() or len(Path(choice).parts) > 1):
        return kelpie_sem.load_model(choice, device)
    return kelpie_sem.train(kg, choice, seed=seed, device=device)


def only_one(**given: object) -> None:
    """Refuse flags that are alternatives to one another."""
    if len(flags := [f"--{name}" for name, value in given.items() if value]) > 1:
        raise kelpie_sem.KelpieError(f"Give only one of {' and '.join(flags)}.")
