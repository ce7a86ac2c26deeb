"""What an explanation method provides."""

import dataclasses
from collections.abc import Generator, Sequence
from typing import Any, ClassVar, NamedTuple

from kelpie_sem.explain.context import Context
from kelpie_sem.explain.explanation import Hypothesis, Obstacle, Path
from kelpie_sem.explain.trials import Trial
from kelpie_sem.kg.index import Fact
from kelpie_sem.models.base import Model
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.question import Mode, Question
from kelpie_sem.semantics.reasoner import Reasoner


class Found(NamedTuple):
    """What a search ends with: the trials that it visited, its choice first."""

    trials: Sequence[Trial] = ()
    paths: Sequence[Path] = ()  # for a method of paths: the first ones are those of the trials, in their order
    obstacle: Obstacle | None = None
    hypotheses: Sequence[Hypothesis] = ()  # in place of trials, for a method that proves; the best first


# A search yields the candidates that it wants tried, and is sent their trials. So many searches can share
# each call of the engine, and none of them knows how relevance is estimated. An edit that comes again
# gets the trial that it had, at no cost.
Search = Generator[list[Edit], list[Trial], Found]


class Method:
    """A way to find the facts behind a prediction. If it is a dataclass, its fields are its options."""

    modes: ClassVar[Sequence[Mode]] = (Mode.NECESSARY,)  # the first is the default
    has_a_paper: ClassVar[bool] = True  # so that `as_published` applies
    prunes: ClassVar[bool] = True  # whether the spare facts of an accepted edit are dropped

    quotient: str = "none"  # by which its facts are grouped for the reader

    def search(self, question: Question, context: Context) -> Search:
        """Yield lists of edits to have them tried, and return the trials that count, the best first."""
        raise NotImplementedError

    def successor(self, mode: Mode) -> Method | None:
        """Return the method that goes on where this one finds nothing that holds."""
        return None

    def facts_for_reasons(self, context: Context) -> list[Fact] | None:
        """Return the asker's facts that a reason may start with, or None for any."""
        return None

    def suits(self, reasoner: Reasoner, relation: int) -> bool:
        """Tell whether it can explain links of a relation. Those are preferred when the user names none."""
        return True

    def check(self, mode: Mode) -> None:
        """Raise KelpieError for options that are wrong, or that do not suit the mode."""

    def check_model(self, name: str, architecture: type[Model]) -> None:
        """Raise KelpieError for a model that the method cannot work with."""

    @property
    def uses_classes(self) -> bool:
        """Whether it does worse on a graph without classes, which the reader is then told."""
        return self.quotient != "none"


def options_of(kind: type[Method]) -> dict[str, Any]:
    """Return a method's own options, with their defaults."""
    return {each.name: each.default for each in dataclasses.fields(kind)} if dataclasses.is_dataclass(kind) else {}
