"""A model trained by PyKEEN, seen as one of ours. Nothing is retrained."""

import copy
import csv
import gzip
import logging
import math
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kelpie_sem.errors import KelpieError, import_extra
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import as_array
from kelpie_sem.kg.names import Terms
from kelpie_sem.kg.vocabulary import BUILT_IN
from kelpie_sem.models.base import Model
from kelpie_sem.models.foreign.native_forms import twin_of
from kelpie_sem.models.settings import Settings
from kelpie_sem.models.trained import TrainingFacts

PICKLE = "trained_model.pkl"

_NUMBERS_AT_ONCE = 2**21  # an interaction may make a vector for each pair of query and candidate
_FACTORISED = {"ConvEInteraction", "TuckERInteraction"}
_log = logging.getLogger(__name__)


class _Packing:
    """Several representations of an entity or a relation, flattened into one row of real numbers."""

    def __init__(self, tables: list[Tensor]) -> None:
        real = [torch.view_as_real(table) if table.is_complex() else table for table in tables]
        self._forms = [(part.shape[1:], table.is_complex()) for part, table in zip(real, tables, strict=True)]
        self.rows = torch.cat([part.reshape(len(part), -1).float() for part in real], 1)

    def unpack(self, rows: Tensor, chosen: list[int] | None = None) -> Any:
        parts = rows[..., : self.rows.shape[1]].split([math.prod(shape) for shape, _ in self._forms], -1)
        shaped = [part.reshape(*rows.shape[:-1], *shape) for part, (shape, _) in zip(parts, self._forms, strict=True)]
        tensors = [
            torch.view_as_complex(x.contiguous()) if form[1] else x for x, form in zip(shaped, self._forms, strict=True)
        ]
        tensors = tensors if chosen is None else [tensors[i] for i in chosen]
        return tensors[0] if len(tensors) == 1 else tensors


class PyKEENModel(Model):
    """PyKEEN's own code scores. A role's row ends with a flag: 1 where the model has no inverse relation, so
    that the ends are swapped.
    """

    dot_product = False

    def __init__(self, source: Any, entity_ids: list[int], relation_ids: list[int]) -> None:
        tables = [
            [each().detach() for each in kind]
            for kind in (source.entity_representations, source.relation_representations)
        ]
        entities, relations = map(_Packing, tables)
        name = f"pykeen:{type(source).__name__}"
        super().__init__(0, 0, Settings(model=name, dim=math.prod(tables[0][0].shape[1:]), epochs=0, penalty=0))
        self._interaction, self._packings = source.interaction, (entities, relations)
        ids = np.repeat(relation_ids, 2)
        is_reciprocal = np.arange(len(ids)) % 2
        rows = relations.rows[2 * ids + is_reciprocal if source.use_inverse_triples else ids]
        flags = torch.from_numpy(is_reciprocal * (not source.use_inverse_triples)).to(rows)
        self.entities, self.relations = entities.rows[entity_ids], torch.cat([rows, flags[:, None]], 1)

    def start(self, count: int, generator: torch.Generator | None = None) -> Tensor:
        width = self.entities.shape[1] if hasattr(self, "entities") else 0
        return torch.randn(count, width, generator=generator) * 1e-3

    def query(self, head: Tensor, relation: Tensor) -> Tensor:
        return head

    def match(self, queries: Tensor, candidates: Tensor, relation: Tensor) -> Tensor:
        candidates = candidates[(None,) * (queries.dim() - candidates.dim())]
        is_cheap = type(self._interaction).__name__ in _FACTORISED and not relation[..., -1].any()
        size = candidates.shape[-2] if is_cheap else max(8, _NUMBERS_AT_ONCE // queries.numel())
        parts = [part.unsqueeze(-3) for part in candidates.split(size, -2)]
        return torch.cat([self.match_each(queries.unsqueeze(-2), part, relation.unsqueeze(-2)) for part in parts], -1)

    def match_each(self, queries: Tensor, candidates: Tensor, relation: Tensor) -> Tensor:
        swapped = relation[..., -1] > 0
        if not swapped.any():
            return self._interact(queries, relation, candidates)
        if swapped.all():
            return self._interact(candidates, relation, queries)
        by_line = swapped.flatten(1) if swapped.dim() > 1 else swapped[:, None]
        if (by_line != by_line[:, :1]).any():
            both = (self._interact(candidates, relation, queries), self._interact(queries, relation, candidates))
            return torch.where(swapped, *both)
        halves = [(by_line[:, 0] == flag).nonzero()[:, 0] for flag in (False, True)]
        scores = [
            self.match_each(*(x if len(x) == 1 else x.index_select(0, half) for x in (queries, candidates, relation)))
            for half in halves
        ]
        return torch.cat(scores).index_select(0, torch.cat(halves).argsort())

    def penalty(self, vectors: Tensor) -> Tensor:
        return vectors.square().sum(-1)

    def _interact(self, head: Tensor, relation: Tensor, tail: Tensor) -> Tensor:
        (entities, relations), interaction = self._packings, self._interaction
        h, t = (entities.unpack(head, interaction.head_indices), entities.unpack(tail, interaction.tail_indices))
        return interaction(h=h, r=relations.unpack(relation), t=t)


def adopt(
    kg: KnowledgeGraph, source: Any, entities: dict[str, int], relations: dict[str, int], triples: np.ndarray
) -> Model:
    """Check that the model is made of plain embeddings and was trained on the graph's facts, and wrap it."""
    models, nn = (import_extra(f"pykeen.{name}", "pykeen", "A PyKEEN model") for name in ("models", "nn"))
    kinds = [getattr(source, f"{kind}_representations", None) for kind in ("entity", "relation")]
    is_plain = isinstance(source, models.ERModel) and all(
        kind and all(type(each) is nn.Embedding for each in kind) for kind in kinds
    )
    if not is_plain or type(source).score_t is not models.ERModel.score_t:
        raise KelpieError(
            f"PyKEEN's {type(source).__name__} cannot be explained: post-training needs a model made of plain "
            "entity and relation embeddings and an interaction, such as TransE, RotatE, ComplEx or ConvE."
        )
    entity_of, relation_of = (
        _in_graph_terms(ids, terms) for ids, terms in ((entities, kg.entities), (relations, kg.relations))
    )
    is_fact = np.array(
        [not relation_of[i].startswith((*BUILT_IN, "rdf:", "rdfs:", "owl:")) for i in range(len(relation_of))]
    )
    facts = triples[is_fact[triples[:, 1]]]
    TrainingFacts([*entity_of.values()], [*relation_of.values()], facts, "").check(kg)
    if extra := len(entity_of) - len(kg.entities):
        _log.warning(
            "%s of the model's entities have no facts in the graph, and are left out of rankings.", f"{extra:,}"
        )
    ids = ({term: number for number, term in table.items()} for table in (entity_of, relation_of))
    chosen = (
        [table[term] for term in terms.terms] for table, terms in zip(ids, (kg.entities, kg.relations), strict=True)
    )
    with torch.no_grad():
        model = PyKEENModel(copy.deepcopy(source).eval().cpu(), *chosen)
        return twin_of(model, type(source.interaction).__name__) or model


def read_folder(folder: Path, trust_pickle: bool) -> tuple[Any, dict[str, int], dict[str, int], np.ndarray]:
    """Read what PyKEEN's `save_to_directory` wrote: the model, the ids of its terms, and its training triples."""
    if not trust_pickle:
        raise KelpieError(
            f"{folder} holds a PyKEEN model. {PICKLE} is a pickle, which can run any code when it is opened. "
            "If you trust whoever made it, add --trust-pickle."
        )
    import_extra("pykeen", "pykeen", "A PyKEEN model")
    try:
        # PyKEEN's own reader of these tables would turn the names NA and 007 into NaN and 7.
        entities, relations, triples = (
            _table(folder / "training_triples" / f"{name}.tsv.gz")
            for name in ("entity_to_id", "relation_to_id", "numeric_triples")
        )
        ids = [{label: int(number) for number, label in table} for table in (entities, relations)]
        facts = as_array([int(cell) for cell in row] for row in triples)
    except (OSError, EOFError, ValueError) as error:
        raise KelpieError(f"{folder} lacks PyKEEN's training_triples, or they are damaged: {error}.") from None
    try:
        return torch.load(folder / PICKLE, map_location="cpu", weights_only=False), ids[0], ids[1], facts
    except Exception as error:  # unpickling can raise anything
        raise KelpieError(f"{folder / PICKLE} is damaged, or is from another version of PyKEEN: {error}") from None


def _table(path: Path) -> list[list[str]]:
    with gzip.open(path, "rt", encoding="utf-8", newline="") as file:
        return list(csv.reader(file, delimiter="\t"))[1:]


def _in_graph_terms(ids: dict[str, int], terms: Terms) -> dict[int, str]:
    """Return each id's term. PyKEEN may have been given local names, where the graph has IRIs."""
    found = {number: terms.matches(label) for label, number in ids.items()}
    return {
        n: found[n][0] if len(found[n]) == 1 else str(label)
        for label, n in sorted(ids.items(), key=lambda item: item[1])
    }
