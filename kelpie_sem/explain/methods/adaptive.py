"""The adaptive search: grow an edit on the margin until it is likely to survive retraining, then prune it."""

from collections.abc import Callable, Generator, Iterable, Sequence
from typing import TypeVar

from kelpie_sem.explain.case import Found, Search, Trial
from kelpie_sem.explain.shares import Facts, shares_of, subsets_for_shares
from kelpie_sem.relevance.edits import Edit

SHORT = 4  # facts: up to here the search is a beam, and a best effort lists no more unless asked to
LONGEST = 24  # facts, unless the user sets a cap

_BEAM = 2
_TRIED = 32  # the most promising items, which each round tries
_EVEN = 0.5  # a chance

Result = TypeVar("Result")
Steps = Generator[list[Edit], list[Trial], Result]


class AdaptiveSearch:
    """An item is a set of facts that is worth trying as one move: a single fact, all the facts that lead to
    one neighbour (each alone would be covered for by the others), or a quotient triple.
    """

    def __init__(
        self, items: Iterable[Facts], added: Facts, max_facts: int | None, allowed: Callable[[Edit], bool]
    ) -> None:
        self._added, self._allowed = added, allowed
        self._cap, self._shown = max_facts or LONGEST, max_facts or SHORT
        self._gains = {item: 0.0 for item in items if len(item) <= self._cap}  # of evidence a fact, when last tried
        self._trials: dict[Facts, Trial] = {}

    def run(self, everything: Facts = frozenset()) -> Search:
        """`everything` is all the subject's facts. No small step leads towards it, so it is tried outright."""
        yield from self._extend([frozenset()], list(self._gains))
        if not (facts := self._best(self._cap)):
            return Found()
        if 0 < len(everything) <= self._cap:
            tried = yield from self._try([everything])
            self._cap = len(everything) if tried and self._trials[everything].accepted else self._cap
        unedited = self._trials[frozenset()]
        reason = "seed" if unedited.confidence >= _EVEN else None
        facts = yield from self._grow(may_stop=not reason)
        if self._trials[facts].accepted and not reason:
            facts = yield from self._prune(facts)
        else:
            facts = self._best(self._shown)
            reason = reason or ("spread" if self._trials[facts].confidence < _EVEN else None)
        yield from self._try(subsets_for_shares(facts))
        shares = shares_of(facts, {tried: trial.evidence for tried, trial in self._trials.items()})
        others = (trial for tried, trial in self._trials.items() if tried and tried != facts)
        ordered = [
            self._trials[facts],
            *sorted(others, key=lambda t: (not t.accepted, len(t.facts) * t.accepted, -t.evidence)),
        ]
        return Found(
            [trial._replace(accepted=False) for trial in ordered] if reason else ordered, shares=shares, reason=reason
        )

    def _grow(self, may_stop: bool) -> Steps[Facts]:
        """Return the first accepted set of facts, or else the best one."""
        for size in range(1, min(SHORT, self._cap) + 1):
            ranked = self._ranked(facts for facts in self._trials if len(facts) == size)
            if may_stop and (accepted := [facts for facts in ranked if self._trials[facts].accepted]):
                return accepted[0]
            yield from self._extend(ranked[:_BEAM] if size < min(SHORT, self._cap) else [], self._promising())
        facts = self._best(SHORT)
        limit = self._cap if may_stop else min(self._cap, self._shown)
        while len(facts) < limit and not (may_stop and self._trials[facts].accepted):
            yield from self._extend([facts], self._promising(facts))
            grown = facts
            for item in self._promising(facts):  # a stride of half the length keeps the rounds few
                fits = len(grown | item) <= limit and self._allowed(self._edit(grown | item))
                if fits and self._gains[item] > 0 and len(grown) < 1.5 * len(facts):
                    grown |= item
            if grown == facts:
                break
            yield from self._try([facts := grown])
        accepted = [facts for facts, trial in self._trials.items() if trial.accepted]
        return min(self._ranked(accepted), key=len) if accepted else facts

    def _prune(self, facts: Facts) -> Steps[Facts]:
        """Drop facts until none is spare."""
        while len(facts) > 1:
            shorter = self._ranked((yield from self._try([facts - {fact} for fact in sorted(facts)])))
            if not (spare := [rest for rest in shorter if self._trials[rest].accepted]):
                break
            leaps = [frozenset.intersection(*spare[:count]) for count in range(1, len(spare) + 1)]
            tried = yield from self._try(filter(None, leaps))
            facts = min((rest for rest in tried if self._trials[rest].accepted), key=len)
        return facts

    def _extend(self, starts: Sequence[Facts], items: Sequence[Facts]) -> Steps[None]:
        """Try each item on each start, and note what it gains on the first."""
        moves = [
            (start, item) for start in starts for item in items if not item <= start and len(start | item) <= self._cap
        ]
        yield from self._try([*starts, *(start | item for start, item in moves)])
        for start, item in reversed(moves):
            if trial := self._trials.get(start | item):
                self._gains[item] = (trial.evidence - self._trials[start].evidence) / len(item - start)

    def _try(self, candidates: Iterable[Facts]) -> Steps[list[Facts]]:
        """Have the allowed candidates tried, each once, and return them."""
        allowed = [facts for facts in dict.fromkeys(candidates) if self._allowed(self._edit(facts))]
        if new := [facts for facts in allowed if facts not in self._trials]:
            self._trials.update(zip(new, (yield list(map(self._edit, new))), strict=True))
        return allowed

    def _promising(self, beyond: Facts = frozenset()) -> list[Facts]:
        return sorted((item for item in self._gains if not item <= beyond), key=lambda item: -self._gains[item])[
            :_TRIED
        ]

    def _ranked(self, candidates: Iterable[Facts]) -> list[Facts]:
        return sorted(candidates, key=lambda facts: -self._trials[facts].evidence)

    def _best(self, most: int) -> Facts:
        return next(iter(self._ranked(facts for facts in self._trials if 0 < len(facts) <= most)), frozenset())

    def _edit(self, facts: Facts) -> Edit:
        return Edit(tuple(sorted(facts - self._added)), tuple(sorted(facts & self._added)))
