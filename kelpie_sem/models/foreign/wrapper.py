"""PyKEEN's embeddings and interaction behind the interface of our models."""

import math
from typing import Any

import numpy as np
import torch
from torch import Tensor

from kelpie_sem.kg.index import Ids
from kelpie_sem.kg.roles import is_reciprocal, role_of
from kelpie_sem.models.base import Model
from kelpie_sem.models.foreign.pairwise import match_all_pairs, match_in_parts
from kelpie_sem.models.settings import Settings

_FACTORISED = {"ConvEInteraction", "TuckERInteraction"}  # these make no vector for each pair, unless it is swapped


class _Packing:
    """Several representations of an entity or a relation, flattened into one row of real numbers."""

    def __init__(self, tables: list[Tensor]) -> None:
        real = [torch.view_as_real(table) if table.is_complex() else table for table in tables]
        self._forms = [(part.shape[1:], table.is_complex()) for part, table in zip(real, tables, strict=True)]
        self.rows = torch.cat([part.reshape(len(part), -1).float() for part in real], 1)

    def unpack(self, rows: Tensor, chosen: list[int] | None = None) -> Any:
        parts = rows[..., : self.rows.shape[1]].split([math.prod(shape) for shape, _ in self._forms], -1)
        tensors = []
        for part, (shape, is_complex) in zip(parts, self._forms, strict=True):
            shaped = part.reshape(*rows.shape[:-1], *shape)
            tensors.append(torch.view_as_complex(shaped.contiguous()) if is_complex else shaped)
        tensors = tensors if chosen is None else [tensors[i] for i in chosen]
        return tensors[0] if len(tensors) == 1 else tensors


class PyKEENModel(Model):
    """PyKEEN's own code scores. A role's row ends with a flag: 1 where the model has no inverse relation, so
    that the ends are swapped.
    """

    dot_product = False

    def __init__(self, source: Any, entity_ids: Ids, relation_ids: Ids) -> None:
        tables = [
            [each().detach() for each in kind]
            for kind in (source.entity_representations, source.relation_representations)
        ]
        entities, relations = map(_Packing, tables)
        name = f"pykeen:{type(source).__name__}"
        super().__init__(0, 0, Settings(model=name, dim=math.prod(tables[0][0].shape[1:]), epochs=0, penalty=0))
        self._interaction = source.interaction
        self._entity_packing = entities
        self._relation_packing = relations
        ids = np.repeat(relation_ids, 2)
        is_swapped = is_reciprocal(np.arange(len(ids)))
        if source.use_inverse_triples:  # PyKEEN then numbers its relations as we do our roles
            ids = role_of(ids, is_swapped)
            is_swapped[:] = False
        rows = relations.rows[torch.from_numpy(ids)]
        self.entities = entities.rows[entity_ids]
        self.relations = torch.cat([rows, torch.from_numpy(is_swapped).to(rows)[:, None]], 1)

    def start(self, count: int, generator: torch.Generator | None = None) -> Tensor:
        width = self.entities.shape[1] if hasattr(self, "entities") else 0
        return torch.randn(count, width, generator=generator) * 1e-3

    def query(self, head: Tensor, relation: Tensor) -> Tensor:
        return head

    def match(self, queries: Tensor, candidates: Tensor, relation: Tensor) -> Tensor:
        candidates = candidates[(None,) * (queries.dim() - candidates.dim())]
        is_cheap = type(self._interaction).__name__ in _FACTORISED and not relation[..., -1].any()
        return (match_all_pairs if is_cheap else match_in_parts)(self, queries, candidates, relation)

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
        interaction = self._interaction
        return interaction(
            h=self._entity_packing.unpack(head, interaction.head_indices),
            r=self._relation_packing.unpack(relation),
            t=self._entity_packing.unpack(tail, interaction.tail_indices),
        )
