"""The Relevance Engine: how would an answer rank if the model had been trained on other facts?"""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from kelpie_sem.errors import check_type
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import on
from kelpie_sem.relevance.edits import NO_EDIT, Edit
from kelpie_sem.relevance.estimator import Estimate, Estimator, Job, Mimicry, Slot
from kelpie_sem.relevance.memo import Memo
from kelpie_sem.relevance.question import Filter, Question
from kelpie_sem.relevance.standings import Contest, Effect, Standing, standings_of

_EDITS_A_JOB = 96
_MOST_REMEMBERED = 100_000  # standings in the model itself
_AS_IN_KELPIE = Mimicry()


class _Comparison(NamedTuple):
    """One edit of one question: where its vectors are, and the contests without the edit and with it."""

    question: int
    slot: Slot
    before: Contest
    after: Contest

    @property
    def unedited(self) -> Slot:
        return Slot(self.slot.job, 0)


class RelevanceEngine:
    """Gives the effects of many edits at once. The estimator makes the vectors, and the engine ranks with them."""

    def __init__(self, kg: KnowledgeGraph, network: Model, estimator: Estimator) -> None:
        check_type("estimator", estimator, Estimator, "an object with the methods estimate and sees")
        self.kg = kg
        self.network = network
        self.estimator = estimator
        self._memo = Memo[Contest, Standing](_MOST_REMEMBERED)

    def standings(self, questions: Sequence[Question]) -> list[Standing]:
        """Return where each answer stands in the model itself."""
        return self._memo.of([_contests(question, NO_EDIT)[0] for question in questions], self._in_the_model)

    def effects(
        self,
        questions: Sequence[Question],
        edits: Sequence[Sequence[Edit]],
        mimicry: Mimicry = _AS_IN_KELPIE,
        *,
        unedited: bool = True,
    ) -> list[list[Effect]]:
        """Return the effect of each of each question's edits on the question's own row.

        Without `unedited`, no vectors are estimated for the graph as it is, and `before` is the model's own.
        """
        opening = [NO_EDIT] if unedited else []
        jobs: list[Job] = []
        comparisons: list[_Comparison] = []
        for number, (question, own) in enumerate(zip(questions, edits, strict=True)):
            for start in range(0, len(own), _EDITS_A_JOB):
                some = own[start : start + _EDITS_A_JOB]
                for position, edit in enumerate(some, len(opening)):
                    comparisons.append(_Comparison(number, Slot(len(jobs), position), *_contests(question, edit)))
                jobs.append(Job(question.row, [*opening, *some]))

        wanted: dict[Slot, dict[Contest, None]] = defaultdict(dict)
        for each in comparisons:
            if unedited:
                wanted[each.unedited][each.before] = None
            wanted[each.slot][each.after] = None
        estimated: dict[tuple[Slot, Contest], Standing] = {}
        for estimate in self.estimator.estimate(jobs, mimicry):
            estimated |= self._rank(estimate, wanted)
        reals = self._memo.of([each.before for each in comparisons], self._in_the_model)

        effects: list[list[Effect]] = [[] for _ in questions]
        for each, real in zip(comparisons, reals, strict=True):
            before = estimated[each.unedited, each.before] if unedited else real
            after = estimated[each.slot, each.after]
            answer_facts = int(self.kg.stated.degrees[each.before.row.answer])
            effects[each.question].append(Effect(before, after, real, answer_facts))
        return effects

    def _rank(
        self, estimate: Estimate, wanted: dict[Slot, dict[Contest, None]]
    ) -> dict[tuple[Slot, Contest], Standing]:
        """Rank for all the estimate's vectors together, since a pass over the entities costs most."""
        lines = [line for line, slot in enumerate(estimate.slots) for _ in wanted[slot]]
        keys = [(slot, contest) for slot in estimate.slots for contest in wanted[slot]]
        shifts = None if estimate.answer_shifts is None else estimate.answer_shifts[lines]
        contests = [contest for _, contest in keys]
        standings = standings_of(estimate.network, self.kg.known, contests, estimate.askers[lines], shifts)

        found = {}
        for (slot, contest), standing in zip(keys, standings, strict=True):
            if slot in estimate.noise:
                standing = self._guess(contest)
            elif slot in estimate.blank:
                standing = standing._replace(is_blank=True)
            found[slot, contest] = standing
        return found

    def _guess(self, contest: Contest) -> Standing:
        """Noise puts the answer midway among all entities. Against one foil it is a coin's toss: no change."""
        rank = max(2, len(self.kg.entities) // 2) if contest.foil is None else 1
        return Standing(rank, 0.0, is_blank=True, is_noise=True)

    def _in_the_model(self, contests: list[Contest]) -> Iterable[tuple[Contest, Standing]]:
        askers = self.network.entities[on(self.network, np.array([contest.row.entity for contest in contests]))]
        return zip(contests, standings_of(self.network, self.kg.known, contests, askers), strict=True)


def _contests(question: Question, edit: Edit) -> tuple[Contest, Contest]:
    """Return the answer's contest without the edit, and with it."""
    row, foil = question.row, question.foil
    known_after = question.also_known | edit.added_answers(row)
    if question.filter is Filter.FIXED:
        contest = Contest(row, known_after, foil=foil)
        return contest, contest
    no_longer_known = edit.removed_answers(row) - edit.added_answers(row)
    return Contest(row, question.also_known, foil=foil), Contest(row, known_after, no_longer_known, foil)
