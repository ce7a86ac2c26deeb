"""Explaining a model as a whole: for stated facts of each relation, which one other fact gives it the answer best."""

import itertools
import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from kelpie_sem.curation.axioms import AxiomFinder
from kelpie_sem.curation.learnt import Habit, LearntRule, LearntRules
from kelpie_sem.errors import KelpieError, check_range
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Row, as_facts
from kelpie_sem.kg.roles import is_reciprocal, relation_of
from kelpie_sem.memory import exhaustion_as_error
from kelpie_sem.models.trained import TrainedModel, check_model
from kelpie_sem.progress import progress
from kelpie_sem.reasons.description import rule_text
from kelpie_sem.reasons.search import Step, best_steps
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.relevance.popularity import AverageAskers
from kelpie_sem.relevance.post_training.estimator import PostTraining
from kelpie_sem.relevance.question import Question
from kelpie_sem.relevance.standings import Standing
from kelpie_sem.rules.miner import Miner
from kelpie_sem.rules.restrictions import Restrictions
from kelpie_sem.rules.rule import Proposal, Rule
from kelpie_sem.semantics.reasoner import Reasoner, reasoner_for

_FACTS_IN_ALL = 2000  # shared out by the root of each relation's size
_FEWEST_FACTS = 6  # of one relation
_MOST_FACTS = 200
_AT_ONCE = 128
_MOST_STEPS = 6  # that are tried for one fact
_MOST_UNUSED = 5  # rules of a relation that are listed although the model goes by others
_CLEAR = 4  # standard deviations
_NEAR_THE_TOP = 10  # a rank


class _Case(NamedTuple):
    """One stated fact, the steps that lead to it, and those of them that the model goes by most."""

    row: Row
    steps: list[Step]
    best: Step | None
    best_restating: Step | None
    restating: set[Rule]
    is_popular: bool


@exhaustion_as_error()
def learnt_rules(
    kg: KnowledgeGraph,
    model: TrainedModel,
    relation: str | None = None,
    *,
    sample: int | None = None,
    reasoner: Reasoner | None = None,
    seed: int = 0,
) -> LearntRules:
    """Return the rules that the model follows, for one relation or all. `sample` facts of each are tried."""
    check_model(model, kg)
    check_range(1, sample=sample)
    if not model.is_faithful:
        raise KelpieError(
            f"Post-training does not reproduce this model (its fidelity is {model.fidelity:.2f}), so what it relies on "
            "cannot be measured. Leave out --model, to survey one that is trained here."
        )
    reasoner = reasoner_for(kg, reasoner)
    sizes = np.bincount(kg.facts[:, 1])
    relations = np.argsort(-sizes, kind="stable").tolist() if relation is None else [kg.relations.find(relation)]
    numbers = (_FACTS_IN_ALL * np.sqrt(sizes) / np.sqrt(sizes[relations]).sum()).clip(_FEWEST_FACTS, _MOST_FACTS)
    rows = []
    for each in relations:
        is_own = kg.facts[:, 1] == each
        facts = np.random.default_rng([seed, each]).permutation(kg.facts[is_own])
        tried = as_facts(facts[: sample or int(numbers[each])])
        rows += [Row.of(fact, is_reciprocal(kg.narrower_role(each))) for fact in tried]

    survey = _Survey(reasoner, model, seed)
    cases = defaultdict(list)
    with progress("Asking what the model goes by", len(rows)) as advance:
        for start in range(0, len(rows), _AT_ONCE):
            for case in survey.cases(rows[start : start + _AT_ONCE]):
                cases[relation_of(case.row.role)].append(case)
                advance(1)

    found = LearntRules()
    axiom_finder = AxiomFinder(reasoner, survey.miner)
    with progress("Counting the rules", len(relations)) as advance:
        for each in relations:
            found += survey.rules(cases[each])
            found.habits.append(_habit(kg, each, cases[each]))
            found.axioms += axiom_finder.axioms(survey.chains.pop(each, {}).values())
            advance(1)
    terms = set(kg.relations.terms).union(*(each.example for each in found))
    terms = terms.union(*(triple for axiom in found.axioms for triple in axiom.exceptions))
    found.labels = reasoner.label.all(terms)
    return found


class _Survey:
    def __init__(self, reasoner: Reasoner, model: TrainedModel, seed: int) -> None:
        self._reasoner = reasoner
        self._kg = kg = reasoner.kg
        self.miner = Miner(kg.stated)
        self.chains: dict[int, dict[Rule, Proposal]] = defaultdict(dict)  # all that were met, by relation
        self._engine = RelevanceEngine(kg, model.network, PostTraining(kg, model.network, seed=seed))
        self._average_askers = AverageAskers(kg, model.network)

    def cases(self, rows: Sequence[Row]) -> Iterator[_Case]:
        """A step counts by how much better the answer does with its fact alone than with all the other steps' facts."""
        questions = list(map(Question, rows))
        steps = list(map(self._steps, rows))
        effects = self._engine.effects(questions, list(map(self._edits, rows, steps, strict=True)), unedited=False)
        averages = self._average_askers.standings(questions)
        for row, own, their_effects, average in zip(rows, steps, effects, averages, strict=True):
            standings = [effect.after for effect in their_effects]
            tried = zip(own, standings[::2], standings[1::2], strict=True)
            leads = [(alone.odds - others.odds, step) for step, alone, others in tried if _is_used(alone, average)]
            used = [step for _, step in sorted(leads, key=lambda each: -each[0])]
            restating = {step.proposal.rule for step in own if step.proposal.restates}
            best = next((step for step in used if step.proposal.rule not in restating and self._is_clear(step)), None)
            best_restating = next((step for step in used if step.proposal.rule in restating), None)
            yield _Case(row, own, best, best_restating, restating, best is None and average.rank == 1)

    def _edits(self, row: Row, steps: Sequence[Step]) -> list[Edit]:
        """Return two for each step. A fact that restates the link is kept only alone, or it would hide all others."""
        telling = [step.fact for step in steps if not step.proposal.restates]
        kept = ([[step.fact], [fact for fact in telling if fact != step.fact]] for step in steps)
        return [Edit.keeping_only(row.entity, facts) for pair in kept for facts in pair]

    def rules(self, cases: Sequence[_Case]) -> list[LearntRule]:
        """Return those that the model goes by, and then the commonest of those that it passes over."""
        kg = self._kg
        examples = {step.proposal.rule: (case, step) for case in cases for step in case.steps}
        strongest_first = sorted(examples, key=lambda rule: -examples[rule][1].strength)
        by_meaning: dict[Rule, Rule] = {}
        standing_for = {rule: by_meaning.setdefault(self._meaning(rule), rule) for rule in strongest_first}
        won = (step for case in cases for step in (case.best, case.best_restating) if step)
        wins = Counter(standing_for[step.proposal.rule] for step in won)
        seen = Counter(standing_for[step.proposal.rule] for case in cases for step in case.steps)
        unused = (rule for rule, times in seen.most_common() if rule not in wins and times > 1)
        unused = (rule for rule in unused if self._is_clear(examples[rule][1]))
        rules = []
        for rule in [*(rule for rule, _ in wins.most_common()), *itertools.islice(unused, _MOST_UNUSED)]:
            case, step = examples[rule]
            counts = self.miner.recounted(step.proposal).counts
            own = int(rule.constant is not None and not counts.sampled)  # the counts of peers leave out the asker
            rules.append(
                LearntRule(
                    relation=kg.relations[relation_of(rule.role)],
                    kind=rule.kind,
                    rule=rule_text(self._reasoner, rule),
                    hits=counts.hits + own,
                    cases=counts.cases + own,
                    sampled=counts.sampled,
                    base_rate=counts.base_rate,
                    reliance=wins[rule] / len(cases),
                    cue=kg.relations[step.fact[1]],
                    restates=rule in case.restating,
                    example=kg.triple(case.row.fact),
                )
            )
        return rules

    def _is_clear(self, step: Step) -> bool:
        """Among so many rules, some beat their base rate by luck. One that is listed must be well beyond that."""
        counts = self.miner.recounted(step.proposal).counts
        expected = counts.cases * counts.base_rate
        return counts.is_telling and counts.hits - expected >= _CLEAR * math.sqrt(expected * (1 - counts.base_rate))

    def _meaning(self, rule: Rule) -> Rule:
        """Return one form for the rules that differ only by roles which the ontology equates."""
        implying = self._reasoner.implying_roles
        equals = ([other for other in implying(role) if role in implying(other)] for role in rule.body)
        return rule._replace(body=tuple(map(min, equals)))

    def _steps(self, row: Row) -> list[Step]:
        """Links are mined apart, since a strong one would end the search for paths. A fact's inverse adds nothing."""
        proposals = [*self.miner.links(row), *self.miner.proposals(row, Restrictions(direct_links=False))]
        self.chains[relation_of(row.role)].update({each.rule: each for each in proposals if each.rule.constant is None})
        steps: list[Step] = []
        for step in best_steps(proposals):
            if not any(self.miner.restates(step.walk.rows[0], other.walk.rows[0]) for other in steps):
                steps.append(step)
        return steps[:_MOST_STEPS]


def _is_used(alone: Standing, average: Standing) -> bool:
    return alone.rank == 1 or alone.rank < min(average.rank, _NEAR_THE_TOP + 1)


def _habit(kg: KnowledgeGraph, relation: int, cases: Sequence[_Case]) -> Habit:
    cues = Counter(kg.relations[case.best.fact[1]] for case in cases if case.best)
    popular = sum(case.is_popular for case in cases)
    return Habit(
        relation=kg.relations[relation],
        facts=int(np.count_nonzero(kg.facts[:, 1] == relation)),
        tried=len(cases),
        restated=sum(case.best_restating is not None for case in cases) / len(cases),
        cues={cue: times / len(cases) for cue, times in cues.most_common()},
        popular=popular / len(cases),
        unexplained=(len(cases) - popular - cues.total()) / len(cases),
    )
