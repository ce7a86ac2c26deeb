"""From the chosen steps, in ids, to reasons in the user's terms."""

import math
from collections import Counter, defaultdict
from collections.abc import Sequence

import numpy as np

from kelpie_sem.kg.index import Row
from kelpie_sem.kg.roles import is_reciprocal, relation_of
from kelpie_sem.kg.terms import Triple
from kelpie_sem.reasons.reason import Block, Reason
from kelpie_sem.reasons.search import Chosen, Step
from kelpie_sem.relevance.standings import Standing
from kelpie_sem.rules.rule import Proposal, Rule, RuleKind
from kelpie_sem.semantics.reasoner import Reasoner

_MOST_OTHERS = 5
_MOST_EXAMPLES = 3
_MOST_BLOCKS = 3


def reasons_of(reasoner: Reasoner, row: Row, chosen: Chosen, average: Standing, proven: Rule | None) -> list[Reason]:
    """The steps of one rule are one reason. Its weight is what its facts, each alone, add to the answer's odds."""
    steps: dict[Rule, list[Step]] = defaultdict(list)
    worth: dict[Rule, float] = defaultdict(float)
    for step, alone in chosen.steps:
        steps[step.proposal.rule].append(step)
        worth[step.proposal.rule] += float(np.logaddexp(0, alone.odds - average.odds))
    total = math.fsum(worth.values())
    return [
        _reason(reasoner, row, own, worth[rule] / total if total else 1 / len(steps), rule == proven)
        for rule, own in steps.items()
    ]


def reason_of_rule(reasoner: Reasoner, row: Row, proposal: Proposal) -> Reason:
    """Return a rule and its best grounding as a reason, without asking any model."""
    return _reason(reasoner, row, [Step(proposal, proposal.grounding(0))], weight=1.0, is_proven=False)


def _reason(reasoner: Reasoner, row: Row, steps: Sequence[Step], weight: float, is_proven: bool) -> Reason:
    kg, proposal = reasoner.kg, steps[0].proposal
    counts = proposal.counts
    further = map(proposal.grounding, range(min(len(proposal.stops), 1 + _MOST_OTHERS)))
    walks = list(dict.fromkeys([*(step.walk for step in steps), *further]))
    best, *others = (tuple(map(kg.triple, walk.facts)) for walk in walks[: 1 + max(_MOST_OTHERS, len(steps))])
    return Reason(
        kind=proposal.rule.kind,
        facts=best,
        others=tuple(others),
        rule=rule_text(reasoner, proposal.rule),
        hits=counts.hits,
        cases=counts.cases,
        sampled=counts.sampled,
        base_rate=counts.base_rate,
        weight=weight,
        examples=_examples(reasoner, row, proposal),
        blocks=_blocks(reasoner, proposal, steps[0].walk.stops[1]) if proposal.rule.kind is RuleKind.PATH else (),
        proven=is_proven,
    )


def _examples(reasoner: Reasoner, row: Row, proposal: Proposal) -> tuple[Triple, ...]:
    """Return hits of other entities, first those with the same answer."""
    rule = proposal.rule
    own = row.reversed if rule.is_mirrored else row
    hits = [Row(x, rule.role, y) for x, y in proposal.counts.examples.tolist() if x != own.entity]
    hits.sort(key=lambda hit: hit.answer != own.answer)
    return tuple(reasoner.kg.triple(hit.fact) for hit in hits[:_MOST_EXAMPLES])


def _blocks(reasoner: Reasoner, proposal: Proposal, best_neighbour: int) -> tuple[Block, ...]:
    """Sum up the groundings by the simulation quotient of the asker's neighbours."""
    neighbours = np.unique(proposal.stops[:, 1])
    blocks = reasoner.types.blocks[neighbours]
    sizes = Counter(blocks.tolist())
    ordered = dict.fromkeys([int(reasoner.types.blocks[best_neighbour]), *(block for block, _ in sizes.most_common())])
    members = {block: reasoner.kg.entities[neighbours[blocks == block][0]] for block in list(ordered)[:_MOST_BLOCKS]}
    return tuple(Block(tuple(reasoner.types.most_specific(member)), sizes[block]) for block, member in members.items())


def rule_text(reasoner: Reasoner, rule: Rule) -> str:
    """Return the rule with labels and variables: "X → is near → A and A → keeps → Y, so X → keeps → Y"."""
    kg = reasoner.kg

    def link(start: str, role: int, end: str) -> str:
        s, o = (end, start) if is_reciprocal(role) else (start, end)
        return f"{s} → {reasoner.label(kg.relations[relation_of(role)])} → {o}"

    if rule.constant is None or rule.answer is None:
        stops = ["X", *"AB"[: len(rule.body) - 1], "Y"]
        answer = "Y"
    else:
        stops = ["X", reasoner.label(kg.entities[rule.constant])]
        answer = reasoner.label(kg.entities[rule.answer])
    body = " and ".join(link(stops[i], role, stops[i + 1]) for i, role in enumerate(rule.body))
    return f"{body}, so {link('X', rule.role, answer)}"
