"""A rule, its counts, and its groundings for one prediction."""

from dataclasses import dataclass
from enum import StrEnum
from typing import Any, NamedTuple

from kelpie_sem.kg.index import Fact, Ids, Row

_UNSEEN_CASES = 5  # added to a rule's cases, so that a few lucky ones make no strong rule
_RESTATING = 0.5  # a strength
_FEWEST_HITS = 2
_LEAST_ODDS_RATIO = 1.5  # of a rule's strength to its base rate


class RuleKind(StrEnum):
    """With r the predicted role, and o the answer."""

    LINK = "link"  # q(X, Y) gives r(X, Y)
    PATH = "path"  # a chain of two or three roles from X to Y gives r(X, Y)
    PEERS = "peers"  # q(X, c) gives r(X, o)


class Walk(NamedTuple):
    """The entities along a path, ends included, and the roles between them."""

    stops: tuple[int, ...]
    pattern: tuple[int, ...]

    @property
    def rows(self) -> tuple[Row, ...]:
        return tuple(Row(self.stops[i], role, self.stops[i + 1]) for i, role in enumerate(self.pattern))

    @property
    def facts(self) -> tuple[Fact, ...]:
        return tuple(row.fact for row in self.rows)


class Rule(NamedTuple):
    """The body, a chain of roles from X, gives the role.

    In a peers rule the body ends at the entity `constant`, and X gets the fixed `answer`. If it `is_mirrored`,
    it is a peers rule of the reversed prediction: its X are answers, and its fixed answer is the asker.
    """

    role: int
    body: tuple[int, ...]
    constant: int | None = None
    answer: int | None = None
    is_mirrored: bool = False

    @property
    def kind(self) -> RuleKind:
        if self.constant is not None:
            return RuleKind.PEERS
        return RuleKind.LINK if len(self.body) == 1 else RuleKind.PATH


def strength_of(hits: Any, cases: Any) -> Any:
    return hits / (cases + _UNSEEN_CASES)


@dataclass(frozen=True)
class Counts:
    """How a rule does on the training facts. A case is a pair (X, Y) of its body in which X has some answer.

    `base_rate` is the share of hits to expect with no body: how often any asker has the cases' answers.
    """

    hits: int
    cases: int
    base_rate: float
    sampled: bool
    examples: Ids  # (some hits, 2): X and Y

    @property
    def strength(self) -> float:
        return strength_of(self.hits, self.cases)

    @property
    def is_telling(self) -> bool:
        """Whether the rule does clearly better than its base rate. If not, its answers are just popular."""
        strength, base = self.strength, self.base_rate
        return self.hits >= _FEWEST_HITS and strength * (1 - base) >= _LEAST_ODDS_RATIO * base * (1 - strength)


@dataclass(frozen=True)
class Proposal:
    """A rule that applies to a prediction, with the walks from the asker that ground it, the most specific first."""

    rule: Rule
    counts: Counts
    stops: Ids  # (groundings, steps + 1)
    pattern: tuple[int, ...]

    @property
    def restates(self) -> bool:
        """Whether its one fact joins the same two ends, and mostly comes with the link."""
        return self.rule.kind is RuleKind.LINK and self.counts.strength >= _RESTATING

    def grounding(self, number: int) -> Walk:
        return Walk(tuple(self.stops[number].tolist()), self.pattern)
