"""The retraining protocol (Rossi et al., 2022), with two controls that the papers lack."""

import itertools
from collections import Counter
from collections.abc import Sequence

import numpy as np

from kelpie_sem.evaluation.claims import Claim
from kelpie_sem.evaluation.measures import Condition, Measure, mean_of
from kelpie_sem.evaluation.repeats import METRICS, Repeats, changes, check_one_goal, mean_over_targets
from kelpie_sem.explain.candidates.hypotheses import TripleBuilder
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.kg.roles import touches
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.question import Filter, Mode
from kelpie_sem.semantics.reasoner import Reasoner


def retraining(repeats: Repeats, reasoner: Reasoner, claims: Sequence[Claim], seed: int) -> list[Measure]:
    check_one_goal(claims)
    ranks = repeats.ranks(claims)
    by_chance = repeats.ranks(at_random(reasoner, claims, seed), control=False)
    measures = []
    for kind, metric in itertools.product(Filter, METRICS):
        original, unedited, edited = ranks[kind]
        moved = {
            Condition.EXPLANATION: changes(original, edited, metric),
            Condition.NO_EDIT: changes(original, unedited, metric),
            Condition.RANDOM: changes(by_chance[kind].original, by_chance[kind].edited, metric),
        }
        moved[Condition.NET] = moved[Condition.EXPLANATION] - moved[Condition.NO_EDIT]
        for condition, values in moved.items():
            measures.append(mean_over_targets(metric, claims, values, condition=condition, filter=kind))
    sizes = [claim.size for claim in claims]
    return [
        *measures,
        mean_of("length", sizes),
        Measure("length_sd", float(np.std(sizes))),
        mean_of("share_of_subject", [_share_used(reasoner.kg, claim) for claim in claims]),
    ]


def at_random(reasoner: Reasoner, claims: Sequence[Claim], seed: int) -> list[Claim]:
    """Return claims with as many facts of the same entities, drawn at random."""
    kg = reasoner.kg
    random = np.random.default_rng(seed)
    builder = None
    drawn = []
    for question, edit in claims:
        row = question.row
        if question.mode is Mode.SUFFICIENT:
            drawn.append(Claim(question, Edit(added=_stated_like(kg, row, edit.added, random))))
            continue
        hypotheses: tuple[Fact, ...] = ()
        if edit.added:
            builder = builder or TripleBuilder(reasoner)
            hypotheses = tuple(itertools.islice(builder.propose(row, random.random(len(kg.entities))), len(edit.added)))
        drawn.append(Claim(question, Edit(_stated_like(kg, row, edit.removed, random), hypotheses)))
    return drawn


def _stated_like(kg: KnowledgeGraph, row: Row, facts: Sequence[Fact], random: np.random.Generator) -> tuple[Fact, ...]:
    """Draw as many facts of the answer as there are of it alone, and the rest from the asker's."""
    of_answer = sum(touches(fact, row.answer) and not touches(fact, row.entity) for fact in facts)
    wanted = Counter({row.answer: of_answer}) + Counter({row.entity: len(facts) - of_answer})
    drawn: list[Fact] = []
    for end, number in sorted(wanted.items()):
        pool = [fact for fact in kg.stated.facts_about(end) if fact != row.fact and fact not in drawn]
        drawn += [pool[i] for i in random.permutation(len(pool))[:number]]
    return tuple(drawn)


def _share_used(kg: KnowledgeGraph, claim: Claim) -> float:
    own = kg.stated.facts_about(claim.question.row.entity)
    return len(set(claim.edit.facts).intersection(own)) / len(own)
