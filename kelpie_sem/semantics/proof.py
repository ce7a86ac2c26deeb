"""The reasoner's conclusions, and what they rest on."""

from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

from kelpie_sem.kg.terms import Triple


@dataclass(frozen=True)
class Proof:
    """Triples that the user's files state: `facts` about individuals, and `axioms` of the ontology."""

    facts: tuple[Triple, ...] = ()
    axioms: tuple[Triple, ...] = ()

    @classmethod
    def of(cls, facts: Iterable[Triple] = (), axioms: Iterable[Triple] = ()) -> "Proof":
        return cls(tuple(dict.fromkeys(facts)), tuple(dict.fromkeys(axioms)))

    def __add__(self, other: "Proof") -> "Proof":
        return Proof.of(self.facts + other.facts, self.axioms + other.axioms)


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
    """Stated triples that break an axiom. `kind` is disjoint, functional, asymmetric or irreflexive."""

    kind: str
    individual: str
    proof: Proof
