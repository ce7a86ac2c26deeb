"""What a survey of a model's rules returns."""

from collections.abc import Mapping
from dataclasses import dataclass

from kelpie_sem.kg.terms import Triple
from kelpie_sem.printing import Tabular
from kelpie_sem.rules.rule import RuleKind
from kelpie_sem.semantics.atoms import Property


@dataclass(frozen=True)
class LearntRule:
    """A rule of the graph. Its `reliance` is the share of the relation's facts for which the model goes by it most."""

    relation: str
    kind: RuleKind
    rule: str
    hits: int
    cases: int
    sampled: bool  # whether the counts are of a sample
    base_rate: float
    reliance: float
    cue: str  # the relation of the asker's own fact, with which it starts
    restates: bool  # whether that fact gives the link away; then its reliance is counted apart from the others'
    example: Triple


@dataclass(frozen=True)
class Habit:
    """How the model answers for one relation. The shares are of the facts that were `tried`."""

    relation: str
    facts: int
    tried: int
    restated: float  # the answer can be read off another stated link between the same two
    cues: Mapping[str, float]  # by relation: the sum of its rules' reliances, the greatest first
    popular: float  # no rule leads to the answer, and a typical entity gets it too
    unexplained: float  # no one fact that a rule starts with gives the answer


@dataclass(frozen=True)
class Axiom:
    """That a chain of one or more properties implies a relation. It nearly always holds, and the ontology lacks it."""

    relation: str
    chain: tuple[Property, ...]
    rule: str
    hits: int  # links that it entails, and that are stated
    adds: int  # those that are not, and that nothing speaks against
    exception_count: int  # those that the ontology rules out, or whose subject has other answers
    exceptions: tuple[Triple, ...]  # the first of them
    leaves_owl_dl: bool  # a chain may not imply a property that is functional, irreflexive or disjoint from another


class LearntRules(Tabular[LearntRule]):
    """The rules by relation, each relation's most relied on first."""

    def __init__(self) -> None:
        super().__init__()
        self.habits: list[Habit] = []
        self.axioms: list[Axiom] = []
        self.labels: dict[str, str] = {}

    def label(self, term: str) -> str:
        return self.labels.get(term, term)

    def of(self, relation: str) -> list[LearntRule]:
        return [each for each in self if each.relation == relation]
