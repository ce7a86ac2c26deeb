"""What an audit returns."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field

from kelpie_sem.kg.roles import Side
from kelpie_sem.kg.terms import Triple
from kelpie_sem.printing import Tabular
from kelpie_sem.reasons.reason import Reason
from kelpie_sem.semantics.proof import Violation


@dataclass(frozen=True)
class Suspect:
    """A stated fact that may be wrong. Its `rank` is that of a model that was trained without it."""

    triple: Triple
    probability: float | None  # that it is true; None where the graph is too small to tell
    violation: Violation | None = None  # of the ontology, which it has a part in
    side: Side = Side.OBJECT  # the end that is ranked and replaced
    rank: int | None = None
    instead: Triple | None = None  # the best answer in its place, if that model has a better one
    is_instead_stated: bool = False  # as a second answer, where there is usually one
    because: tuple[Reason, ...] = ()  # the best rule for `instead`; the model has no part in choosing it
    support: Reason | None = None  # the best rule for the fact itself
    lacks: Triple | None = None  # a fact that nearly always comes with one like it
    misplaced: tuple[Side, ...] = ()  # the ends that are unlike the others at that end of the relation
    labels: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)

    def label(self, term: str) -> str:
        return self.labels.get(term, term)

    def terms(self) -> set[str]:
        proof = (*self.violation.proof.facts, *self.violation.proof.axioms) if self.violation else ()
        of_reasons = (reason.terms() for reason in filter(None, [*self.because, self.support]))
        return set(self.triple).union(self.instead or (), self.lacks or (), *proof, *of_reasons)


class Suspects(Tabular[Suspect]):
    """The most doubtful first."""

    def __init__(self, suspects: Iterable[Suspect] = (), judged: int = 0, violations: int = 0) -> None:
        super().__init__(suspects)
        self.judged = judged  # facts; 0 if the graph is too small
        self.violations = violations  # of the ontology, in the whole graph
