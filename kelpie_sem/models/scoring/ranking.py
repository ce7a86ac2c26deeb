"""Scoring queries against all entities, filtered ranks, and the usual metrics."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from kelpie_sem.kg.index import FactIndex, Ids, both_rows
from kelpie_sem.models.base import Model

Metrics = dict[str, int | float]

_SCORES_AT_ONCE = 2**22
_FEWEST_AT_ONCE = 64  # queries, since each pass reads all the entities


def on(model: Model, array: np.ndarray) -> Tensor:
    """Return the array as a tensor on the model's device."""
    return torch.from_numpy(np.ascontiguousarray(array)).to(model.entities.device)


def score_all(
    model: Model, heads: Tensor, roles: Ids, candidates: Tensor | None = None
) -> Iterator[tuple[Ids, Tensor]]:
    """Score every entity, or these vectors, as the answer to each (head vector, role).

    Yields the positions of some queries and their scores (queries, entities), a bounded amount at a time.
    """
    candidates = model.entities if candidates is None else candidates
    size = max(_FEWEST_AT_ONCE, _SCORES_AT_ONCE // len(candidates))
    order = np.argsort(roles, kind="stable")  # some models have work to do once for each role
    for start in range(0, len(roles), size):
        part = order[start : start + size]
        with torch.no_grad():
            relation = model.relations[on(model, roles[part])]
            scores = model.match(model.query(heads[on(model, part)], relation), candidates, relation)
        yield part, scores


def score_queries(model: Model, queries: Ids) -> Iterator[tuple[Ids, Tensor]]:
    """As `score_all`, for rows or queries whose first two columns are an entity and a role."""
    size = 2**14
    for start in range(0, len(queries), size):
        some = queries[start : start + size]
        for part, scores in score_all(model, model.entities[on(model, some[:, 0])], some[:, 1]):
            yield part + start, scores


def hide_known(model: Model, scores: Tensor, queries: Ids, known: FactIndex) -> None:
    """Take the known answers of each query out of the running, and the classes of a model that has them."""
    scores[:, known.entity_count :] = -torch.inf
    owners, answers = known.all_answers(queries[:, 0], queries[:, 1])
    scores[on(model, owners), on(model, answers)] = -torch.inf


def cells_of(model: Model, columns: Sequence[Collection[int]]) -> tuple[Tensor, ...]:
    """Return the index that picks, in each line of a matrix, the given columns."""
    cells = [(line, column) for line, own in enumerate(columns) for column in own]
    return tuple(on(model, np.array(cells, dtype=np.int64).reshape(-1, 2).T))


def keep_rivals(
    model: Model,
    scores: Tensor,
    rows: Ids,
    known: FactIndex,
    hidden: Sequence[Collection[int]] = (),
    shown: Sequence[Collection[int]] = (),
    foils: Sequence[int | None] = (),
) -> None:
    """Leave the scores of each row's rivals alone: all but its answer, the known answers and those `hidden`.

    Those `shown` are rivals although they are known. A row with a foil has that one rival.
    """
    shown_cells = cells_of(model, shown)
    shown_scores = scores[shown_cells]
    foil_cells = cells_of(model, [() if foil is None else (foil,) for foil in foils])
    foil_scores = scores[foil_cells]

    hide_known(model, scores, rows, known)
    scores[cells_of(model, hidden)] = -torch.inf
    scores[shown_cells] = shown_scores
    scores[foil_cells[0]] = -torch.inf
    scores[foil_cells] = foil_scores
    scores.scatter_(1, on(model, rows[:, 2:]), -torch.inf)


def rank_among(rivals: Tensor, target: Tensor) -> Tensor:
    """Return 1 plus the number of rivals that score as well. Ties, and NaN, count against the target."""
    return 1 + rivals.shape[1] - (rivals < target[:, None]).sum(1, dtype=torch.int32)


def rank_rows(
    model: Model,
    rows: Ids,
    known: FactIndex,
    also_known: Sequence[Collection[int]] = (),
    foils: Sequence[int | None] = (),
    among: np.ndarray | None = None,
) -> tuple[Ids, np.ndarray]:
    """Return the filtered rank and the score of each row's answer. Only the entities `among` are rivals."""
    ranks = np.zeros(len(rows), dtype=np.int64)
    values = np.zeros(len(rows))
    for part, scores in score_queries(model, rows):
        target = scores.gather(1, on(model, rows[part, 2:]))[:, 0]
        hidden = [also_known[i] for i in part] if also_known else ()
        own_foils = [foils[i] for i in part] if foils else ()
        keep_rivals(model, scores, rows[part], known, hidden, foils=own_foils)
        if among is not None:
            scores[:, on(model, np.flatnonzero(~among))] = -torch.inf
        ranks[part] = rank_among(scores, target).cpu().numpy()
        values[part] = target.cpu().numpy()
    return ranks, values


def top_answers(
    model: Model, entity: int, role: int, known: FactIndex, most: int, among: np.ndarray | None = None
) -> list[tuple[int, float, int]]:
    """Return the best new answers as (entity, score, filtered rank). Ranks count the entities `among` only."""
    query = np.array([[entity, role]])
    ((_, scores),) = score_queries(model, query)
    hide_known(model, scores, query, known)
    if among is not None:
        scores[0, on(model, np.flatnonzero(~among))] = -torch.inf
    values, order = (column.cpu().numpy() for column in scores[0].sort(descending=True, stable=True))
    ranks = np.searchsorted(-values, -values[:most], side="right")
    return [(int(order[i]), float(values[i]), int(rank)) for i, rank in enumerate(ranks) if values[i] > -np.inf]


def metrics_of(ranks: Ids) -> Metrics:
    return {"mrr": float(np.mean(1 / ranks))} | {f"hits@{k}": float(np.mean(ranks <= k)) for k in (1, 3, 10)}


def measure(model: Model, facts: Ids, known: FactIndex) -> Metrics:
    """Return MRR and Hits@k over the subject and object ranks of the facts."""
    return metrics_of(rank_rows(model, both_rows(facts), known)[0]) | {"facts": len(facts)}
