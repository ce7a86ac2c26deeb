"""Reasons in the user's terms, as an Explanation holds them."""

from dataclasses import dataclass
from enum import StrEnum

from kelpie_sem.kg.terms import Triple
from kelpie_sem.rules.rule import RuleKind


class Sufficiency(StrEnum):
    """Whether the cited facts carry the prediction alone."""

    ACCEPTED = "accepted"  # likely, even after real retraining
    BEST_EFFORT = "best-effort"  # there are reasons, but the model may need more
    POPULAR = "popular"  # there is no reason: the model gives this answer to a typical entity too
    NONE = "none"  # there is no reason at all


@dataclass(frozen=True)
class Block:
    """The neighbours of the asker, all of the same classes, through which a rule is grounded."""

    classes: tuple[str, ...]  # the most specific ones
    entities: int


@dataclass(frozen=True)
class Reason:
    """A rule of the graph that leads to the answer, and that the model goes along with.

    Of the rule's `cases`, `hits` are stated; with no body, the share would be `base_rate`.
    """

    kind: RuleKind
    facts: tuple[Triple, ...]  # the best grounding, in order from the asker
    others: tuple[tuple[Triple, ...], ...]  # some further groundings
    rule: str
    hits: int
    cases: int
    sampled: bool  # whether the counts are of a sample
    base_rate: float
    weight: float  # its share of the model's evidence
    examples: tuple[Triple, ...]  # some hits
    blocks: tuple[Block, ...] = ()  # all the groundings by class, the best one's first
    proven: bool = False  # whether the ontology makes the rule certain

    def terms(self) -> set[str]:
        """Return every entity, relation and class that it mentions."""
        triples = [*self.facts, *(fact for other in self.others for fact in other), *self.examples]
        return set[str]().union(*triples, *(block.classes for block in self.blocks))


@dataclass(frozen=True)
class Enough:
    """The asker's own facts among those cited, and whether the answer keeps its place if it has no others.

    An answer that is first must stay first. Another may fall to twice its rank.
    """

    facts: tuple[Triple, ...] = ()
    verdict: Sufficiency = Sufficiency.NONE
    confidence: float | None = None  # that it does, after real retraining
    rank: int | None = None  # by estimate
