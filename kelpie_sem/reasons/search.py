"""Choosing among the rules' proposals by what the model makes of their facts alone."""

import math
from collections.abc import Generator, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.kg.roles import reciprocal
from kelpie_sem.relevance.confidence import HIGH
from kelpie_sem.relevance.standings import Standing, sigmoid
from kelpie_sem.relevance.sufficiency import place_to_keep
from kelpie_sem.rules.miner import Miner
from kelpie_sem.rules.rule import Proposal, Rule, RuleKind, Walk

MOST_KEPT = 3  # facts, unless more reasons are asked for

_MOST_STEPS = 12  # that the engine tries
_MOST_PATHS = 6  # that it tries beside them
_GROUNDINGS_TRIED = 3  # of one rule
_LONG_PATH = 0.5  # a path of three facts is as good as a shorter rule of this share of its strength
_LESS_SPECIFIC = 0.8  # and likewise a grounding, against the one before it
_LEAST_GAIN = 0.1  # in evidence, for a further fact to be cited
_LEGIBILITY = 1.0  # the model's evidence that one e-fold of a rule's strength is worth


class Step(NamedTuple):
    """One grounding of one rule. To take it is to keep its first fact, the asker's own."""

    proposal: Proposal
    walk: Walk
    place: int = 0  # among the rule's groundings, the most specific first

    @property
    def fact(self) -> Fact:
        return self.walk.rows[0].fact

    @property
    def strength(self) -> float:
        return self.proposal.counts.strength

    @property
    def appeal(self) -> float:
        """How well it would convince a reader."""
        return self.strength * (_LONG_PATH if len(self.walk.pattern) > 2 else 1) * _LESS_SPECIFIC**self.place

    def only_spells_out(self, peers: Step) -> bool:
        """Tell whether this is the way through one of those peers to the answer, and has a weaker rule."""
        first = peers.walk.pattern[0]
        through_a_peer = (first, reciprocal(first), self.proposal.rule.role)
        return self.fact == peers.fact and self.walk.pattern == through_a_peer and self.strength < peers.strength


class Kept(NamedTuple):
    """Where the answer stands if the asker keeps only some facts."""

    standing: Standing
    evidence: float  # the log-odds that it keeps its place after real retraining

    @property
    def confidence(self) -> float:
        return sigmoid(self.evidence)


class Chosen(NamedTuple):
    """The steps to cite, each with the answer's standing by its fact alone, and the facts tested together."""

    steps: Sequence[tuple[Step, Standing]] = ()
    kept: tuple[Fact, ...] = ()
    together: Kept | None = None
    is_enough: bool = False


# A search yields sets of facts, and is sent where the answer stands if the asker keeps only each.
Search = Generator[list[tuple[Fact, ...]], list[Kept], Chosen]


@dataclass
class ReasonSearch:
    """Adds the step that does most for the model and for the reader, until the kept facts are enough.

    `average` is the answer's standing for a typical asker. A fact that does no better than that, and does not
    keep the answer's place, is not what the model goes by, however strong its rule.
    """

    miner: Miner
    row: Row
    rank: int
    average: Standing
    most_reasons: int
    proof: Step | None = None  # the ontology's own way to the answer

    _alone: dict[Fact, Kept] = field(default_factory=dict, init=False)

    def run(self, proposals: Sequence[Proposal]) -> Search:
        steps = best_steps(proposals, self.proof)
        paths = self._path_steps(proposals)
        facts = list(dict.fromkeys(step.fact for step in (*steps, *paths)))
        if not facts:
            return Chosen()
        self._alone = dict(zip(facts, (yield [(fact,) for fact in facts]), strict=True))

        useful = [step for step in steps if self._is_used(step)]
        paths = [step for step in paths if self._is_used(step)]
        first = self.proof or self._best(useful, self._alone)
        if first is None:
            return Chosen()
        taken = [first]
        together = self._alone[first.fact]
        while not self._is_enough(together) and len(taken) < max(MOST_KEPT, self.most_reasons):
            by_fact = {step.fact: step for step in reversed([*steps, *paths]) if self._may_follow(taken, step, paths)}
            further = list(by_fact.values())
            if not further:
                break
            kept = tuple(step.fact for step in taken)
            results = yield [(*kept, step.fact) for step in further]
            tried = {step.fact: result for step, result in zip(further, results, strict=True)}
            gaining = [step for step in further if tried[step.fact].evidence > together.evidence + _LEAST_GAIN]
            if (best := self._best(gaining, tried)) is None:
                break
            taken.append(best)
            together = tried[best.fact]

        cited = sorted(self._with_a_path(taken, paths), key=lambda step: (step is not self.proof, -step.appeal))
        alone = [(step, self._alone[step.fact].standing) for step in cited]
        return Chosen(alone, tuple(step.fact for step in taken), together, self._is_enough(together))

    def _path_steps(self, proposals: Iterable[Proposal]) -> list[Step]:
        """Return the best grounding of each of the most appealing links and paths."""
        steps = [Step(each, each.grounding(0)) for each in proposals if each.rule.kind is not RuleKind.PEERS]
        return sorted(steps, key=lambda step: -step.appeal)[:_MOST_PATHS]

    def _with_a_path(self, taken: list[Step], paths: list[Step]) -> list[Step]:
        """Peers alone do not show how the two ends are connected. So add a path that the model goes along with.

        It takes the place of a peers rule that starts with the same fact, and is no stronger.
        """
        rules = {step.proposal.rule for step in taken}
        if any(rule.kind is not RuleKind.PEERS for rule in rules):
            return taken
        news = [step for step in paths if not any(step.only_spells_out(peers) for peers in taken)]
        path = self._best(news, self._alone) or self._best(paths, self._alone)
        if path is None:
            return taken
        others = [step for step in taken if step.fact != path.fact or step.strength > path.strength]
        has_room = len({step.proposal.rule for step in others}) < self.most_reasons
        return [*others, path] if has_room else taken

    def _best(self, steps: Sequence[Step], kept_with: Mapping[Fact, Kept]) -> Step | None:
        """Of the steps that are enough, the most appealing. If none is, evidence and appeal both count."""

        def merit(step: Step) -> tuple[bool, float, float]:
            kept = kept_with[step.fact]
            if self._is_enough(kept):
                return True, step.appeal, kept.evidence
            return False, kept.evidence + _LEGIBILITY * math.log(step.appeal), 0

        for step in sorted(steps, key=merit, reverse=True):
            proposal = self.miner.recounted(step.proposal)
            if proposal.counts.is_telling:
                return step._replace(proposal=proposal)
        return None

    def _is_used(self, step: Step) -> bool:
        rank = self._alone[step.fact].standing.rank
        return rank <= place_to_keep(self.rank) or rank < self.average.rank

    def _is_enough(self, kept: Kept) -> bool:
        return kept.standing.rank <= place_to_keep(self.rank) and kept.confidence >= HIGH

    def _may_follow(self, taken: list[Step], step: Step, paths: Sequence[Step]) -> bool:
        """Where there is a path to cite, peers do not take the last place."""
        rules: set[Rule] = {each.proposal.rule for each in (*taken, step)}
        is_new = not any(self.miner.restates(each.walk.rows[0], step.walk.rows[0]) for each in taken)
        lacks_a_path = bool(paths) and all(rule.kind is RuleKind.PEERS for rule in rules)
        return is_new and len(rules) <= max(1, self.most_reasons - lacks_a_path)


def best_steps(proposals: Iterable[Proposal], proof: Step | None = None) -> list[Step]:
    """Return the most appealing steps: for each of the asker's facts, the best one that starts with it."""
    steps = [step for proposal in proposals for step in _groundings(proposal)]
    steps.sort(key=lambda step: -step.appeal)
    by_fact: dict[Fact, Step] = {}
    for step in filter(None, [proof, *steps]):
        by_fact.setdefault(step.fact, step)
    return list(by_fact.values())[:_MOST_STEPS]


def _groundings(proposal: Proposal) -> list[Step]:
    """Return the best grounding through each of the first few neighbours."""
    neighbours = proposal.stops[:, 1]
    firsts: dict[int, int] = {}
    for number, neighbour in enumerate(neighbours[:100].tolist()):
        firsts.setdefault(neighbour, number)
    numbers = list(firsts.values())[:_GROUNDINGS_TRIED]
    return [Step(proposal, proposal.grounding(number), place) for place, number in enumerate(numbers)]
