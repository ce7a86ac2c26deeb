"""What a Predictor returns."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

from kelpie_sem.kg.roles import Side
from kelpie_sem.kg.terms import Triple
from kelpie_sem.printing import Tabular
from kelpie_sem.reasons.reason import Reason
from kelpie_sem.semantics.proof import Entailment


@dataclass(frozen=True)
class Prediction:
    """A triple with its score and filtered rank, and what the ontology says of it.

    `probability` is the chance that the triple is true; a stated one has none. `plausible` is its
    classification by the score alone. Both need a model that was validated. A triple with an unknown
    term has only a `note` that says so. An estimate from supposed facts says that in its `note`.
    """

    triple: Triple
    score: float | None = None
    rank: int | None = None
    probability: float | None = None
    plausible: bool | None = None
    entailment: Entailment | None = None
    note: str | None = None
    labels: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)
    side: Side = Side.OBJECT  # the end that is ranked, and that the reasons lead to
    because: tuple[Reason, ...] = ()
    is_popular: bool = False  # there is no reason, and a typical entity gets this answer too

    def label(self, term: str) -> str:
        return self.labels.get(term, term)

    def terms(self) -> set[str]:
        """Return all that needs a label."""
        proof = (*self.entailment.proof.facts, *self.entailment.proof.axioms) if self.entailment else ()
        return set(self.triple).union(*proof, *(reason.terms() for reason in self.because))


class Predictions(Tabular[Prediction]):
    """A list of new links also counts those of the model's best answers that it leaves out as nothing new."""

    def __init__(self, predictions: Iterable[Prediction] = (), left_out: Mapping[str, int] | None = None) -> None:
        super().__init__(predictions)
        self.left_out = left_out  # how many are "restating" and "entailed"; None for a query or given triples


def left_out_of(predictions: Sequence[Prediction]) -> Mapping[str, int] | None:
    """A plain list, such as a user's choice from one of ours, counts none."""
    return getattr(predictions, "left_out", None)
