"""The baselines that value each fact by derivatives, without post-training: Data Poisoning and Criage."""

import itertools
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np
import torch
from torch import Tensor

from kelpie_sem.errors import KelpieError, check_range
from kelpie_sem.explain.context import Context
from kelpie_sem.explain.methods.base import Found, Method, Search
from kelpie_sem.explain.methods.filtering import FilteringMethod
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Ids, Row, as_array, rows_of
from kelpie_sem.kg.roles import ENDS, is_reciprocal, reciprocal, role_of
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import on
from kelpie_sem.relevance.question import Mode, Question, copy_for

_RIDGE = 1e-3  # of the Hessian's mean diagonal: few facts leave it singular


@dataclass(frozen=True)
class DataPoisoning(FilteringMethod):
    """The fact whose score most follows a nudge along the prediction's gradient (Zhang et al., 2019)."""

    modes: ClassVar = (Mode.NECESSARY, Mode.SUFFICIENT)

    def search(self, question: Question, context: Context) -> Search:
        facts = self.promising_facts(context)
        if not facts:
            return Found()
        values = poisoning_values(context.network, question.row, facts, question.conversions)
        return (yield from _try_the_best(context, facts, values))


@dataclass(frozen=True)
class Criage(Method):
    """The fact with the most influence on the prediction, through its object (Pezeshkpour et al., 2019)."""

    modes: ClassVar = (Mode.NECESSARY, Mode.SUFFICIENT)

    keep: int = 20  # facts whose object is the answer, and as many whose object is the asker

    def check(self, mode: Mode) -> None:
        check_range(1, keep=self.keep)

    def check_model(self, name: str, architecture: type[Model]) -> None:
        if not architecture.dot_product:
            raise KelpieError(
                f"Criage needs a score that is a dot product with the object's vector, and that of {name} is not. "
                "Use a model such as complex, or the method data-poisoning."
            )

    def search(self, question: Question, context: Context) -> Search:
        candidates: dict[Fact, None] = {}
        for end in (question.row.answer, question.row.entity):
            incoming = (fact for fact in context.kg.stated.facts_about(end) if fact[2] == end)
            candidates |= dict.fromkeys(itertools.islice(context.allowed(incoming), self.keep))
        if not candidates:
            context.notes.append("Criage has no candidate: no fact has either end of the prediction as its object.")
            return Found()
        facts = list(candidates)
        values = criage_values(context.kg, context.network, question.row, facts, question.conversions)
        return (yield from _try_the_best(context, facts, values))


def _try_the_best(context: Context, facts: Sequence[Fact], values: np.ndarray) -> Search:
    best = np.argsort(-values, kind="stable")[: 1 + context.alternatives]
    trials = yield [context.edit([facts[i]]) for i in best]
    return Found(trials)


def poisoning_values(network: Model, row: Row, facts: Sequence[Fact], conversions: Sequence[int]) -> np.ndarray:
    """Return how far each fact's score falls when the asker is nudged away from the prediction.

    With conversion entities: how far its copies' scores rise, on average, when those are nudged towards it.
    """
    entities = list(conversions) or [row.entity]
    direction = 1 if conversions else -1
    vectors = network.entities[entities].requires_grad_()  # (entities, width)
    with torch.enable_grad():
        scores = network.score(vectors, network.relations[[row.role]], network.entities[[row.answer]])
        (gradient,) = torch.autograd.grad(scores.sum(), vectors)
    nudged = vectors.detach() + direction * network.settings.rate * gradient

    copies = on(network, as_array(copy_for(entity, fact, row) for entity in entities for fact in facts))
    owners = on(network, np.repeat(np.arange(len(entities)), len(facts)))
    is_owner = copies[:, ENDS] == on(network, np.array(entities))[owners, None]
    plain_ends = network.entities[copies[:, ENDS]]  # (copies, 2, width)
    nudged_ends = torch.where(is_owner[..., None], nudged[owners, None], plain_ends)
    relations = network.relations[role_of(copies[:, 1])]
    before = network.score(plain_ends[:, 0], relations, plain_ends[:, 1])
    after = network.score(nudged_ends[:, 0], relations, nudged_ends[:, 1])
    return (direction * (after - before)).view(len(entities), len(facts)).mean(0).cpu().numpy()


def criage_values(
    kg: KnowledgeGraph, network: Model, row: Row, facts: Sequence[Fact], conversions: Sequence[int]
) -> np.ndarray:
    """Return each fact's influence on the prediction. With conversion entities, the mean over the fact's copies."""
    values = []
    # A fact acts on the prediction through its object, which is the answer or the asker.
    through_answer = as_array(facts)[:, 2] == row.answer
    copies = [as_array(copy_for(entity, fact, row) for fact in facts) for entity in conversions]
    for applied in copies or [as_array(facts)]:
        own = np.zeros(len(facts))
        for is_chosen, predicted in ((through_answer, row), (~through_answer, row.reversed)):
            for end in np.unique(applied[is_chosen, 2]).tolist():
                lines = is_chosen & (applied[:, 2] == end)
                own[lines] = _influences_through(kg, network, end, predicted, applied[lines])
        values.append(own)
    return np.asarray(np.mean(values, axis=0))


def _influences_through(kg: KnowledgeGraph, network: Model, end: int, predicted: Row, facts: Ids) -> np.ndarray:
    def queries(askers: Ids, roles: Ids) -> Tensor:
        return network.query(network.entities[on(network, askers)], network.relations[on(network, roles)]).double()

    _, roles, neighbours = kg.stated.rows_about(end).T
    is_incoming = is_reciprocal(roles)
    (target,) = queries(np.array([predicted.entity]), np.array([predicted.role]))
    candidates = queries(*rows_of(facts)[:, :2].T)
    others = queries(neighbours[is_incoming], reciprocal(roles[is_incoming]))
    return influence(target, candidates, others, network.entities[end].double()).cpu().numpy()


def influence(target: Tensor, candidates: Tensor, others: Tensor, entity: Tensor) -> Tensor:
    """Return (1 - sig(z.x)) y' (H + w z z')^-1 z for each candidate z, H being the Hessian over the others.

    `target` is y and `entity` is x, both (width,); `candidates` and `others` have a query z in each line.
    """
    fit = (candidates @ entity).sigmoid()
    other_fit = (others @ entity).sigmoid()
    scaled = others * (other_fit * (1 - other_fit)).sqrt()[:, None]  # S, where H = S'S
    ridge = _RIDGE * torch.cat([scaled, candidates / 2]).square().mean() + 1e-12
    # H has low rank, so the system is solved in the span of S, and w z z' is added by Sherman-Morrison.
    _, singular, basis = torch.linalg.svd(scaled, full_matrices=False)
    solved = (candidates - (candidates @ basis.T * singular**2 / (singular**2 + ridge)) @ basis) / ridge  # H^-1 z
    correction = 1 + fit * (1 - fit) * (solved * candidates).sum(1)
    return torch.as_tensor((1 - fit) * (solved @ target) / correction)
