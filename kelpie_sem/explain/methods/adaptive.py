"""The adaptive method: the shortest edit that is likely to survive retraining, or else why there is none."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import ClassVar

from kelpie_sem.explain.context import Context
from kelpie_sem.explain.explanation import Obstacle
from kelpie_sem.explain.methods.base import Search
from kelpie_sem.explain.methods.filtering import FilteringMethod
from kelpie_sem.explain.methods.growing import GrowingSearch
from kelpie_sem.explain.shares import Facts
from kelpie_sem.kg.index import Fact
from kelpie_sem.kg.roles import other_end
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.popularity import AverageAskers
from kelpie_sem.relevance.question import Mode, Question
from kelpie_sem.semantics.quotient import group

_MOST_HYPOTHESES = 40


@dataclass(frozen=True)
class Adaptive(FilteringMethod):
    """Searches the facts of both ends, and hypotheses, on the confidence. docs/methods.md describes it."""

    modes: ClassVar = tuple(Mode)
    has_a_paper: ClassVar = False

    prefilter: str = "semantic"
    keep: int = 100
    quotient: str = "simulation"

    def search(self, question: Question, context: Context) -> Search:
        row, stated = question.row, context.kg.stated
        own = self.promising_facts(context)
        items = list(self._items(context, own, row.entity))

        items += filter(None, [frozenset(context.start)])

        # A few facts fewer do nothing to a hub, so only a lesser answer's own facts are tried.
        of_answer = stated.facts_about(row.answer) if stated.degrees[row.answer] <= self.keep else []
        if question.mode is not Mode.SUFFICIENT and row.answer != row.entity:
            items += self._items(context, list(context.allowed(of_answer)), row.answer)

        added = own if question.mode is Mode.SUFFICIENT else []
        if question.mode in (Mode.IMPROVE, Mode.WORSEN):
            # A rival that is stated leaves the ranking, which would widen the margin for nothing.
            most = min(self.keep, _MOST_HYPOTHESES)
            added = self.promising_hypotheses(context, most, lambda fact: not row.is_answered_by(fact))
            items += self._items(context, added, row.entity)

        def is_allowed(edit: Edit) -> bool:
            """An answer with no facts would not be in the graph at all, which explains nothing."""
            empties_answer = bool(of_answer) and set(edit.removed).issuperset(of_answer)
            return not empties_answer and context.is_consistent(edit)

        has_all_facts = question.mode.lowers and len(own) == stated.fact_count(row.entity)
        search = GrowingSearch(items, frozenset(added), context.max_facts, is_allowed)
        found = yield from search.run(everything=frozenset(own if has_all_facts else ()))
        if not found.trials:
            context.notes.append("There is no fact to cite.")
        if found.obstacle is Obstacle.SPREAD and question.mode.lowers:
            (for_average,) = context.shared(AverageAskers, context.kg, context.network).standings([question])
            if for_average.rank == 1:
                return found._replace(obstacle=Obstacle.POPULARITY)
        return found

    def _items(self, context: Context, facts: Sequence[Fact], end: int) -> Iterator[Facts]:
        """Yield what is worth trying as one move: each fact, all the facts that lead to one neighbour (each alone
        would be covered for by the others), and each quotient triple.
        """
        by_neighbour = defaultdict(list)
        for fact in facts:
            by_neighbour[other_end(fact, end)].append(fact)
            yield frozenset([fact])
        yield from map(frozenset, by_neighbour.values())
        yield from map(frozenset, group(context.reasoner, facts, self.quotient, end))
