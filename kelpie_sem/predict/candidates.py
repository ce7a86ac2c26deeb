"""The model's best answers to the queries that may well lack one, in a rough order of their probability."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

import numpy as np
import torch

from kelpie_sem.kg.index import Ids, facts_of
from kelpie_sem.kg.roles import relation_of
from kelpie_sem.models.scoring.evidence import Evidence
from kelpie_sem.models.scoring.ranking import on
from kelpie_sem.predict.scope import Scope
from kelpie_sem.progress import progress

_PRODUCTS = 1e8  # multiplications to spend on scoring queries, for each candidate that is wanted
_OVERHEAD = 100  # what the softmax over a score costs, in multiplications
_SCORES_AT_ONCE = 2**22
_SURPLUS = 20  # answers that are taken for each candidate that is wanted, before both ends are looked at
_FEWEST_ANSWERS = 5  # of a query
_CROWDING = 0.5  # a candidate's log-odds lose this for each e-fold of better ones in its relation


class Candidates(NamedTuple):
    facts: Ids  # the most promising first
    share_searched: float  # of the queries


def candidates(evidence: Evidence, weights: Mapping[str, float], scope: Scope, wanted: int) -> Candidates:
    """Return several times as many as are `wanted`. Their order takes no rules into account, as those cost most."""
    queries = _queries(evidence, scope)
    if not len(queries):
        return Candidates(np.zeros((0, 3), dtype=np.int64), 1.0)
    rooms = evidence.traits.log_room(queries)
    sizes = np.zeros(evidence.kg.stated.role_count)
    for role in np.unique(queries[:, 1]).tolist():
        sizes[role] = len(evidence.traits.possible_answers(role))
    roomiest_first = np.argsort(-rooms, kind="stable")
    costs = np.cumsum(sizes[queries[roomiest_first, 1]]) * (evidence.network.entities.shape[1] + _OVERHEAD)
    asked = np.sort(roomiest_first[: max(1, costs.searchsorted(_PRODUCTS * wanted))])

    width = max(_FEWEST_ANSWERS, _SURPLUS * wanted // len(asked))
    owners, answers, shares = map(
        np.concatenate, zip(*_best_answers(evidence, queries[asked], scope, width), strict=True)
    )
    owners = asked[owners]
    best = np.argsort(-2 * weights["shares"] * shares - weights["room"] * rooms[owners], kind="stable")[
        : _SURPLUS * wanted
    ]
    rows, shares = np.column_stack([queries[owners[best]], answers[best]]), shares[best]
    if not len(rows):
        return Candidates(rows, 1.0)
    found = evidence.of_ends(rows) | evidence.of_shares(np.stack([shares, shares]))
    log_odds = np.sum([weights[name] * values for name, values in found.items()], 0)
    return Candidates(_in_order(facts_of(rows), log_odds), len(asked) / len(queries))


def _queries(evidence: Evidence, scope: Scope) -> Ids:
    entities = np.arange(len(evidence.kg.entities)) if scope.about is None else np.array([scope.about])
    queries = evidence.traits.usual_queries(entities)
    if scope.relation is not None:
        queries = queries[relation_of(queries[:, 1]) == scope.relation]
    elif scope.preferred:
        queries = queries[np.isin(relation_of(queries[:, 1]), scope.preferred)]
    if scope.among is not None:
        queries = queries[scope.narrows_answers_of(queries[:, 1]) | scope.among[queries[:, 0]]]
    return queries


def _best_answers(evidence: Evidence, queries: Ids, scope: Scope, width: int) -> Iterator[tuple[Ids, Ids, np.ndarray]]:
    """Yield the positions of queries, their best new answers, and the log of those answers' softmax shares."""
    network, known = evidence.network, evidence.kg.known
    with progress("Seeking new links", len(queries)) as advance:
        for role in np.unique(queries[:, 1]).tolist():
            answers = evidence.traits.possible_answers(role)
            column = np.full(known.entity_count, -1)  # of each entity among the answers
            column[answers] = np.arange(len(answers))
            vectors = network.entities[on(network, answers)]
            positions = np.flatnonzero(queries[:, 1] == role)
            for some in np.array_split(
                positions, min(len(positions), 1 + len(positions) * len(answers) // _SCORES_AT_ONCE)
            ):
                askers = queries[some, 0]
                relation = network.relations[role].expand(len(some), -1)
                scores = network.match(
                    network.query(network.entities[on(network, askers)], relation), vectors, relation
                )
                lines, taken = known.all_answers(askers, queries[some, 1])
                lines, taken = np.append(lines, np.arange(len(some))), column[np.append(taken, askers)]
                scores[on(network, lines[taken >= 0]), on(network, taken[taken >= 0])] = -torch.inf
                shares = scores.mul_(network.settings.post_scale).log_softmax(1)
                if scope.among is not None and scope.narrows_answers_of(role):
                    shares[:, on(network, ~scope.among[answers])] = -torch.inf
                best, places = (each.cpu().numpy() for each in shares.topk(min(width, len(answers))))
                is_new = np.isfinite(best)
                yield some[np.nonzero(is_new)[0]], answers[places[is_new]], best[is_new]
                advance(len(some))


def _in_order(facts: Ids, log_odds: np.ndarray) -> Ids:
    """Give each fact once, as the better of its two ends has it. No one relation takes all the first places."""
    order = np.argsort(-log_odds, kind="stable")
    order = order[np.sort(np.unique(facts[order], axis=0, return_index=True)[1])]
    by_relation = order[np.argsort(facts[order, 1], kind="stable")]
    relations = facts[by_relation, 1]
    places = np.arange(len(relations)) - relations.searchsorted(relations)
    return facts[by_relation[np.argsort(_CROWDING * np.log1p(places) - log_odds[by_relation], kind="stable")]]
