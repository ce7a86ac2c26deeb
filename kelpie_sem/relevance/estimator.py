"""The contract between the engine and whatever makes vectors for an edited graph."""

from collections.abc import Collection, Iterable, Sequence
from typing import NamedTuple, Protocol, runtime_checkable

from torch import Tensor

from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.models.base import Model
from kelpie_sem.relevance.edits import Edit


class Mimicry(NamedTuple):
    """How a method wants its mimics made. The default is Kelpie's. An estimator that makes none ignores it."""

    both_ends: bool = False  # the answer has a mimic for every edit that touches it, even through the asker
    discount_echoes: bool = False  # a neighbour counts for less if it is known mostly through the entity


class Job(NamedTuple):
    """A row, and the edits after which its vectors are wanted."""

    row: Row
    edits: Sequence[Edit]


class Slot(NamedTuple):
    """One edit of one job, by position."""

    job: int
    edit: int


class Estimate(NamedTuple):
    """The vectors for some slots. They share a network, which has every vector but the askers'."""

    network: Model
    slots: Sequence[Slot]
    askers: Tensor  # (slots, width)
    answer_shifts: Tensor | None = None  # (slots,): what to add to the answer's score, as its own vector moves too
    blank: Collection[Slot] = ()  # where an end has no facts left
    noise: Collection[Slot] = ()  # those of them for which the ranking therefore means nothing


@runtime_checkable
class Estimator(Protocol):
    """Says what a model's vectors would be, had it been trained on an edited graph. The engine ranks with them."""

    def estimate(self, jobs: Sequence[Job], mimicry: Mimicry) -> Iterable[Estimate]:
        """Yield estimates that together cover every slot of every job."""

    def sees(self, row: Row, fact: Fact) -> bool:
        """Tell whether an edit of this fact has any part in the estimates for this row."""
