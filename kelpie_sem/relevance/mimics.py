"""Post-training: training new vectors for entities while all else in the model stays frozen."""

from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor

from ..kg.index import Ids
from ..models.adagrad import adagrad_step
from ..models.base import Model
from ..models.ranking import on, score_queries
from .batch import LANE, Batch
from .lessons import Lesson

SAMPLE = 128

# A batch should fit the processor's cache, yet be large enough to hide the cost of calling torch.
_LANES_A_BATCH = 96
_SCORES_A_BATCH = 2**18


class PostTrainer:
    """Trains mimics with the model's own loss. All of them share one start and one sample, so that two
    mimics differ by their facts alone, and Adagrad acts on each coordinate, so a batch equals separate runs.
    """

    def __init__(self, model: Model, steps: int, rate: float, exact: bool, seed: int) -> None:
        self._model, self._steps, self._rate = model, steps, rate
        generator = torch.Generator().manual_seed(seed)
        self._start = model.start(1, generator).to(model.entities.device)
        count = len(model.entities)
        whole = exact or count <= LANE + SAMPLE
        self._sample = torch.arange(count) if whole else torch.randperm(count, generator=generator)[:SAMPLE]
        self._sample = self._sample.to(model.entities.device)
        self._sampled = model.entities if whole else model.entities[self._sample]
        self._log_totals: dict[tuple[int, int], float] = {}

    def train(self, lessons: Sequence[Lesson]) -> Iterator[tuple[list[int], list[Tensor]]]:
        """Yield the positions of some lessons and their mimics' vectors, until all are done."""
        for chosen in self._batches(lessons):
            batch = Batch(self._model, [lessons[i] for i in chosen], self._log_total)
            mimics = self._start.repeat(len(chosen), batch.mimic_count, 1).requires_grad_()
            squares, offsets = torch.zeros_like(mimics), batch.offsets(self._sample)
            with torch.enable_grad():
                for _ in range(self._steps):
                    (gradient,) = torch.autograd.grad(batch.loss(mimics, self._sampled, offsets), mimics)
                    adagrad_step(mimics, squares, gradient, self._rate)
            yield chosen, [mimics.detach()[k, : lessons[i].weights.shape[1]] for k, i in enumerate(chosen)]

    def _batches(self, lessons: Sequence[Lesson]) -> Iterator[list[int]]:
        """Put lessons with about as many mimics together, since a batch pads all to the same number."""
        chosen: list[int] = []
        lanes = 0
        for i in sorted(range(len(lessons)), key=lambda i: lessons[i].weights.shape[1]):
            rows, mimics = lessons[i].weights.shape
            own = len(set(lessons[i].roles.tolist())) + rows // LANE
            scores = (lanes + own) * mimics * (LANE + len(self._sample))
            if chosen and (lanes + own > _LANES_A_BATCH or scores > _SCORES_A_BATCH):
                yield chosen
                chosen, lanes = [], 0
            chosen.append(i)
            lanes += own
        if chosen:
            yield chosen

    def _log_total(self, queries: Ids) -> Tensor:
        keys = [(entity, role) for entity, role in queries.tolist()]
        if missing := sorted(set(keys) - self._log_totals.keys()):
            for part, scores in score_queries(self._model, np.array(missing)):
                self._log_totals.update(
                    zip((missing[i] for i in part), scores.logsumexp(1).tolist(), strict=True)
                )
        return on(self._model, np.array([self._log_totals[key] for key in keys], dtype=np.float32))
