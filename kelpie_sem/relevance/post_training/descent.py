"""Post-training: training new vectors for entities while all else in the model stays frozen."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from kelpie_sem.kg.index import Ids
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import on, score_queries
from kelpie_sem.models.training.adagrad import adagrad_step
from kelpie_sem.relevance.post_training.losses import Answering, Asking, Rows
from kelpie_sem.relevance.post_training.shortlist import LANE, Shortlister
from kelpie_sem.relevance.post_training.training_sets import Lesson

# A batch should fit the processor's cache, yet be large enough to hide the cost of calling torch.
_CANDIDATE_BYTES = 2**23
_SCORES = 2**19


class PostTrainer:
    """Trains mimics with the model's own loss. All share one start and one shortlist, so two mimics of an
    entity differ by their facts alone. Adagrad acts on each coordinate, so a batch equals separate runs.
    """

    def __init__(self, model: Model, steps: int, rate: float, exact: bool, seed: int) -> None:
        self._model, self._steps, self._rate, self._exact = model, steps, rate, exact
        generator = torch.Generator().manual_seed(seed)
        self.start = model.start(1, generator).to(model.entities.device)
        self._shortlister = Shortlister(model, generator)
        self._log_totals: dict[tuple[int, int], float] = {}

    def train(self, lessons: Sequence[Lesson]) -> list[Tensor]:
        """Return the vectors of each lesson's mimics."""
        trained = {}
        for chosen in self._batches(lessons):
            for i, mimics in zip(chosen, self._descend([lessons[i] for i in chosen]), strict=True):
                trained[i] = mimics[: lessons[i].weights.shape[1]]
        return [trained[i] for i in range(len(lessons))]

    @torch.enable_grad()
    def _descend(self, lessons: list[Lesson]) -> Tensor:
        model, rows = self._model, Rows.of(lessons)
        asking = Asking(model, rows, self._shortlister, self._exact)
        answering = Answering(model, rows, self._log_total)
        # Each row has the mimic in it twice: once as it is, and once as its reciprocal.
        uses = 2 * np.add.reduceat(rows.weights, rows.lessons.searchsorted(np.arange(len(lessons))))
        penalties = on(model, model.settings.penalty * uses)
        mimics = self.start.repeat(*penalties.shape, 1).requires_grad_()
        squares = torch.zeros_like(mimics)
        for _ in range(self._steps):
            loss = asking.loss(mimics) + answering.loss(mimics) + (penalties * model.penalty(mimics)).sum()
            adagrad_step(mimics, squares, torch.autograd.grad(loss, mimics)[0], self._rate)
        return mimics.detach()

    def _batches(self, lessons: Sequence[Lesson]) -> Iterator[list[int]]:
        """Put lessons with about as many mimics together, since a batch pads all to the same number."""
        entities = self._model.entities
        most_lanes = _CANDIDATE_BYTES // (LANE * entities.shape[1] * entities.element_size())
        chosen: list[int] = []
        lanes = 0
        for i in sorted(range(len(lessons)), key=lambda i: lessons[i].weights.shape[1]):
            rows, mimics = lessons[i].weights.shape
            own = len(set(lessons[i].roles.tolist())) + rows // LANE
            scores = (lanes + own) * mimics * (len(entities) // 16 if self._exact else LANE)
            if chosen and (lanes + own > most_lanes or scores > _SCORES):
                yield chosen
                chosen, lanes = [], 0
            chosen.append(i)
            lanes += own
        if chosen:
            yield chosen

    def _log_total(self, queries: Ids) -> Tensor:
        model = self._model
        keys = [(entity, role) for entity, role in queries.tolist()]
        if missing := sorted({key for key in keys if key not in self._log_totals}):
            asked = np.array(missing)
            for part, scores in score_queries(model, asked):
                logits = scores.mul_(model.settings.post_scale)
                if model.settings.reasoned_negatives:
                    askers, roles = on(model, asked[part]).T[..., None]
                    logits += model.guidance.doubt(askers, roles, on(model, np.arange(len(model.entities))))
                self._log_totals.update(zip((missing[i] for i in part), logits.logsumexp(1).tolist(), strict=True))
        return on(self._model, np.array([self._log_totals[key] for key in keys], dtype=np.float32))
