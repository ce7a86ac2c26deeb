"""Kelpie and its family: a Pre-Filter, a quotient, and a builder that combines what they leave."""

import math
from dataclasses import dataclass
from numbers import Real
from typing import ClassVar

from kelpie_sem.errors import KelpieError
from kelpie_sem.explain.context import Context
from kelpie_sem.explain.methods.adaptive import Adaptive
from kelpie_sem.explain.methods.base import Found, Search
from kelpie_sem.explain.methods.builder import Builder
from kelpie_sem.explain.methods.filtering import FilteringMethod
from kelpie_sem.kg.index import Fact
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.question import Mode, Question
from kelpie_sem.semantics.quotient import group

# All relevances of a hub are alike, so the papers' rule would never leave a size.
_VISITS_FOR_A_HUB = 32


@dataclass(frozen=True)
class K1(FilteringMethod):
    """The one most relevant item: the first step of Kelpie's builder (Rossi et al., 2022)."""

    modes: ClassVar = tuple(Mode)

    quotient: str = "none"

    def search(self, question: Question, context: Context) -> Search:
        items = self.items(context)
        if not items:
            return Found()
        return (yield from Builder(items, largest=1).search())

    def items(self, context: Context) -> list[Edit]:
        """Return an edit for each quotient triple. One that could never be cited whole is split into its facts."""
        facts = self.candidates(context)
        items = []
        for members in group(context.reasoner, facts, self.quotient, context.question.row.entity):
            whole = self.edit(context, members)
            if len(members) <= (context.max_facts or math.inf) and context.is_consistent(whole):
                items.append(whole)
            else:
                items += [self.edit(context, (fact,)) for fact in members]
        return items

    def candidates(self, context: Context) -> list[Fact]:
        return self.promising_facts(context)

    def edit(self, context: Context, facts: tuple[Fact, ...]) -> Edit:
        return context.edit(facts)


@dataclass(frozen=True)
class Kelpie(K1):
    """Combinations of up to four of the asker's facts (Rossi et al., 2022)."""

    threshold: float | None = None  # the relevance that ends the search; by default the papers'

    def check(self, mode: Mode) -> None:
        super().check(mode)
        if self.threshold is not None and not (isinstance(self.threshold, Real) and math.isfinite(self.threshold)):
            raise KelpieError("threshold must be a finite number.")

    def search(self, question: Question, context: Context) -> Search:
        items = self.items(context)
        if not items:
            return Found()
        builder = Builder(
            items,
            threshold=_published_threshold(question) if self.threshold is None else self.threshold,
            chance=context.random.random,
            max_facts=context.max_facts,
            is_allowed=context.is_consistent,
            most_visits=_VISITS_FOR_A_HUB if context.is_about_a_hub else None,
            may_give_up=context.has_successor,
        )
        return (yield from builder.search())


@dataclass(frozen=True)
class KelpiePlusPlus(Kelpie):
    """Kelpie with the semantic Pre-Filter, over quotient triples (Barile, d'Amato and Fanizzi, 2024)."""

    prefilter: str = "semantic"
    quotient: str = "simulation"

    def successor(self, mode: Mode) -> Adaptive | None:
        if mode is not Mode.NECESSARY:
            return None
        keep = Adaptive.keep if self.keep == KelpiePlusPlus.keep else self.keep
        return Adaptive(self.prefilter, self.semantic_score, keep, self.quotient)


@dataclass(frozen=True)
class Imagine(Kelpie):
    """Kelpie's builder over hypotheses, which are added (Barile, d'Amato and Fanizzi, 2024)."""

    modes: ClassVar = (Mode.IMPROVE, Mode.WORSEN)

    def check(self, mode: Mode) -> None:
        super().check(mode)
        if self.prefilter == "rules":
            raise KelpieError("The prefilter rules orders stated facts, and the method imagine proposes new ones.")

    def facts_for_reasons(self, context: Context) -> None:
        """Its Pre-Filter is for hypotheses."""

    @property
    def uses_classes(self) -> bool:
        return True

    def candidates(self, context: Context) -> list[Fact]:
        return self.promising_hypotheses(context, self.keep)

    def edit(self, context: Context, facts: tuple[Fact, ...]) -> Edit:
        return Edit(added=facts)


def _published_threshold(question: Question) -> float:
    """Against a foil the rank is 1 or 2, so the threshold then just tells a change from none."""
    if question.foil is not None:
        return 1 if question.mode.lowers else 0.5
    return 5 if question.mode.lowers else 0.9
