"""Facts, axioms and proofs in words."""

import math
from collections.abc import Callable, Sequence

from kelpie_sem.kg.names import local_name
from kelpie_sem.kg.roles import ends
from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import BUILT_IN, OWL, TYPE
from kelpie_sem.semantics.proof import Proof
from kelpie_sem.semantics.schema import UNNAMED

Label = Callable[[str], str]

_AXIOMS = {
    "subClassOf": "{s} is a subclass of {o}",
    "equivalentClass": "{s} is equivalent to {o}",
    "subPropertyOf": "{s} implies {o}",
    "equivalentProperty": "{s} is equivalent to {o}",
    "inverseOf": "{s} is the inverse of {o}",
    "domain": "{s} has the domain {o}",
    "range": "{s} has the range {o}",
    "unionOf": "{s} includes {o}",
    "disjointUnionOf": "{s} includes {o}",
    "intersectionOf": "{s} lies within {o}",
    "disjointWith": "{s} is disjoint with {o}",
    "complementOf": "{s} is the complement of {o}",
    "propertyDisjointWith": "{s} excludes {o}",
    "propertyChainAxiom": "{s} follows from a chain with {o}",
}


def percent(share: float) -> str:
    """An estimate is never rounded to certainty, nor a small share to nothing."""
    if 0 < share < 0.095:
        return f"{share:.1%}" if share >= 0.001 else "under 0.1%"
    return f"{share:.0%}" if share <= 0.99 or share == 1 else "99%"


def chance(confidence: float) -> str:
    """It is rounded down, so that what falls short of a threshold never reads as if it had reached it."""
    return f"{min(max(math.floor(100 * confidence), 1), 99)}%"


def link(triple: Triple, label: Label) -> str:
    s, p, o = ("something" if term == UNNAMED else label(term) for term in triple)
    return f"{s} → {'is a' if triple.predicate == TYPE else p} → {o}"


def axiom(triple: Triple, label: Label) -> str:
    s, o = ("an unnamed expression" if term == UNNAMED else f"“{label(term)}”" for term in ends(triple))
    if triple.predicate == TYPE:
        trait = triple.object.removeprefix(OWL).removesuffix("Property").replace("InverseF", "inverse f")
        return f"{s} is {trait.lower()}"
    return _AXIOMS[local_name(triple.predicate)].format(s=s, o=o) if triple.predicate.startswith(BUILT_IN) else s


def proof_steps(proof: Proof, label: Label) -> list[str]:
    return [*(link(fact, label) for fact in proof.facts), *(axiom(each, label) for each in proof.axioms)]


def path(facts: Sequence[Triple], label: Label) -> str:
    return " and ".join(link(fact, label) for fact in facts)
