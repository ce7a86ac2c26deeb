"""Choosing predictions worth explaining when the user names none."""

import itertools
from collections import Counter
from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import torch

from kelpie_sem.kg.index import Ids, Row
from kelpie_sem.kg.roles import is_reciprocal
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import hide_known, on, score_queries
from kelpie_sem.semantics.reasoner import Reasoner

_MOST_QUERIES = 20_000
_FEWEST_QUERIES = 500
_PRODUCTS = 5e10  # multiplications to spend on scoring queries
_USUAL = 0.5  # the share of an entity's peers that must have a role for it to be asked


class Suggestion(NamedTuple):
    row: Row
    margin: float
    also_known: frozenset[int]  # the query's entailed answers


def suggest(reasoner: Reasoner, model: Model, wanted: int, reciprocal: bool, place: int, seed: int) -> list[Suggestion]:
    """Return new predictions with wide margins, spread over relations and subjects.

    None is entailed, contradicted, a self-loop or a stated fact reversed. `place` is 1 for the model's first
    answers, or 2 for its runners-up, which are the ones to improve; then the narrowest margins come first.
    """
    chosen: list[Suggestion] = []
    for queries in _plausible_queries(reasoner, model, reciprocal, np.random.default_rng(seed)):
        if len(chosen) < wanted:
            margins = _margins(reasoner, model, queries)
            ordered = queries[np.argsort(-margins if place == 1 else margins, kind="stable")].tolist()
            found = _spread(reasoner, model, ordered, wanted - len(chosen), place)
            chosen += sorted(found, key=lambda suggestion: -suggestion.margin)
    return chosen


def _margins(reasoner: Reasoner, model: Model, queries: Ids) -> np.ndarray:
    """Return how far each query's best new answer leads. Only the answers that are simply entailed count as known."""
    margins = np.zeros(len(queries))
    for part, scores in score_queries(model, queries):
        hide_known(model, scores, queries[part], reasoner.kg.known)
        for role in np.unique(queries[part, 1]).tolist():
            lines = np.flatnonzero(queries[part, 1] == role)
            for implying in reasoner.implying_roles(role)[1:]:
                owners, answers = reasoner.kg.stated.all_answers(queries[part[lines], 0], np.full_like(lines, implying))
                scores[on(model, lines[owners]), on(model, answers)] = -torch.inf
        best = scores.topk(min(2, scores.shape[1])).values
        margins[part] = (best[:, 0] - best[:, -1]).nan_to_num(-1, posinf=0).cpu().numpy()
    return margins


def _spread(reasoner: Reasoner, model: Model, queries: list[list[int]], wanted: int, place: int) -> list[Suggestion]:
    """Take one prediction a relation in each round. Entities repeat only when nothing else is left."""
    chosen: list[Suggestion] = []
    roles: Counter[int] = Counter()
    ends: set[int] = set()
    spent: set[tuple[int, int]] = set()
    check = cache(partial(_new_answer, reasoner, model, place))
    for may_repeat, turn in itertools.product((False, True), range(wanted)):
        for entity, role in queries:
            if len(chosen) == wanted:
                return chosen
            if roles[role] > turn or (entity, role) in spent or (entity in ends and not may_repeat):
                continue
            suggestion = check(entity, role)
            if suggestion and (may_repeat or suggestion.row.answer not in ends):
                chosen.append(suggestion)
                roles[role] += 1
                ends |= {entity, suggestion.row.answer}
                spent.add((entity, role))
    return chosen


def _new_answer(reasoner: Reasoner, model: Model, place: int, entity: int, role: int) -> Suggestion | None:
    kg = reasoner.kg
    query = np.array([[entity, role]])
    entailed = reasoner.entailed_answers(entity, role)
    ((_, scores),) = score_queries(model, query)
    hide_known(model, scores, query, kg.known)
    scores[0, list(entailed)] = -torch.inf
    if scores.shape[1] <= place:
        return None
    values, answers = (column.tolist() for column in scores[0].topk(place + 1))
    row = Row(entity, role, answers[place - 1])
    is_reversed = row.fact[::-1] in kg.known
    if values[place - 1] <= values[place] or row.answer == entity or is_reversed or reasoner.contradiction(row):
        return None
    return Suggestion(row, values[0] - values[1] if place == 1 else values[1] - values[0], entailed)


def _plausible_queries(
    reasoner: Reasoner, model: Model, reciprocal: bool, random: np.random.Generator
) -> Iterator[Ids]:
    """Yield the queries that may well have a new answer: all of them, or on a large graph an even sample.

    An entity is asked a role that most of its peers have: those of its classes, or those that share one of its
    roles. Queries for a second answer, where there is usually one, are yielded last, as a reserve.
    """
    from scipy.sparse import csr_array, hstack

    kg, types = reasoner.kg, reasoner.types
    count, role_count = len(kg.entities), 2 * len(kg.relations)
    has = csr_array((np.ones(len(kg.stated.queries)), kg.stated.queries.T), shape=(count, role_count))
    is_typed = np.array([bool(bits) for bits in types.block_bits])[types.blocks]
    peers = hstack([has, csr_array((is_typed.astype(float), (np.arange(count), types.blocks)))], format="csr")
    usual = csr_array((peers.T @ has).multiply(1 / peers.sum(axis=0).clip(1)[:, None])) >= _USUAL
    entities, roles = (np.asarray(ids, dtype=np.int64) for ids in (peers @ usual).nonzero())
    is_open = ~kg.to_one[roles] | (kg.known.answer_counts(entities, roles) == 0)
    most = int(np.clip(_PRODUCTS / model.entities.numel(), _FEWEST_QUERIES, _MOST_QUERIES))
    for is_wanted in (is_open, ~is_open):
        queries = np.stack([entities, roles], 1)[is_wanted & (is_reciprocal(roles) == reciprocal)]
        queries = queries[np.lexsort((random.permutation(len(queries)), queries[:, 1]))]
        turns = np.arange(len(queries)) - np.searchsorted(queries[:, 1], queries[:, 1])
        yield queries[np.sort(np.argsort(turns, kind="stable")[:most])]
