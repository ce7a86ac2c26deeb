"""The Relevance Engine: how would an answer rank if the model had been trained on other facts of the subject?"""

from collections.abc import Collection, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kelpie_sem.errors import check_at_least, check_choice
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Row, as_array
from kelpie_sem.models.base import Bilinear, Model
from kelpie_sem.models.scoring.ranking import keep_rivals, on, rank_among, score_all
from kelpie_sem.relevance.edits import Edit, Effect, Request, Standing
from kelpie_sem.relevance.post_training.descent import PostTrainer
from kelpie_sem.relevance.post_training.training_sets import lesson_of

FILTERS = ("fixed", "edited")

_EDITS_AT_ONCE = 96  # of one request
_REQUESTS_AT_ONCE = 256


class _Reading(NamedTuple):
    """One mimic's ranking, with answers left out of it or let back in, besides the known ones."""

    mimic: int  # 0 is the unedited one
    hidden: frozenset[int]
    shown: frozenset[int] = frozenset()


_REAL = -1  # stands for the entity itself among its mimics


class _Mimics(NamedTuple):
    """The vectors of one end of a prediction: unedited, after each edit, and last the real one."""

    vectors: Tensor
    has_facts: np.ndarray


class RelevanceEngine:
    """Estimates the effect of edits by post-training mimics (Rossi et al., 2022), many at a time.

    With `filter="fixed"` the rivals are the same before and after an edit: answers known in either graph are
    left out. With `"edited"`, the papers' rule, a removed answer becomes a rival. The final rank is always
    over all entities, with the mimic in its entity's place.
    """

    def __init__(
        self,
        kg: KnowledgeGraph,
        model: Model,
        *,
        steps: int | None = None,
        rate: float | None = None,
        exact: bool = False,
        filter: str = "fixed",
        mute_echoes: bool = False,
        seed: int = 0,
    ) -> None:
        check_at_least(1, post_steps=steps)
        self.kg, self.model, self._mute_echoes = kg, model, mute_echoes
        self._fixed = check_choice("filter", filter, FILTERS) == "fixed"
        settings = model.settings
        self.post_trainer = PostTrainer(model, steps or settings.post_steps, rate or settings.post_rate, exact, seed)

    def effects(self, requests: Sequence[Request]) -> list[list[Effect]]:
        """Return the effect of each edit of each request."""
        origins, pieces = [], []
        for origin, request in enumerate(requests):
            for start in range(0, len(request.edits), _EDITS_AT_ONCE):
                origins.append(origin)
                pieces.append(request._replace(edits=request.edits[start : start + _EDITS_AT_ONCE]))
        results: list[list[Effect]] = [[] for _ in requests]
        for start in range(0, len(pieces), _REQUESTS_AT_ONCE):
            some = pieces[start : start + _REQUESTS_AT_ONCE]
            for origin, effects in zip(origins[start:], self._read(some, self._post_train(some)), strict=False):
                results[origin] += effects
        return results

    def _post_train(self, pieces: list[Request]) -> list[list[_Mimics]]:
        """Return the mimics of each request's entity and, if it asks for them, of its answer."""
        lessons, plans = [], []
        for k, (row, edits, _, _, both_ends, _) in enumerate(pieces):
            for end in (row.entity, row.answer) if both_ends and row.entity != row.answer else (row.entity,):
                # Edits that differ only at the other end share a mimic.
                own = [
                    Edit(*(tuple(sorted(f for f in facts if end in f[::2])) for facts in edit))
                    for edit in [Edit(), *edits]
                ]
                numbers = {edit: number for number, edit in enumerate(dict.fromkeys(own))}
                if end == row.entity or len(numbers) > 1:
                    lessons.append(lesson_of(self.model, self.kg.stated, end, list(numbers), self._mute_echoes))
                    plans.append((k, [numbers[edit] for edit in own]))
        mimics: list[list[_Mimics]] = [[] for _ in pieces]
        for (k, order), lesson, vectors in zip(plans, lessons, self.post_trainer.train(lessons), strict=True):
            real = self.model.entities[lesson.entity, None]
            mimics[k].append(_Mimics(torch.cat([vectors[order], real]), np.append(lesson.has_facts[order], True)))
        return mimics

    def _read(self, pieces: list[Request], mimics: list[list[_Mimics]]) -> Iterator[list[Effect]]:
        """Rank for all the mimics together, since one pass over the entities costs most."""
        triples = [[self._readings(piece, i + 1, edit) for i, edit in enumerate(piece.edits)] for piece in pieces]
        wanted = [list(dict.fromkeys(reading for three in own for reading in three)) for own in triples]
        heads, shifts = [], []
        for piece, readings, (asker, *answer) in zip(pieces, wanted, mimics, strict=True):
            chosen = [reading.mimic for reading in readings]
            heads.append(asker.vectors[chosen])
            shifts.append(
                self._shifts(piece.row, heads[-1], answer[0], chosen) if answer else heads[-1].new_zeros(len(chosen))
            )
        asked = [(piece, reading) for piece, readings in zip(pieces, wanted, strict=True) for reading in readings]
        found = iter(self._standings(torch.cat(heads), torch.cat(shifts), asked))
        for piece, own, readings, ends in zip(pieces, triples, wanted, mimics, strict=True):
            standings = {reading: next(found) for reading in readings}
            for reading in readings:
                if not all(end.has_facts[reading.mimic] for end in ends):
                    standings[reading] = self._without_facts(standings[reading], piece.foil)
            answer_facts = int(self.kg.stated.degrees[piece.row.answer])
            yield [Effect(standings[a], standings[b], standings[c], answer_facts) for a, b, c in own]

    def _without_facts(self, standing: Standing, foil: int | None) -> Standing:
        """A mimic with no facts stays near zero. A bilinear model then scores pure noise, which against one foil
        is a coin's toss and shows no change. Other models still give the relation's usual answer.
        """
        if not isinstance(self.model, Bilinear):
            return standing._replace(blank=True)
        rank = max(2, len(self.kg.entities) // 2) if foil is None else 1
        return Standing(rank, 0.0, 0.0, None, blank=True, is_guess=True)

    def _shifts(self, row: Row, heads: Tensor, answer: _Mimics, chosen: list[int]) -> Tensor:
        """Return how much the answer's score moves because the answer's own vector does."""
        relation = self.model.relations[row.role].expand(len(heads), -1)
        queries = self.model.query(heads, relation)
        moved, unmoved = (answer.vectors[each] for each in ([max(0, i) for i in chosen], [0] * len(chosen)))
        return self.model.match_each(queries, moved, relation) - self.model.match_each(queries, unmoved, relation)

    def _readings(self, request: Request, mimic: int, edit: Edit) -> tuple[_Reading, _Reading, _Reading]:
        """Return how to read the base mimic, the edited one and the real entity."""
        hidden = request.also_known | _answers(request.row, edit.added)
        if self._fixed:
            return _Reading(0, hidden), _Reading(mimic, hidden), _Reading(_REAL, hidden)
        after = _Reading(mimic, hidden, _answers(request.row, edit.removed))
        return _Reading(0, request.also_known), after, _Reading(_REAL, request.also_known)

    def _standings(self, heads: Tensor, shifts: Tensor, asked: list[tuple[Request, _Reading]]) -> list[Standing]:
        model, rows = self.model, as_array(request.row for request, _ in asked)
        standings = {}
        for part, scores in score_all(model, heads, rows[:, 1]):
            lines, answers, here = on(model, np.arange(len(part))), on(model, rows[part, 2]), on(model, part)
            own = model.score(heads[here], model.relations[on(model, rows[part, 1])], heads[here])
            scores[lines, on(model, rows[part, 0])] = own
            target = scores[lines, answers] + shifts[here]
            requests, readings = zip(*(asked[i] for i in part), strict=True)
            hidden, shown = ([getattr(reading, name) for reading in readings] for name in ("hidden", "shown"))
            keep_rivals(model, scores, rows[part], self.kg.known, hidden, shown, [request.foil for request in requests])
            best, rivals = scores.max(1)
            listed = scores.topk(min(max(request.leaders for request in requests), scores.shape[1]))
            leaders = [
                tuple(e for e, v in zip(*each, strict=True) if v > -np.inf)
                for each in zip(*map(Tensor.tolist, listed[::-1]), strict=True)
            ]
            ranks, scale = rank_among(scores, target), model.settings.post_scale
            all_odds = scale * target - scores.mul_(scale).logsumexp(1)
            columns = map(Tensor.tolist, (ranks, target, best, rivals, all_odds))
            for i, rank, score, top, rival, odds, first in zip(part, *columns, leaders, strict=True):
                if top == -np.inf:
                    standings[i] = Standing(rank, score, 0.0, None)
                else:
                    standings[i] = Standing(rank, score, score - top, rival, leaders=first, odds=odds)
        return [standings[i] for i in range(len(rows))]


def _answers(row: Row, facts: Collection[Fact]) -> frozenset[int]:
    """Return the answers that the facts give to the row's query."""
    return frozenset(fact[0] + fact[2] - row.entity for fact in facts if row.is_answered_by(fact))
