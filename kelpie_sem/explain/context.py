"""What a search may use while it explains one prediction."""

from collections.abc import Callable, Hashable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import Any

import numpy as np

from kelpie_sem.explain.trials import Trial
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.models.base import Model
from kelpie_sem.predict.chances import Chances
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.question import Mode, Question
from kelpie_sem.semantics.reasoner import Reasoner

_FACTS_OF_A_HUB = 1000


@dataclass(frozen=True)
class Exclusions:
    """What the user does not want cited."""

    facts: frozenset[Fact] = frozenset()
    relations: frozenset[int] = frozenset()
    links_between_ends: bool = False  # of the prediction

    def allow(self, row: Row, fact: Fact) -> bool:
        """The prediction is never its own explanation."""
        if fact in self.facts or fact[1] in self.relations or fact == row.fact:
            return False
        return not (self.links_between_ends and row.is_linked_by(fact))


@dataclass
class Context:
    """A search's view of one question. A fact is three ids, which `kg.triple` turns into the user's terms."""

    question: Question
    reasoner: Reasoner
    network: Model
    chances: Chances
    random: np.random.Generator  # this prediction's own, so that its explanation does not depend on its company
    exclusions: Exclusions = Exclusions()
    seed: int = 0  # for what all predictions share
    max_facts: int | None = None
    alternatives: int = 3  # how many next-best candidates are worth trying
    start: tuple[Fact, ...] = ()  # the best edit of the method that went before, if any
    has_successor: bool = False  # whether another method goes on if this one finds nothing that holds
    tried: dict[Edit, Trial] = field(default_factory=dict)  # by this search, and by one that went before
    notes: list[str] = field(default_factory=list)  # for the reader; say here why nothing was found
    tools: dict[Hashable, Any] = field(default_factory=dict)

    @property
    def kg(self) -> KnowledgeGraph:
        return self.reasoner.kg

    @property
    def is_about_a_hub(self) -> bool:
        """Whether the asker has so many facts that a few fewer hardly move it."""
        return bool(self.kg.stated.degrees[self.question.row.entity] > _FACTS_OF_A_HUB)

    def shared[Tool](self, make: Callable[..., Tool], *arguments: Hashable) -> Tool:
        """Return `make(*arguments)`, made once for all the predictions of this explainer."""
        key = (make, *arguments)
        if key not in self.tools:
            self.tools[key] = make(*arguments)
        return self.tools[key]

    def allowed(self, facts: Iterable[Fact]) -> Iterator[Fact]:
        """Leave out the prediction, and what the user excludes."""
        return (fact for fact in facts if self.exclusions.allow(self.question.row, fact))

    def own_facts(self) -> list[Fact]:
        """Return the asker's facts that may be cited."""
        facts = list(self.allowed(self.kg.stated.facts_about(self.question.row.entity)))
        if not facts:
            self.notes.append(
                "There is no fact to cite: all that the subject has are excluded, or the prediction itself."
            )
        return facts

    def edit(self, facts: Iterable[Fact]) -> Edit:
        """Return the edit that cites these stated facts: it removes them or, in the sufficient mode, copies them."""
        return Edit(added=tuple(facts)) if self.question.mode is Mode.SUFFICIENT else Edit(removed=tuple(facts))

    def is_consistent(self, edit: Edit) -> bool:
        """Hypotheses that are each possible may still exclude one another."""
        return self.question.mode is Mode.SUFFICIENT or self.reasoner.compatible(edit.added)
