"""Teaching a trained model facts and entities that it has not seen, by post-training."""

import copy
import logging
from collections.abc import Iterator
from dataclasses import replace
from typing import Any, cast

import numpy as np
import torch

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.extension import Renumbering, extended
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Ids, as_facts, facts_of, rows_of
from kelpie_sem.kg.readers.imports import Source
from kelpie_sem.kg.roles import ENDS
from kelpie_sem.memory import exhaustion_as_error
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import on
from kelpie_sem.models.trained import TrainedModel, TrainingFacts, check_model
from kelpie_sem.models.training.axioms import guidance_for
from kelpie_sem.progress import progress
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.post_training.descent import Descent
from kelpie_sem.relevance.post_training.rivalry import keenest_rivalries
from kelpie_sem.relevance.post_training.training_sets import training_set
from kelpie_sem.semantics.reasoner import Reasoner
from kelpie_sem.wording import count, some_of

_AT_ONCE = 256
_RIVALRIES = 256  # of one entity
_MOST_NEW = 0.25  # as a share of the model's facts; past that, the frozen vectors are too out of date
_log = logging.getLogger(__name__)


@exhaustion_as_error()
def suppose(
    kg: KnowledgeGraph, model: TrainedModel, *sources: Source, **reading: Any
) -> tuple[KnowledgeGraph, TrainedModel]:
    """Return the graph with the sources' facts, and an estimate of the model that would be trained on it.

    A new entity gets a vector of its own. The ends of a new fact between known entities move. All else stays.
    The one source may also be the graph as `extended` returns it.
    """
    check_model(model, kg)
    is_extended = len(sources) == 1 and isinstance(sources[0], KnowledgeGraph)
    wider = cast(KnowledgeGraph, sources[0]) if is_extended else extended(kg, *sources, **reading)
    known = Renumbering.between(kg, wider)
    facts = wider.facts[~wider.index_of(known.facts(kg.facts)).holds(rows_of(wider.facts))]
    if not len(facts):
        _log.warning("The graph has every supposed fact already, so the model stays as it is.")
        return wider, model
    if len(facts) > max(_AT_ONCE, _MOST_NEW * len(kg.facts)):
        raise KelpieError(
            f"{count(len(facts), 'fact')} are too many to suppose, for a model of {len(kg.facts):,}. "
            "Give the file beside the graph's own, without --suppose, and train a new model."
        )
    is_new = ~np.isin(np.arange(len(wider.entities)), known.entities)
    names = _names(wider, is_new)
    new = f", with {count(len(names), 'new entity')}: {some_of(names)}" if names else ""
    _log.info("Supposing %s%s.", count(len(facts), "fact"), new)

    network = _widened(model, wider, known.entities)
    _move_known_ends(wider, network, facts[~is_new[facts[:, ENDS]].any(1)], is_new)
    _learn_new_entities(wider, network, is_new)
    supposed = model.supposed + len(facts)
    return wider, replace(model, network=network, trained_on=TrainingFacts.of(wider), supposed=supposed)


def _widened(model: TrainedModel, wider: KnowledgeGraph, known_ids: Ids) -> Model:
    """Return a copy of the network with the wider graph's ids, and a vector of zeros for each new entity."""
    network = copy.deepcopy(model.network)
    known, of_classes = network.entities.split([len(known_ids), len(model.classes)])
    vectors = known.new_zeros(len(wider.entities), known.shape[1])
    vectors[on(network, known_ids)] = known
    network.entities = torch.cat([vectors, of_classes])
    if len(network.guidance.kinds):
        guidance, classes = guidance_for(Reasoner(wider), network.axiom_weights)
        if classes != model.classes:
            raise KelpieError("This model has a vector for each class in use, and the supposed types change those.")
        network.guidance = guidance.to(vectors.device)
    return network


def _move_known_ends(kg: KnowledgeGraph, network: Model, facts: Ids, is_new: np.ndarray) -> None:
    """Each moves as far as its mimic with the new facts is from its mimic without them."""
    supposed = kg.index_of(facts)
    for entities in _in_turns(np.unique(facts[:, ENDS])):
        sets = []
        for entity in entities.tolist():
            unlearnt = _facts_with(kg, entity, is_new)
            edits = [Edit(removed=unlearnt), Edit(removed=(*unlearnt, *supposed.facts_about(entity)))]
            sets.append(training_set(network, kg.stated, entity, edits, discount_echoes=False))
        after, before = torch.stack(_descent(network).train(sets)).unbind(1)
        network.entities[on(network, entities)] += after - before


def _learn_new_entities(kg: KnowledgeGraph, network: Model, is_new: np.ndarray) -> None:
    """They are learnt in waves, each from the entities that have a vector by then; last, from each other too."""
    rows, waiting = kg.stated.rows, is_new.copy()
    while waiting.any():
        leads_to_learnt = waiting[rows[:, 0]] & ~waiting[rows[:, 2]]
        wave = np.unique(rows[leads_to_learnt, 0])
        if not len(wave):
            names = _names(kg, waiting)
            raise KelpieError(
                f"No supposed fact leads from {some_of(names)} to an entity of the graph, so nothing can be learnt "
                "of them. Check the names, or add such a fact."
            )
        _learn(kg, network, wave, waiting)
        waiting[wave] = False
    are_both_new = is_new[rows[:, 0]] & is_new[rows[:, 2]]
    _learn(kg, network, np.unique(rows[are_both_new, 0]), waiting)


def _learn(kg: KnowledgeGraph, network: Model, wanted: Ids, waiting: np.ndarray) -> None:
    """A first mimic shows the second whom it must beat, and which queries it must lose."""
    for entities in _in_turns(wanted):
        edits = {entity: [Edit(removed=_facts_with(kg, entity, waiting))] for entity in entities.tolist()}
        sets = [training_set(network, kg.stated, entity, own, discount_echoes=False) for entity, own in edits.items()]
        descent, ids = _descent(network), on(network, entities)
        network.entities[ids] = torch.cat(descent.train(sets))
        rivalries = keenest_rivalries(network, kg.stated, entities, _RIVALRIES)
        network.entities[ids] = torch.cat(descent.train(sets, rivalries))


def _facts_with(kg: KnowledgeGraph, entity: int, others: np.ndarray) -> tuple[Fact, ...]:
    rows = kg.stated.rows_about(entity)
    answers = rows[:, 2]
    is_wanted = others[answers]
    return tuple(as_facts(facts_of(rows[is_wanted])))


def _names(kg: KnowledgeGraph, chosen: np.ndarray) -> list[str]:
    return [kg.names.label(kg.entities[entity]) for entity in np.flatnonzero(chosen).tolist()]


def _descent(network: Model) -> Descent:
    return Descent(network, network.settings.post_steps, exact=False, seed=0)


def _in_turns(entities: Ids) -> Iterator[Ids]:
    with progress("Learning the supposed facts", len(entities)) as advance:
        for start in range(0, len(entities), _AT_ONCE):
            yield (some := entities[start : start + _AT_ONCE])
            advance(len(some))
