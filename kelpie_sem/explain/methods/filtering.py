"""What the methods that start with a Pre-Filter share."""

import itertools
from collections.abc import Callable
from dataclasses import dataclass, replace

from kelpie_sem.errors import check_choice, check_range
from kelpie_sem.explain.candidates.hypotheses import TripleBuilder
from kelpie_sem.explain.candidates.prefilters import PREFILTERS, PreFilter
from kelpie_sem.explain.context import Context
from kelpie_sem.explain.methods.base import Method, options_of
from kelpie_sem.kg.index import Fact
from kelpie_sem.relevance.question import Mode
from kelpie_sem.rules.miner import Miner
from kelpie_sem.semantics.quotient import QUOTIENTS
from kelpie_sem.semantics.semantic_score import SCORES

_MOST_HYPOTHESES = 2000  # without a Pre-Filter


@dataclass(frozen=True)
class FilteringMethod(Method):
    """Its candidates are the `keep` facts, or hypotheses, whose other ends the Pre-Filter likes best."""

    prefilter: str = "topology"
    semantic_score: str = "exact"
    keep: int = 20

    def check(self, mode: Mode) -> None:
        check_choice("prefilter", self.prefilter, PREFILTERS)
        check_choice("semantic_score", self.semantic_score, SCORES)
        check_choice("quotient", self.quotient, QUOTIENTS)
        check_range(1, keep=self.keep)

    @property
    def uses_classes(self) -> bool:
        return self.prefilter == "semantic" or self.quotient != "none"

    def promising_facts(self, context: Context) -> list[Fact]:
        row, facts = context.question.row, context.own_facts()
        if self.prefilter != "rules" or len(facts) <= self.keep:
            return self._prefilter(context).keep(row, facts, self.keep)
        strengths = context.shared(Miner, context.kg.stated).strengths(row)
        nearest_first = self._prefilter(context).ordered(row, facts)
        return sorted(nearest_first, key=lambda fact: -strengths.get(fact, 0))[: self.keep]

    def facts_for_reasons(self, context: Context) -> list[Fact] | None:
        """The rules are the reasons' own Pre-Filter. One that the user sets narrows them further."""
        defaults = options_of(type(self))
        if self.prefilter == "rules" or (self.prefilter, self.keep) == (defaults["prefilter"], defaults["keep"]):
            return None
        return self.promising_facts(replace(context, notes=[]))

    def promising_hypotheses(
        self, context: Context, most: int, is_wanted: Callable[[Fact], bool] = lambda _fact: True
    ) -> list[Fact]:
        row = context.question.row
        proposed = context.shared(TripleBuilder, context.reasoner).propose(row, self._prefilter(context).costs(row))
        wanted = context.allowed(filter(is_wanted, proposed))
        facts = list(itertools.islice(wanted, _MOST_HYPOTHESES if self.prefilter == "none" else most))
        if not facts:
            context.notes.append(
                "There is no fact to propose: each link that the subject's classes allow is known or ruled out."
            )
        return facts

    def _prefilter(self, context: Context) -> PreFilter:
        kind = "topology" if self.prefilter == "rules" else self.prefilter  # it orders what no rule speaks of
        return context.shared(PreFilter, context.reasoner, kind, self.semantic_score)
