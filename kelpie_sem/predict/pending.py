"""A list whose items are chosen, but not yet worked out. It can be worked out whole, or a part at a time."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Row
from kelpie_sem.kg.roles import Side
from kelpie_sem.kg.terms import Triple
from kelpie_sem.memory import exhaustion_as_error
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.progress import Advance, progress
from kelpie_sem.semantics.reasoner import Reasoner

AT_ONCE = 128  # items that share each call of the engine


class Unanswerable(NamedTuple):
    """A triple that names a term which the graph lacks. Its item only says so."""

    triple: Triple
    reason: str
    side: Side


def asked_about[Asked](
    kg: KnowledgeGraph, triples: Iterable[Sequence[str]], side: str, ask: Callable[[Row], Asked]
) -> list[Asked | Unanswerable]:
    return [ask(each) if isinstance(each, Row) else Unanswerable(*each, Side(side)) for each in kg.rows(triples, side)]


class Answerer[Asked, Item](ABC):
    """Turns what is asked into explanations or predictions.

    Another process gets its equal from `type(answerer)(reasoner, model, **answerer.keywords)`.
    """

    item_type: ClassVar[type]
    part_size: ClassVar[int]  # items in one step of a long list
    doing: str  # for the progress bar
    reasoner: Reasoner
    model: TrainedModel
    keywords: dict[str, Any]

    @abstractmethod
    def identity(self) -> object | None:
        """Return, as JSON, all that decides the items besides the graph and the model. None if that is unknown."""

    @abstractmethod
    def _answer_together(self, asked: list[Asked], advance: Advance) -> list[Item]: ...

    @abstractmethod
    def _unanswered(self, unknown: Unanswerable) -> Item: ...

    @exhaustion_as_error()
    def answer(self, asked: Sequence[Asked | Unanswerable]) -> list[Item]:
        known = [each for each in asked if not isinstance(each, Unanswerable)]
        items: list[Item] = []
        with progress(self.doing, len(known)) as advance:
            for start in range(0, len(known), AT_ONCE):
                items += self._answer_together(known[start : start + AT_ONCE], advance)
        answered = iter(items)
        return [self._unanswered(each) if isinstance(each, Unanswerable) else next(answered) for each in asked]


@dataclass(frozen=True)
class Pending[Item]:
    """What the `select_` methods return, and `stream` takes."""

    asked: Sequence[Any]
    answerer: Answerer[Any, Item]
    left_out: Mapping[str, int] | None = None  # as in `Predictions`

    def __len__(self) -> int:
        return len(self.asked)

    def whole(self) -> list[Item]:
        return self.answerer.answer(self.asked)
