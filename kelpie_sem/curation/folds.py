"""Models that each lack a part of the facts, so that every fact can be judged by one that never saw it."""

import math
from dataclasses import replace

import numpy as np
import torch

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Ids, pair_codes, reversed_rows, rows_of
from kelpie_sem.kg.roles import ENDS
from kelpie_sem.modelling import train_again
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.evidence import log_shares
from kelpie_sem.models.scoring.ranking import on, score_queries
from kelpie_sem.models.settings import Settings
from kelpie_sem.progress import labelled, progress

FOLDS = 5

_SIZE = 0.5  # of their vectors, against the model's own
_AT_ONCE = 4096


class Folds:
    """All the facts between two entities are in one fold, or a stated inverse would give a fact away."""

    def __init__(self, kg: KnowledgeGraph, settings: Settings, device: str) -> None:
        self._kg = kg
        pairs, pair_of_fact = np.unique(pair_codes(kg.facts, len(kg.entities)), return_inverse=True)
        self.of_fact: Ids = (np.random.default_rng(settings.seed).permutation(len(pairs)) % FOLDS)[pair_of_fact]
        self.networks: list[Model] = []
        degrees = []
        smaller = replace(settings, dim=math.ceil(_SIZE * settings.dim))
        for fold in range(FOLDS):
            rest = kg.with_facts(kg.facts[self.of_fact != fold])
            with labelled(f"Model {fold + 1} of {FOLDS}"):
                self.networks.append(train_again(rest, smaller, device).network)
            degrees.append(np.bincount(rest.facts[:, ENDS].ravel(), minlength=len(kg.entities)))
        self.degrees = np.array(degrees)  # (folds, entities): how many facts each model has of each

    def log_shares(self, facts: Ids, folds: Ids) -> np.ndarray:
        """Return (ends, facts): the object's and the subject's softmax share, by the model of each fact's fold."""
        shares = np.zeros((2, len(facts)))
        with progress("Judging the facts", len(facts)) as advance:
            for fold, network in enumerate(self.networks):
                positions = np.flatnonzero(folds == fold)
                for some in np.array_split(positions, 1 + len(positions) // _AT_ONCE):
                    rows = rows_of(facts[some])
                    shares[:, some] = [
                        log_shares(network, each, self._kg.stated) for each in (rows, reversed_rows(rows))
                    ]
                    advance(len(some))
        return shares

    def best_rivals(self, rows: Ids) -> Ids:
        """Return the best other answer to each row's query, stated or not, by all the models together."""
        rivals = np.zeros(len(rows), dtype=np.int64)
        for by_model in zip(*(score_queries(network, rows) for network in self.networks), strict=True):
            (part, _), *_ = by_model
            scores = torch.stack([own for _, own in by_model]).sum(0)[:, : len(self._kg.entities)]
            scores.scatter_(1, on(self.networks[0], rows[part][:, ENDS]), -torch.inf)
            rivals[part] = scores.argmax(1).cpu().numpy()
        return rivals
