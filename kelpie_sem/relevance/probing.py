"""Fitting the confidence to one model and graph, by a few real retrainings that each try many probe edits."""

import itertools
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.models.scoring.logistic import fit_logistic
from kelpie_sem.models.scoring.ranking import hide_known, score_queries
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.progress import labelled
from kelpie_sem.relevance.backdrop import Backdrop, Backdrops
from kelpie_sem.relevance.confidence import MIMICRIES, WEIGHT_NAMES, Features, Weights, shipped_weights
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.relevance.interference import Footprint, rounds_of
from kelpie_sem.relevance.post_training.estimator import PostTraining
from kelpie_sem.relevance.question import Question
from kelpie_sem.relevance.retraining import Retrain, Retraining
from kelpie_sem.rules.miner import Miner
from kelpie_sem.rules.traits import Traits

_MOST_PROBES = 400  # in one retraining
_ENTITIES_A_PROBE = 8  # on a small graph; more probes would disturb each other
_QUERIES_A_PROBE = 4
_MOST_OWN_FACTS = 100  # of a probe's asker
_FACTS_TRIED = 16
_FIRMNESS = 6.0  # how firmly the weights are drawn to the shipped ones: about as much as by fifty probes
_SEEDS = 500  # apart from those that evaluations retrain with


class Probe(NamedTuple):
    question: Question
    edit: Edit


def fitted_weights(kg: KnowledgeGraph, model: TrainedModel, rounds: int, retrain: Retrain | None = None) -> Weights:
    """Return the weights of each regression. Probes are the model's own first answers, so test facts play no part."""
    kg, network = kg.without_held_out(), model.network
    engine = RelevanceEngine(kg, network, PostTraining(kg, network))
    traits = Traits(kg)
    probes: list[Probe] = []
    are_first: list[bool] = []
    for number in range(rounds):
        seed = model.settings.seed + _SEEDS + number
        random = np.random.default_rng(seed)
        own = _probes(engine, _questions(kg, model, traits, random), random)
        if not own:
            continue
        retrained = RelevanceEngine(kg, network, Retraining(kg, model, seed=seed, retrain=retrain))
        joint = Edit.joining([probe.edit for probe in own])
        with labelled(f"Fitting the confidence, {number + 1} of {rounds}"):
            effects = retrained.effects([probe.question for probe in own], [[joint]] * len(own), unedited=False)
        probes += own
        are_first += [effect.after.rank == 1 for (effect,) in effects]
    backdrops = Backdrops(kg, network, Miner(kg.stated)).of([probe.question for probe in probes])
    return {name: _fitted(engine, name, probes, backdrops, are_first) for name in MIMICRIES} if probes else {}


def _questions(kg: KnowledgeGraph, model: TrainedModel, traits: Traits, random: np.random.Generator) -> list[Question]:
    """Return first answers of distinct askers, like those that people ask about: the likelier, the more often."""
    wanted = min(_MOST_PROBES, max(1, len(kg.entities) // _ENTITIES_A_PROBE))
    entities = random.permutation(np.flatnonzero(kg.stated.degrees <= _MOST_OWN_FACTS))[: 2 * _QUERIES_A_PROBE * wanted]
    queries = random.permutation(traits.usual_queries(entities))[: 4 * _QUERIES_A_PROBE * wanted]
    if not len(queries):
        return []
    answers = np.zeros(len(queries), dtype=np.int64)
    shares = np.zeros(len(queries))
    for part, scores in score_queries(model.network, queries):
        hide_known(model.network, scores, queries[part], kg.stated)
        best = scores.mul_(model.settings.post_scale).log_softmax(1).nan_to_num_(-np.inf).max(1)
        shares[part], answers[part] = best.values.cpu().numpy(), best.indices.cpu().numpy()
    appeal = 2 * shares + traits.log_room(queries).clip(max=0) + random.gumbel(size=len(queries))
    by_asker: dict[int, Question] = {}
    for entity, role, answer in np.column_stack([queries, answers])[np.argsort(-appeal)].tolist():
        if entity != answer and Row(entity, role, answer).fact not in kg.stated:
            by_asker.setdefault(entity, Question(Row(entity, role, answer)))
    return list(by_asker.values())[:wanted]


def _probes(engine: RelevanceEngine, questions: list[Question], random: np.random.Generator) -> list[Probe]:
    """Remove, as a search would, the few facts that each alone do most. Keep the probes that do not touch."""
    stated = engine.kg.stated
    facts = [_some_facts(stated.facts_about(each.row.entity), each.row, random) for each in questions]
    singles = engine.effects(questions, [[Edit((fact,)) for fact in own] for own in facts], unedited=False)
    probes = []
    for question, own, effects in zip(questions, facts, singles, strict=True):
        weightiest_first = np.argsort([effect.after.odds for effect in effects], kind="stable")
        size = random.integers(1, max(2, len(own)))
        probes.append(Probe(question, Edit(tuple(own[i] for i in weightiest_first[:size]))))
    rounds = rounds_of([Footprint.of(stated, [probe.question.row], probe.edit) for probe in probes])
    return [probes[i] for i in itertools.chain(*rounds[:1])]


def _some_facts(facts: list[Fact], row: Row, random: np.random.Generator) -> list[Fact]:
    shuffled = [facts[i] for i in random.permutation(len(facts))]
    return sorted(shuffled, key=lambda fact: not row.is_linked_by(fact))[:_FACTS_TRIED]


def _fitted(
    engine: RelevanceEngine,
    name: str,
    probes: Sequence[Probe],
    backdrops: Sequence[Backdrop],
    are_first: Sequence[bool],
) -> dict[str, float]:
    network = engine.network
    effects = engine.effects([probe.question for probe in probes], [[probe.edit] for probe in probes], MIMICRIES[name])
    tried = zip(effects, probes, backdrops, strict=True)
    scale = network.settings.post_scale
    features = np.array([Features.of(effect, probe.edit, backdrop, scale) for (effect,), probe, backdrop in tried])
    shipped = shipped_weights(name, network)
    expected = np.array([shipped.get(field, 0) for field in WEIGHT_NAMES])
    weights = fit_logistic(features, np.array(are_first), expected=expected, firmness=_FIRMNESS)
    return dict(zip(WEIGHT_NAMES, weights.tolist(), strict=True))
