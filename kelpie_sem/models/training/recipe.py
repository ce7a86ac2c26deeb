"""From a graph to a model: training for a fixed number of epochs, or until it stops improving."""

import copy
import math
import threading
from collections.abc import Generator
from contextlib import closing
from dataclasses import dataclass, field, replace

import torch

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Ids
from kelpie_sem.models.base import Model
from kelpie_sem.models.devices import repeatable
from kelpie_sem.models.guidance import Guidance
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.scoring.ranking import measure
from kelpie_sem.models.settings import Settings
from kelpie_sem.models.training.defaults import settings_for
from kelpie_sem.models.training.trainer import Trainer
from kelpie_sem.progress import progress

_MOST_CHECKED = 1000  # validation facts ranked at each check
_STEPS_A_CHECK = 60
_FEWEST_STEPS = 300  # a small validation set can peak by luck before the model has learnt anything
_LEAST_GAIN = 0.002  # in MRR
_STEADY = 0.75  # the share of its epochs before which an averaged model depends too much on the seed
_TOLERANCE = 0.008  # in MRR: of two averaged models that are so close, the later one depends less on the seed
_WARM_SHARE = 0.25  # of the simpler model's usual epochs

_ONE_AT_A_TIME = threading.RLock()  # torch's random state belongs to the process, so threads would disturb it


@dataclass(frozen=True)
class Recipe:
    """All that makes a model, but for the facts. Ids are the graph's, whichever of its facts are given."""

    kg: KnowledgeGraph
    settings: Settings
    device: torch.device
    guidance: Guidance = field(default_factory=Guidance)

    def fit(self, facts: Ids, doing: str = "Training") -> Model:
        """Train a new model for exactly `settings.epochs`."""
        *_, (_, model) = self.epochs(facts, doing)
        return model

    def fit_with_stopping(self, facts: Ids, valid: Ids) -> Model:
        """Train until the validation MRR stops rising, and return the last model that is about the best."""
        settings = self.settings
        known = self.kg.index_of(facts, valid)
        checked = valid[:: math.ceil(len(valid) / _MOST_CHECKED)]
        steps = math.ceil(2 * len(facts) / settings.batch)
        interval = math.ceil(_STEPS_A_CHECK / steps)
        first = math.ceil(max(_FEWEST_STEPS / steps, _STEADY * settings.epochs if settings.averaged else 0))
        patience = max(3, math.ceil(80 / math.sqrt(len(checked))))  # checks: the fewer the facts, the more noise
        best, best_mrr = None, -1.0
        bar = -1.0  # the MRR that counts as a gain
        waited = 0
        with closing(self.epochs(facts, "Training, until it stops improving")) as epochs:
            for epoch, model in epochs:
                if epoch < settings.epochs and (epoch < first or epoch % interval):
                    continue
                mrr = measure(model, checked, known)["mrr"]
                best_mrr = max(best_mrr, mrr)
                if mrr >= best_mrr - (_TOLERANCE if settings.averaged else 0):
                    best = copy.deepcopy(model)
                    best.settings = replace(settings, epochs=epoch)
                waited += 1
                if mrr >= bar:
                    bar = mrr + _LEAST_GAIN
                    waited = 0
                if waited == patience:
                    break
        assert best is not None
        return best

    def epochs(self, facts: Ids, doing: str) -> Generator[tuple[int, Model]]:
        """Yield one model after each of its epochs, ready to score."""
        settings = self.settings
        kind = MODELS[settings.model]
        entity_count = max(len(self.kg.entities), len(self.guidance.kinds))
        role_count = max(2 * len(self.kg.relations), len(self.guidance.doubts))
        gpus = [self.device] if self.device.type == "cuda" else []
        with _ONE_AT_A_TIME, repeatable(self.device), torch.random.fork_rng(devices=gpus):
            torch.manual_seed(settings.seed)
            model = kind(entity_count, role_count, settings)
            model.guidance = self.guidance
            if kind.warm_start:
                brief = settings_for(self.kg, kind.warm_start, dim=settings.dim, seed=settings.seed)
                alike = {name: getattr(settings, name) for name in ("negatives", "popularity", "averaged")}
                brief = replace(brief, epochs=math.ceil(brief.epochs * _WARM_SHARE), **alike)
                model.entities = Recipe(self.kg, brief, self.device).fit(facts, "Warming up").entities
            trainer = Trainer(model.to(self.device), facts)
            with progress(doing, settings.epochs * len(trainer)) as advance:
                for epoch in range(1, settings.epochs + 1):
                    model.train().requires_grad_()
                    trainer.epoch(advance)
                    yield epoch, trainer.result.eval().requires_grad_(False)
