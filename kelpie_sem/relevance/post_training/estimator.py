"""Post-training (Rossi et al., 2022): a new vector, the mimic, learns an entity's edited facts.

All else in the model stays frozen.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor

from kelpie_sem.errors import check_range
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.kg.roles import touches
from kelpie_sem.models.base import Model
from kelpie_sem.models.settings import MOST_POST_STEPS
from kelpie_sem.relevance.edits import NO_EDIT, Edit
from kelpie_sem.relevance.estimator import Estimate, Job, Mimicry, Slot
from kelpie_sem.relevance.post_training.descent import Descent
from kelpie_sem.relevance.post_training.training_sets import TrainingSet, training_set

_JOBS_AT_ONCE = 256
_ENTITIES_COMPARED = 256
_LEAST_AGREEMENT = 0.9  # the correlation of the scores that untrained mimics give, below which they are noise


class _End(NamedTuple):
    """One end of one job. Edits that differ only elsewhere share a mimic, and an answer's first is the unedited one."""

    job: int
    is_asker: bool
    training_set: TrainingSet
    mimic_of_edit: list[int]


class PostTraining:
    """The estimator that trains a mimic of the asker, and of the answer where an edit is about it.

    `steps` overrides the model's own number. With `exact`, each step scores all entities, and not a shortlist.
    """

    def __init__(
        self, kg: KnowledgeGraph, network: Model, *, steps: int | None = None, exact: bool = False, seed: int = 0
    ) -> None:
        check_range(1, MOST_POST_STEPS, post_steps=steps)
        self._kg = kg
        self._network = network
        self.descent = Descent(network, steps or network.settings.post_steps, exact, seed)
        self._noise_by_role: dict[int, bool] = {}

    def sees(self, row: Row, fact: Fact) -> bool:
        return touches(fact, row.entity) or touches(fact, row.answer)

    def estimate(self, jobs: Sequence[Job], mimicry: Mimicry) -> Iterator[Estimate]:
        for start in range(0, len(jobs), _JOBS_AT_ONCE):
            numbers = range(start, min(start + _JOBS_AT_ONCE, len(jobs)))
            yield self._estimate(jobs, [end for number in numbers for end in self._ends(number, jobs[number], mimicry)])

    def _ends(self, number: int, job: Job, mimicry: Mimicry) -> Iterator[_End]:
        asker, _, answer = job.row

        def end(entity: int, edits: Sequence[Edit]) -> _End:
            own = [_part_about(entity, edit) for edit in edits]
            distinct = dict.fromkeys(own if entity == asker else [NO_EDIT, *own])
            mimic_of = {edit: mimic for mimic, edit in enumerate(distinct)}
            facts = training_set(self._network, self._kg.stated, entity, list(mimic_of), mimicry.discount_echoes)
            return _End(number, entity == asker, facts, [mimic_of[edit] for edit in own])

        def moves_answer(fact: Fact) -> bool:
            return touches(fact, answer) and (mimicry.both_ends or not touches(fact, asker))

        yield end(asker, job.edits)
        of_answer = [edit if any(map(moves_answer, edit.facts)) else NO_EDIT for edit in job.edits]
        if answer != asker and any(edit.facts for edit in of_answer):
            yield end(answer, of_answer)

    def _estimate(self, jobs: Sequence[Job], ends: list[_End]) -> Estimate:
        slots: list[Slot] = []
        askers: list[Tensor] = []
        shifts: list[Tensor] = []
        blank: set[Slot] = set()
        for end, mimics in zip(ends, self.descent.train([end.training_set for end in ends]), strict=True):
            vectors = mimics[end.mimic_of_edit]  # (edits, width)
            own_slots = [Slot(end.job, edit) for edit in range(len(vectors))]
            has_facts = end.training_set.has_facts[end.mimic_of_edit]
            blank.update(own_slots[edit] for edit in np.flatnonzero(~has_facts))
            if end.is_asker:
                slots += own_slots
                askers.append(vectors)
                shifts.append(vectors.new_zeros(len(vectors)))
            else:  # a job's answer follows its asker
                shifts[-1] = self._answer_shifts(jobs[end.job].row.role, askers[-1], vectors, mimics[0])
        noise = {slot for slot in blank if self._is_noise(jobs[slot.job].row.role)}
        return Estimate(self._network, slots, torch.cat(askers), torch.cat(shifts), blank, noise)

    def _answer_shifts(self, role: int, askers: Tensor, answers: Tensor, unedited: Tensor) -> Tensor:
        """Return, for each edit, the score with the answer's edited mimic less that with its unedited one."""
        network = self._network
        relation = network.relations[role].expand(len(askers), -1)
        queries = network.query(askers, relation)
        unedited = unedited.expand_as(answers)
        return network.match_each(queries, answers, relation) - network.match_each(queries, unedited, relation)

    def _is_noise(self, role: int) -> bool:
        """A mimic with no facts stays at its random start. Some models then give the role's usual answers, and
        others whatever that start happens to favour. Tell them apart by trying several starts.
        """
        if role not in self._noise_by_role:
            network, start = self._network, self.descent.start
            starts = torch.cat([start, -start, start.roll(1, -1)])
            relation = network.relations[role].expand(len(starts), -1)
            some = network.entities[:: 1 + len(network.entities) // _ENTITIES_COMPARED]
            scores = network.match(network.query(starts, relation), some, relation)
            agreement = torch.corrcoef(scores.double()).nan_to_num(0).min()
            self._noise_by_role[role] = bool(agreement < _LEAST_AGREEMENT)
        return self._noise_by_role[role]


def _part_about(entity: int, edit: Edit) -> Edit:
    """Return the edit's facts of the entity, in one order however they were given."""
    removed = sorted(fact for fact in edit.removed if touches(fact, entity))
    added = sorted(fact for fact in edit.added if touches(fact, entity))
    return Edit(tuple(removed), tuple(added), (entity,) if entity in edit.cleared else ())
