"""The reasoner's conclusions, and what they rest on."""

from dataclasses import dataclass
from typing import Any

from kelpie_sem.kg.terms import Triple


@dataclass(frozen=True)
class Proof:
    """Triples that the user's files state: `facts` about individuals, and `axioms`, which `sentences` put in words."""

    facts: tuple[Triple, ...] = ()
    axioms: tuple[Triple, ...] = ()
    sentences: tuple[str, ...] = ()


@dataclass(frozen=True)
class Entailment:
    """What logic alone says of a triple. "Open" means that it neither follows nor is ruled out."""

    triple: Triple
    status: str  # "stated", "entailed", "contradicted" or "open"
    proof: Proof = Proof()

    def as_json(self) -> dict[str, Any]:
        return {"status": self.status, **vars(self.proof)}


@dataclass(frozen=True)
class Violation:
    """Stated triples that break an axiom. docs/ontology.md lists the kinds."""

    kind: str
    individual: str
    proof: Proof
