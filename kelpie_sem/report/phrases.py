"""Facts, axioms and proofs in words."""

import math
from collections.abc import Callable, Sequence

from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import TYPE
from kelpie_sem.semantics.expressions import UNNAMED
from kelpie_sem.semantics.proof import Proof

Label = Callable[[str], str]


def percent(share: float) -> str:
    """An estimate is never rounded to certainty, nor a small share to nothing."""
    if 0 < share < 0.095:
        return f"{share:.1%}" if share >= 0.001 else "under 0.1%"
    return f"{share:.0%}" if share <= 0.99 or share == 1 else "99%"


def chance(confidence: float) -> str:
    """It is rounded down, so that what falls short of a threshold never reads as if it had reached it."""
    return f"{min(max(math.floor(100 * confidence), 1), 99)}%"


def name(term: str, label: Label) -> str:
    return "something" if term == UNNAMED else label(term)


def link(triple: Triple, label: Label) -> str:
    s, p, o = (name(term, label) for term in triple)
    return f"{s} → {'is a' if triple.predicate == TYPE else p} → {o}"


def proof_steps(proof: Proof, label: Label) -> list[str]:
    """Membership of an unnamed class is among the sentences. A proof that 0.1.0 stored has no sentences."""
    facts = [fact for fact in proof.facts if fact[1:] != (TYPE, UNNAMED)]
    return [*(link(fact, label) for fact in facts), *(proof.sentences or (link(each, label) for each in proof.axioms))]


def path(facts: Sequence[Triple], label: Label) -> str:
    return " and ".join(link(fact, label) for fact in facts)
