"""Gradient descent on a sampled softmax, touching only the rows that a batch uses."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from ..errors import KelpieError
from ..kg.index import Ids, rows_of
from ..progress import Advance
from .adagrad import adagrad_step
from .base import Model
from .ranking import on


class Trainer:
    """Trains a model on facts and their reciprocals, an epoch at a time."""

    def __init__(self, model: Model, facts: Ids) -> None:
        self.model, self.settings = model, model.settings
        self._rows = rows_of(facts)
        self._random = np.random.default_rng(self.settings.seed)
        self._tables = model.entities, model.relations
        self._squares = [torch.zeros_like(values) for values in (*self._tables, *model.parameters())]

    def epoch(self, advance: Advance = lambda _rows: None) -> None:
        rows = self._rows[self._random.permutation(len(self._rows))]
        for batch in np.array_split(rows, math.ceil(len(rows) / self.settings.batch)) if len(rows) else ():
            if not self._step(batch).isfinite():
                raise KelpieError(
                    f"Training diverged: the loss is not a number, and nothing was saved. Try a --rate below "
                    f"{self.settings.rate:g}, or leave it at its default."
                )
            advance(len(batch))

    @torch.enable_grad()
    def _step(self, batch: Ids) -> Tensor:
        model, size, count = self.model, len(batch), len(self.model.entities)
        negatives = self._random.choice(count, min(count, self.settings.negatives), replace=False)
        entity_ids, entity_of = np.unique(
            np.concatenate([batch[:, 0], batch[:, 2], negatives]), return_inverse=True
        )
        role_ids, role_of = np.unique(batch[:, 1], return_inverse=True)
        touched = on(model, entity_ids), on(model, role_ids)
        entities, relations = (
            t.index_select(0, ids).requires_grad_() for t, ids in zip(self._tables, touched, strict=True)
        )
        heads, answers, others = entities.index_select(0, on(model, entity_of)).split(
            [size, size, len(negatives)]
        )
        relation = relations.index_select(0, on(model, role_of))

        queries = model.query(heads, relation)
        # The asker is always a negative: a sample would seldom hold it, and it is the likeliest wrong answer.
        own = model.match_each(queries, heads, relation).masked_fill(
            on(model, batch[:, 0] == batch[:, 2]), -torch.inf
        )
        sampled = model.match(queries, others, relation)
        column = np.full(count, -1)
        column[negatives] = np.arange(len(negatives))
        with torch.no_grad():
            sampled += math.log(count / len(negatives))
            for end in (0, 2):
                (hits,) = np.nonzero(column[batch[:, end]] >= 0)
                sampled[on(model, hits), on(model, column[batch[hits, end]])] = -torch.inf
        logits = torch.cat([model.match_each(queries, answers, relation)[:, None], own[:, None], sampled], 1)
        loss = cross_entropy(logits, logits.new_zeros(size, dtype=torch.long), reduction="sum")
        if self.settings.penalty:
            uses = np.bincount(entity_of[: 2 * size], minlength=len(entity_ids)), np.bincount(role_of)
            penalties = model.penalty(entities), model.relation_penalty(relations)
            loss += self.settings.penalty * sum(
                p @ on(model, n).float() for p, n in zip(penalties, uses, strict=True)
            )

        leaves = [entities, relations, *model.parameters()]
        gradients = torch.autograd.grad(loss, leaves)
        for i, (leaf, gradient) in enumerate(zip(leaves, gradients, strict=True)):
            squares = self._squares[i].index_select(0, touched[i]) if i < 2 else self._squares[i]
            adagrad_step(leaf, squares, gradient, self.settings.rate)
            if i < 2:
                self._tables[i].index_copy_(0, touched[i], leaf.detach())
                self._squares[i].index_copy_(0, touched[i], squares)
        return loss.detach()
