"""Gradient descent on the mimics of many entities at once."""

from collections.abc import Callable, Sequence

import numpy as np
import torch
from torch import Tensor

from kelpie_sem.models.base import Bilinear, Model
from kelpie_sem.models.devices import repeatable
from kelpie_sem.models.scoring.ranking import on
from kelpie_sem.models.training.adagrad import adagrad_step
from kelpie_sem.relevance.post_training.batches import Answering, Asking, Batch, batches_of
from kelpie_sem.relevance.post_training.bilinear import BilinearGradient
from kelpie_sem.relevance.post_training.losses import AnsweringLoss, AskingLoss
from kelpie_sem.relevance.post_training.rivalry import Rivalries, RivalryLoss
from kelpie_sem.relevance.post_training.shortlist import Shortlister
from kelpie_sem.relevance.post_training.totals import Totals
from kelpie_sem.relevance.post_training.training_sets import TrainingSet


class Descent:
    """Trains mimics with the model's own loss. All share one start and one shortlist, so two mimics of an
    entity differ by their facts alone. Adagrad acts on each coordinate, so a batch equals separate runs.
    """

    def __init__(self, network: Model, steps: int, exact: bool, seed: int) -> None:
        self._network = network
        self._steps = steps
        self._exact = exact
        generator = torch.Generator().manual_seed(seed)
        self.start = network.start(1, generator).to(network.entities.device)  # (1, width)
        self._shortlister = Shortlister(network, generator)
        self._totals = Totals(network, exact)

    def train(self, sets: Sequence[TrainingSet], rivalries: Rivalries | None = None) -> list[Tensor]:
        """Return the vectors (mimics, width) of each set's mimics."""
        trained = {}
        with repeatable(self.start.device):
            for chosen in batches_of(self._network, sets, self._exact):
                mimics = self._descend(Batch.of([sets[i] for i in chosen]), rivalries and rivalries.of_sets(chosen))
                for i, padded in zip(chosen, mimics, strict=True):
                    trained[i] = padded[: sets[i].mimic_count]
        return [trained[i] for i in range(len(sets))]

    @torch.enable_grad()
    def _descend(self, batch: Batch, rivalries: Rivalries | None) -> Tensor:
        network, settings = self._network, self._network.settings
        asking, answering = Asking(network, batch, self._shortlister), Answering(network, batch, self._totals)
        # Each row has the mimic in it twice: once as it is, and once as its reciprocal.
        penalties = on(network, 2 * settings.penalty * np.add.reduceat(batch.weights, batch.set_starts))
        losses: list[Callable[[Tensor], Tensor]] = [lambda mimics: (penalties * network.penalty(mimics)).sum()]
        if rivalries:
            losses.append(RivalryLoss(network, rivalries))
        by_hand = None
        if isinstance(network, Bilinear) and not self._exact:
            by_hand = BilinearGradient(network, asking, answering)
        else:
            losses += [AskingLoss(network, asking, self._exact), AnsweringLoss(network, answering)]

        mimics = self.start.repeat(*penalties.shape, 1).requires_grad_()  # (sets, mimics, width)
        squares = torch.zeros_like(mimics)
        for _ in range(self._steps):
            (gradient,) = torch.autograd.grad([loss(mimics) for loss in losses], mimics)
            if by_hand:
                gradient = by_hand.added_to(gradient, mimics.detach())
            adagrad_step(mimics, squares, gradient, settings.post_rate)
        return mimics.detach()
