"""The adaptive method's search: grow an edit on its evidence until it is accepted."""

from collections.abc import Callable, Generator, Iterable, Sequence

from kelpie_sem.explain.explanation import Obstacle
from kelpie_sem.explain.methods.base import Found, Search
from kelpie_sem.explain.shares import Facts
from kelpie_sem.explain.trials import Trial
from kelpie_sem.relevance.confidence import EVEN, IN_REACH
from kelpie_sem.relevance.edits import Edit

SHORT = 4  # facts: up to here the search is a beam, and a best effort lists no more unless asked to
LONGEST = 24  # facts, unless the user sets a cap

_BEAM = 2
_TRIED = 32  # the most promising items, which each round tries
_STRIDE = 1.5  # past the beam, each round makes the edit so many times as long; that keeps the rounds few
_RUNG = 1.3
_FEW = 12  # items
_NOTHING: Facts = frozenset()

type Steps[Result] = Generator[list[Edit], list[Trial], Result]


class GrowingSearch:
    """An item is a set of facts that is tried as one move. Those among `added` are put in, and the rest taken out."""

    def __init__(
        self, items: Iterable[Facts], added: Facts, max_facts: int | None, is_allowed: Callable[[Edit], bool]
    ) -> None:
        self._added = added
        self._is_allowed = is_allowed
        self._longest = max_facts or LONGEST
        self._longest_best_effort = max_facts or SHORT
        # The evidence that each item gained for each of its facts, when it was last tried.
        self._gains = {item: 0.0 for item in items if len(item) <= self._longest}
        self._trials: dict[Facts, Trial] = {}  # those that this search has visited

    def run(self, everything: Facts = _NOTHING) -> Search:
        """`everything` is all the asker's facts. No small step leads towards it, so it is tried outright."""
        yield from self._extend([_NOTHING], list(self._gains))
        if not self._best(self._longest):
            return Found()
        ladder = self._ladder()
        yield from self._try([*ladder, *([everything] if 0 < len(everything) <= self._longest else [])])
        self._longest = min([self._longest, *map(len, filter(self._is_accepted, filter(None, self._trials)))])

        facts = yield from self._grow()
        if not self._is_accepted(facts):
            facts = self._best(self._longest_best_effort)
        others = [trial for tried, trial in self._trials.items() if tried and tried != facts]
        return Found(
            [self._trials[facts], *sorted(others, key=_shortest_accepted_first)], obstacle=self._obstacle(facts)
        )

    def _obstacle(self, facts: Facts) -> Obstacle | None:
        best, unedited = self._trials[facts], self._trials[_NOTHING]
        if best.accepted or not best.is_open:
            return None
        if unedited.confidence >= EVEN:
            return Obstacle.SEED
        return Obstacle.SPREAD if best.confidence < EVEN else None

    def _grow(self) -> Steps[Facts]:
        """Return the first accepted set of facts, or else the best one."""
        widest_beam = min(SHORT, self._longest) if self._is_in_reach(SHORT) else 1
        for size in range(1, widest_beam + 1):
            ranked = self._ranked(facts for facts in self._trials if len(facts) == size)
            if accepted := list(filter(self._is_accepted, ranked)):
                return accepted[0]
            if size < widest_beam:
                yield from self._extend(ranked[:_BEAM], self._promising())

        facts = self._best(SHORT)
        limit = self._longest if self._trials[_NOTHING].is_open else min(self._longest, self._longest_best_effort)
        while len(facts) < limit and not self._is_accepted(facts) and self._is_in_reach(limit):
            yield from self._extend([facts], self._promising(beyond=facts))
            grown = self._stride(facts, limit)
            if grown == facts:
                break
            facts = grown
            yield from self._try([facts])
        return min(self._ranked(filter(self._is_accepted, self._trials)), key=len, default=facts)

    def _ladder(self) -> list[Facts]:
        """Return ever longer edits of the items that do most alone. They show cheaply what is in reach."""
        rungs = [_NOTHING]
        for item in sorted(self._gains, key=lambda item: -self._gains[item]):
            grown = rungs[-1] | item
            if self._gains[item] > 0 and len(rungs[-1]) < len(grown) <= self._longest:
                rungs += [grown] if self._is_allowed(self._edit(grown)) else []
        kept = rungs[:1]
        for rung in rungs[1:]:
            if len(rung) <= SHORT or len(rung) >= _RUNG * len(kept[-1]) or rung is rungs[-1]:
                kept.append(rung)
        return kept

    def _is_in_reach(self, most: int) -> bool:
        """Tell whether a search might find an accepted edit of so many facts. Few items are always worth one."""
        return len(self._gains) <= _FEW or self._trials[self._best(most)].confidence >= IN_REACH

    def _stride(self, facts: Facts, limit: int) -> Facts:
        """Return the facts with several of the most promising items added at once."""
        grown = facts
        for item in self._promising(beyond=facts):
            if self._gains[item] <= 0 or len(grown) >= _STRIDE * len(facts):
                break
            if len(grown | item) <= limit and self._is_allowed(self._edit(grown | item)):
                grown |= item
        return grown

    def _extend(self, starts: Sequence[Facts], items: Sequence[Facts]) -> Steps[None]:
        """Try each item on each start, and note what it gains on the first."""
        moves = [(start, item) for start in starts for item in items if len(start) < len(start | item) <= self._longest]
        yield from self._try([*starts, *(start | item for start, item in moves)])
        for start, item in reversed(moves):
            if trial := self._trials.get(start | item):
                self._gains[item] = (trial.evidence - self._trials[start].evidence) / len(item - start)

    def _try(self, candidates: Iterable[Facts]) -> Steps[None]:
        """Have the allowed candidates tried."""
        allowed = {facts: edit for facts in candidates if self._is_allowed(edit := self._edit(facts))}
        trials = yield list(allowed.values())
        self._trials.update(zip(allowed, trials, strict=True))

    def _is_accepted(self, facts: Facts) -> bool:
        return facts in self._trials and self._trials[facts].accepted

    def _promising(self, beyond: Facts = _NOTHING) -> list[Facts]:
        unused = [item for item in self._gains if not item <= beyond]
        return sorted(unused, key=lambda item: -self._gains[item])[:_TRIED]

    def _ranked(self, candidates: Iterable[Facts]) -> list[Facts]:
        return sorted(candidates, key=lambda facts: -self._trials[facts].evidence)

    def _best(self, most: int) -> Facts:
        short_enough = (facts for facts in self._trials if 0 < len(facts) <= most)
        return max(short_enough, key=lambda facts: self._trials[facts].evidence, default=_NOTHING)

    def _edit(self, facts: Facts) -> Edit:
        return Edit(removed=tuple(sorted(facts - self._added)), added=tuple(sorted(facts & self._added)))


def _shortest_accepted_first(trial: Trial) -> tuple[float, float]:
    return len(trial.facts) if trial.accepted else float("inf"), -trial.evidence
