"""Taking over a model that PyKEEN trained. Nothing is retrained."""

import copy
import os
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import torch

from kelpie_sem.errors import KelpieError, import_extra
from kelpie_sem.kg.extension import Renumbering
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Ids, distinct, rows_of
from kelpie_sem.kg.roles import ENDS
from kelpie_sem.kg.vocabulary import BUILT_IN
from kelpie_sem.models.base import Model
from kelpie_sem.models.foreign.matching import in_graph_terms, positions_among, warn_of_unranked
from kelpie_sem.models.foreign.native_forms import native_form_of
from kelpie_sem.models.foreign.pykeen_folder import PICKLE, read_training_triples
from kelpie_sem.models.foreign.wrapper import PyKEENModel
from kelpie_sem.models.trained import TrainingFacts


class Source(NamedTuple):
    """A PyKEEN model, the ids of its labels, and its training triples in those ids."""

    model: Any
    entities: dict[str, int]
    relations: dict[str, int]
    triples: Ids


def source_of(given: Any, training: Any = None, trust_pickle: bool = False) -> Source:
    """Take a pipeline's result, the folder that it was saved to, or a model with its `training` TriplesFactory."""
    if isinstance(given, str | os.PathLike):
        return _read_folder(Path(given), trust_pickle)
    if training is None and hasattr(given, "training_loop"):
        given, training = given.model, given.training
    if not isinstance(given, torch.nn.Module):
        raise KelpieError(f"A value of type {type(given).__name__} is not a PyKEEN model, result or folder.")
    if not hasattr(training, "entity_to_id"):
        raise KelpieError("A PyKEEN model does not know its terms' names: give its training TriplesFactory too.")
    return Source(given, training.entity_to_id, training.relation_to_id, training.mapped_triples.numpy())


def adopt(kg: KnowledgeGraph, source: Source) -> Model:
    """Check that the model was trained on the graph's facts, and give it the graph's ids.

    A term that only the graph has is one whose facts an edit took away. Its vector is zero, as if untrained.
    """
    _check_architecture(source.model)
    trained_on = _in_terms_of(kg, source)
    trained_on.check(kg)
    entities, relations = trained_on.entities, trained_on.relations
    warn_of_unranked(len(entities), kg)

    entity_ids, relation_ids = positions_among(kg.entities, entities), positions_among(kg.relations, relations)
    with torch.no_grad():
        model = PyKEENModel(copy.deepcopy(source.model).eval().cpu(), entity_ids.clip(0), relation_ids.clip(0))
        model.entities[torch.from_numpy(entity_ids < 0)] = 0
        model.relations[torch.from_numpy(relation_ids < 0).repeat_interleave(2)] = 0
        return native_form_of(model, type(source.model.interaction).__name__) or model


def training_facts(kg: KnowledgeGraph, given: Any, training: Any = None) -> Ids | None:
    """Return the model's training facts by the graph's ids, if the graph has them all."""
    is_folder = isinstance(given, str | os.PathLike)
    source = Source(None, *read_training_triples(Path(given))) if is_folder else source_of(given, training)
    trained_on = _in_terms_of(kg, source)
    facts = Renumbering(trained_on.entities, trained_on.relations, kg).facts(trained_on.facts)
    has_all = 0 < len(facts) == len(trained_on.facts) and kg.stated.holds(rows_of(facts)).all()
    return distinct(facts) if has_all else None


def _in_terms_of(kg: KnowledgeGraph, source: Source) -> TrainingFacts:
    other_vocabulary = (*BUILT_IN, "rdf:", "rdfs:", "owl:")
    not_facts = [
        number
        for label, number in source.relations.items()
        if str(label).startswith(other_vocabulary) and not kg.relations.matches(label)
    ]
    facts = source.triples[~np.isin(source.triples[:, 1], not_facts)]
    entities = in_graph_terms(source.entities, kg.entities, set(facts[:, ENDS].ravel().tolist()))
    relations = in_graph_terms(source.relations, kg.relations, set(facts[:, 1].tolist()))
    return TrainingFacts(entities, relations, facts, "")


def _check_architecture(model: Any) -> None:
    models = import_extra("pykeen.models", "pykeen", "A PyKEEN model")
    nn = import_extra("pykeen.nn", "pykeen", "A PyKEEN model")
    if isinstance(model, models.ERModel) and type(model).score_t is models.ERModel.score_t:
        kinds = (model.entity_representations, model.relation_representations)
        if all(kind and all(type(each) is nn.Embedding for each in kind) for kind in kinds):
            return
    raise KelpieError(
        f"PyKEEN's {type(model).__name__} cannot be explained: post-training needs a model made of plain "
        "entity and relation embeddings and an interaction, such as TransE, RotatE, ComplEx or ConvE."
    )


def _read_folder(folder: Path, trust_pickle: bool) -> Source:
    if not trust_pickle:
        raise KelpieError(
            f"{folder} holds a PyKEEN model. {PICKLE} is a pickle, which can run any code when it is opened. "
            "If you trust whoever made it, add --trust-pickle."
        )
    import_extra("pykeen", "pykeen", "A PyKEEN model")
    training = read_training_triples(folder)
    try:
        model = torch.load(folder / PICKLE, map_location="cpu", weights_only=False)
    except Exception as error:  # unpickling can raise anything
        raise KelpieError(f"{folder / PICKLE} is damaged, or is from another version of PyKEEN: {error}") from None
    return Source(model, *training)
