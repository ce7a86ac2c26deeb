"""The baselines, which choose facts without post-training: Data Poisoning, Criage and chance."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import Tensor

from kelpie_sem.explain.candidates.conversions import copied
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Ids, Row, as_array
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import on

_RIDGE = 1e-3  # of the Hessian's mean diagonal: few facts leave it singular


def poisoning_values(model: Model, row: Row, facts: Sequence[Fact], conversions: Sequence[int]) -> list[float]:
    """Data Poisoning (Zhang et al., 2019): how much each fact's score follows a nudge of the entity's vector
    along the prediction's gradient. With conversion entities, the mean over the fact's copies.
    """
    entities = list(conversions) or [row.entity]
    vectors = model.entities[entities].requires_grad_()
    with torch.enable_grad():
        scores = model.score(vectors, model.relations[[row.role]], model.entities[[row.answer]])
        (gradient,) = torch.autograd.grad(scores.sum(), vectors)
    sign = 1 if conversions else -1
    moved = vectors.detach() + sign * model.settings.rate * gradient

    triples = on(model, as_array(fact for entity in entities for fact in copied(facts, row, entity)))
    owners = on(model, np.repeat(np.arange(len(entities)), len(facts)))
    ends = model.entities[triples[:, ::2]]
    is_entity = triples[:, ::2] == on(model, np.array(entities))[owners, None]
    nudged = torch.where(is_entity[..., None], moved[owners, None], ends)
    relations = model.relations[2 * triples[:, 1]]
    before, after = (model.score(pair[:, 0], relations, pair[:, 1]) for pair in (ends, nudged))
    return (sign * (after - before)).view(len(entities), -1).mean(0).tolist()


def criage_candidates(kg: KnowledgeGraph, row: Row) -> list[list[Fact]]:
    """Return the facts whose object is the answer, and those whose object is the subject."""
    return [[fact for fact in kg.stated.facts_about(end) if fact[2] == end] for end in (row.answer, row.entity)]


def criage_values(
    kg: KnowledgeGraph, model: Model, row: Row, facts: Sequence[Fact], conversions: Sequence[int]
) -> list[float]:
    """Criage (Pezeshkpour et al., 2019): each fact's influence on the prediction, through its object."""
    triples = as_array(facts)
    values = np.zeros(len(facts))
    for end, asked in ((row.entity, row.reversed), (row.answer, row)):
        if len(chosen := np.flatnonzero(triples[:, 2] == end)):
            target = _queries(model, np.array([asked.entity]), np.array([asked.role]))[0]
            candidates = _queries(model, triples[chosen, 0], 2 * triples[chosen, 1])
            each = []
            for entity in conversions or [end]:
                rows = kg.stated.rows_about(entity)
                incoming = rows[rows[:, 1] % 2 == 1]
                others = _queries(model, incoming[:, 2], incoming[:, 1] - 1)
                each.append(influence(target, candidates, others, model.entities[entity].double()))
            values[chosen] = torch.stack(each).mean(0).cpu().numpy()
    return [float(value) for value in values]


def influence(target: Tensor, candidates: Tensor, others: Tensor, entity: Tensor) -> Tensor:
    """Return (1 - sig(z.x)) y' (H + w z z')^-1 z for each candidate z, H being the Hessian over the others."""
    fit, other_fit = (candidates @ entity).sigmoid(), (others @ entity).sigmoid()
    scaled = others * (other_fit * (1 - other_fit)).sqrt()[:, None]
    ridge = _RIDGE * torch.cat([scaled, candidates / 2]).square().mean() + 1e-12
    # H = S'S has low rank, so the system is solved in the span of S, and z z' is added by Sherman-Morrison.
    _, singular, basis = torch.linalg.svd(scaled, full_matrices=False)
    solved = (candidates - (candidates @ basis.T * singular**2 / (singular**2 + ridge)) @ basis) / ridge
    return torch.as_tensor((1 - fit) * (solved @ target) / (1 + fit * (1 - fit) * (solved * candidates).sum(1)))


def _queries(model: Model, entities: Ids, roles: Ids) -> Tensor:
    return model.query(model.entities[on(model, entities)], model.relations[on(model, roles)]).double()


def random_pool(kg: KnowledgeGraph, row: Row, pool: str) -> Ids:
    """Return the training facts to draw from: the asker's own, or one of GRainsaCK's pools."""
    if pool == "facts":
        return as_array(kg.stated.facts_about(row.entity))
    if pool == "graph":
        return kg.facts
    column = ("subject", "relation", "object").index(pool)
    return np.asarray(kg.facts[kg.facts[:, column] == row.fact[column]])
