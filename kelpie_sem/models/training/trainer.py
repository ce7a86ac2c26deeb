"""Gradient descent on a sampled softmax, touching only the rows that a batch uses."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import cross_entropy

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.index import Ids, both_rows
from kelpie_sem.kg.roles import ENDS, relation_of
from kelpie_sem.models.architectures.transe import TransE
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import on
from kelpie_sem.models.training.adagrad import adagrad_step
from kelpie_sem.models.training.averaging import Average
from kelpie_sem.models.training.negatives import Negatives, draws
from kelpie_sem.progress import Advance

_MARGIN = 1.0
_LOOKS_AN_EPOCH = 16  # for the running mean of the weights
_FEWEST_BETWEEN_LOOKS = 8  # steps


class _Touched(NamedTuple):
    """The distinct rows of a table that a step uses, and which of them each requested id is."""

    vectors: Tensor
    slots: Tensor

    def gathered(self) -> Tensor:
        return self.vectors.index_select(0, self.slots)

    def uses(self, first: int) -> Tensor:
        return torch.bincount(self.slots[:first], minlength=len(self.vectors)).float()


def _starting_with(table: Tensor, firsts: Ids) -> Ids:
    pairs = table.cpu().numpy()
    is_wanted = np.isin(pairs[:, 0], firsts)
    return pairs[is_wanted]


class Trainer:
    """Trains a model on facts and their reciprocals, an epoch at a time."""

    def __init__(self, model: Model, facts: Ids) -> None:
        self.model, self.settings = model, model.settings
        self._random = np.random.default_rng(self.settings.seed)
        self._tables = model.entities, model.relations
        self._squares = [torch.zeros_like(table) for table in self._tables]
        self._shared = [(weights, torch.zeros_like(weights)) for weights in model.parameters()]
        guidance, axioms = model.guidance, model.axiom_weights
        self._rows, _, self._weights = guidance.with_derived(both_rows(facts), axioms.derived_fact if axioms else 0)
        if len(guidance.types):
            entities, classes = guidance.types.cpu().numpy().T
            types = np.stack([entities, np.full_like(entities, relation_of(model.type_role)), classes], 1)
            self._rows = np.concatenate([self._rows, both_rows(types)])
            self._weights = np.concatenate([self._weights, np.tile(guidance.type_weights.cpu().numpy(), 2)])
        # An entity whose facts were all taken away is not in the graph any more, so it is not trained at all.
        classes = np.arange(len(model.entities))[len(model.entities) - guidance.class_count :]
        self._present = np.union1d(self._rows[:, 0], classes)
        self._uses = np.bincount(self._rows[:, 2], minlength=len(model.entities))[self._present]
        self._column = np.full(len(model.entities), -1)  # of each entity among the negatives of the step at hand
        self._average = Average(model) if self.settings.averaged else None

    @property
    def result(self) -> Model:
        return self._average.model if self._average else self.model

    def __len__(self) -> int:
        """Return the number of steps in an epoch."""
        return math.ceil(len(self._rows) / self.settings.batch)

    def epoch(self, advance: Advance = lambda _steps: None) -> None:
        if not len(self):
            return
        batches = np.array_split(self._random.permutation(len(self._rows)), len(self))
        samples = draws(self._present, self._uses, self.settings.negatives, self.settings.popularity, self._random)
        between_looks = max(_FEWEST_BETWEEN_LOOKS, len(self) // _LOOKS_AN_EPOCH)
        for step, chosen in enumerate(batches, 1):
            chosen = chosen[np.argsort(self._rows[chosen, 1], kind="stable")]  # some models work once for each role
            batch = self._rows[chosen]
            negatives = next(samples)
            entities = np.concatenate([batch[:, 0], batch[:, 2], negatives.entities])
            self._descend(entities, batch[:, 1], partial(self._loss, batch, self._weights[chosen], negatives))
            self._apply_axioms(batch)
            if self._average and (len(self) - step) % between_looks == 0:
                self._average.look()
            advance(1)

    def _loss(
        self, batch: Ids, weights: np.ndarray, sample: Negatives, entities: _Touched, relations: _Touched
    ) -> Tensor:
        """Each row's softmax is over its answer, its asker, and the negatives that the batch shares."""
        model = self.model
        size, negatives = len(batch), sample.entities
        heads, answers, others = entities.gathered().split([size, size, len(negatives)])
        relation = relations.gathered()
        queries = model.query(heads, relation)
        # The asker is always a negative: a sample would seldom hold it, and it is the likeliest wrong answer.
        own = model.match_each(queries, heads, relation).masked_fill(on(model, batch[:, 0] == batch[:, 2]), -torch.inf)
        sampled = model.match(queries, others, relation)  # (rows, negatives)
        column = self._column
        column[negatives] = np.arange(len(negatives))
        with torch.no_grad():
            sampled += on(model, sample.log_weights)
            if self.settings.reasoned_negatives:
                sampled += model.guidance.doubt(on(model, batch[:, :1]), on(model, batch[:, 1:2]), on(model, negatives))
            for end in ENDS:
                (hits,) = np.nonzero(column[batch[:, end]] >= 0)
                sampled[on(model, hits), on(model, column[batch[hits, end]])] = -torch.inf
        column[negatives] = -1
        logits = torch.cat([model.match_each(queries, answers, relation)[:, None], own[:, None], sampled], 1)
        losses = cross_entropy(logits, logits.new_zeros(size, dtype=torch.long), reduction="none")
        penalty = model.penalty(entities.vectors) @ entities.uses(2 * size)
        penalty = penalty + model.relation_penalty(relations.vectors) @ relations.uses(size)
        return losses @ on(model, weights) + self.settings.penalty * penalty

    def _apply_axioms(self, batch: Ids) -> None:
        """Take a step on the axioms about the classes and the roles that the batch uses."""
        model, weights = self.model, self.model.axiom_weights
        if not weights or not isinstance(model, TransE):
            return
        pairs = _starting_with(model.guidance.subclasses, batch[:, 2])
        equated = _starting_with(model.guidance.equivalent_roles, batch[:, 1])
        if not len(pairs) and not (len(equated) and weights.closeness):
            return
        strangers = len(model.entities) - 1 - self._random.integers(model.guidance.class_count or 1, size=len(pairs))

        def loss(entities: _Touched, relations: _Touched) -> Tensor:
            typing, one, other = relations.gathered().split([1, len(equated), len(equated)])
            lower, upper, stranger = model.project(entities.gathered(), typing).split([len(pairs)] * 3)
            near, far = (lower - upper).norm(dim=-1), (lower - stranger).norm(dim=-1)
            closeness = near.sum() + (one - other).norm(dim=-1).sum()
            return torch.as_tensor(
                weights.subclass_margin * (_MARGIN + near - far).relu().sum() + weights.closeness * closeness
            )

        roles = np.concatenate([[model.type_role], *equated.T])
        self._descend(np.concatenate([*pairs.T, strangers]), roles, loss)

    @torch.enable_grad()
    def _descend(self, entities: Ids, roles: Ids, loss_of: Callable[[_Touched, _Touched], Tensor]) -> None:
        distinct = [[on(self.model, part) for part in np.unique(ids, return_inverse=True)] for ids in (entities, roles)]
        touched = [
            _Touched(table.index_select(0, ids).requires_grad_(), slots)
            for table, (ids, slots) in zip(self._tables, distinct, strict=True)
        ]
        loss = loss_of(*touched)
        if not loss.isfinite():
            raise KelpieError(
                f"Training diverged: the loss is not a number, and nothing was saved. Try a --rate below "
                f"{self.settings.rate:g}, or leave it at its default."
            )
        leaves = [*(rows.vectors for rows in touched), *(weights for weights, _ in self._shared)]
        gradients = torch.autograd.grad(loss, leaves, materialize_grads=True)
        for i, (ids, _) in enumerate(distinct):
            squares = self._squares[i].index_select(0, ids)
            adagrad_step(leaves[i], squares, gradients[i], self.settings.rate)
            self._tables[i].index_copy_(0, ids, leaves[i].detach())
            self._squares[i].index_copy_(0, ids, squares)
        for (weights, squares), gradient in zip(self._shared, gradients[2:], strict=True):
            adagrad_step(weights, squares, gradient, self.settings.shared_rate)
