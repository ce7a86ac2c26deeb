"""The Relevance Engine: how would an answer rank if the model had been trained on other facts of the subject?"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from ..errors import check_at_least, check_choice
from ..kg.graph import KnowledgeGraph
from ..kg.index import Fact, Row, as_array
from ..models.base import Model
from ..models.ranking import cells_of, hide_known, on, rank_among, score_all
from .edits import Edit, Effect, Request, Standing
from .lessons import Lesson, lesson_of
from .mimics import PostTrainer

FILTERS = ("fixed", "edited")

_EDITS_AT_ONCE = 96  # of one request


class _Reading(NamedTuple):
    """One mimic's ranking, with answers left out of it or let back in, besides the known ones."""

    mimic: int
    hidden: frozenset[int]
    shown: frozenset[int] = frozenset()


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
        seed: int = 0,
    ) -> None:
        check_at_least(1, post_steps=steps)
        self.kg, self.model = kg, model
        self._fixed = check_choice("filter", filter, FILTERS) == "fixed"
        settings = model.settings
        self.post_trainer = PostTrainer(
            model, steps or settings.post_steps, rate or settings.post_rate, exact, seed
        )

    def effects(self, requests: Sequence[Request]) -> list[list[Effect]]:
        """Return the effect of each edit of each request."""
        origins, pieces = [], []
        for origin, request in enumerate(requests):
            for start in range(0, len(request.edits), _EDITS_AT_ONCE):
                origins.append(origin)
                pieces.append(request._replace(edits=request.edits[start : start + _EDITS_AT_ONCE]))
        lessons = [lesson_of(self.kg.stated, piece.row.entity, [Edit(), *piece.edits]) for piece in pieces]
        done: dict[int, list[Effect]] = {}
        for chosen, mimics in self.post_trainer.train(lessons):
            read = self._read([pieces[i] for i in chosen], [lessons[i] for i in chosen], mimics)
            done.update(zip(chosen, read, strict=True))
        results: list[list[Effect]] = [[] for _ in requests]
        for i, origin in enumerate(origins):
            results[origin] += done[i]
        return results

    def _read(
        self, pieces: list[Request], lessons: list[Lesson], mimics: list[Tensor]
    ) -> Iterator[list[Effect]]:
        """Rank for all the mimics of a batch together, since one pass over the entities costs most."""
        pairs = [
            [self._readings(piece, i + 1, edit) for i, edit in enumerate(piece.edits)] for piece in pieces
        ]
        wanted = list(
            dict.fromkeys((k, reading) for k, own in enumerate(pairs) for pair in own for reading in pair)
        )
        heads = torch.stack([mimics[k][reading.mimic] for k, reading in wanted])
        found = self._standings(heads, [pieces[k].row for k, _ in wanted], [reading for _, reading in wanted])
        has_facts = [lesson.weights.any(0) for lesson in lessons]
        guess = max(2, len(self.kg.entities) // 2)
        standings = {
            (k, reading): standing
            if has_facts[k][reading.mimic]
            else Standing(guess, 0.0, 0.0, None, blank=True)
            for (k, reading), standing in zip(wanted, found, strict=True)
        }
        for k, own in enumerate(pairs):
            yield [Effect(standings[k, before], standings[k, after]) for before, after in own]

    def _readings(self, request: Request, mimic: int, edit: Edit) -> tuple[_Reading, _Reading]:
        """Return how to read the base mimic and the edited one."""
        hidden = request.also_known | _answers(request.row, edit.added)
        if self._fixed:
            return _Reading(0, hidden), _Reading(mimic, hidden)
        return _Reading(0, request.also_known), _Reading(mimic, hidden, _answers(request.row, edit.removed))

    def _standings(self, heads: Tensor, asked: list[Row], readings: list[_Reading]) -> list[Standing]:
        model, rows = self.model, as_array(asked)
        with torch.no_grad():
            own = model.score(heads, model.relations[on(model, rows[:, 1])], heads)
        standings = {}
        for part, scores in score_all(model, heads, rows[:, 1]):
            lines, answers = on(model, np.arange(len(part))), on(model, rows[part, 2])
            scores[lines, on(model, rows[part, 0])] = own[on(model, part)]
            target = scores[lines, answers]
            shown = cells_of(model, [readings[i].shown for i in part])
            kept = scores[shown]
            hide_known(model, scores, rows[part], self.kg.known)
            scores[cells_of(model, [readings[i].hidden for i in part])] = -torch.inf
            scores[shown] = kept
            scores[lines, answers] = -torch.inf
            best, rivals = scores.max(1)
            columns = (rank_among(scores, target), target, best, rivals)
            for i, rank, score, top, rival in zip(
                part, *(column.tolist() for column in columns), strict=True
            ):
                alone = top == -np.inf
                standings[i] = Standing(rank, score, 0.0 if alone else score - top, None if alone else rival)
        return [standings[i] for i in range(len(rows))]


def _answers(row: Row, facts: Sequence[Fact]) -> frozenset[int]:
    """Return the answers that the facts give to the row's query."""
    rows = (Row.of(fact, reciprocal=bool(row.role % 2)) for fact in facts)
    return frozenset(other.answer for other in rows if other[:2] == row[:2])
