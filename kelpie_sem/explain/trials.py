"""A candidate explanation with the engine's estimate, and how it is judged."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from kelpie_sem.kg.index import Fact
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.relevance.backdrop import Backdrops
from kelpie_sem.relevance.confidence import EVEN, HIGH, MIMICRIES, Features, log_odds_of_first
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.relevance.question import Mode, Question
from kelpie_sem.relevance.standings import Effect, sigmoid


class Trial(NamedTuple):
    """An edit with one effect, or with one for each conversion entity."""

    edit: Edit
    relevance: float  # as the papers define it
    accepted: bool
    effects: tuple[Effect, ...] = ()
    confidence: float = 0.0  # the chance that real retraining agrees
    evidence: float = 0.0  # the mean log-odds behind the confidence; unlike it, this does not level off
    is_estimated: bool = True  # false if the estimator cannot see some of the facts
    is_open: bool = True  # false if the answer is on the intended side of first place without any edit
    crossings: tuple[bool, ...] = ()  # for each effect: whether first place is expected to change

    @property
    def facts(self) -> tuple[Fact, ...]:
        return self.edit.facts


class Judge:
    """Has the engine try edits, and gives each its relevance, confidence and verdict.

    An edit is accepted if it is likely to hold after real retraining. `as_published`, mimics are made as in the
    papers, and it is accepted if they say so.
    """

    def __init__(self, engine: RelevanceEngine, model: TrainedModel, backdrops: Backdrops, as_published: bool) -> None:
        self._engine = engine
        self._model = model
        self._backdrops = backdrops
        self.regression = "published" if as_published else "adaptive"
        self.as_published = as_published

    def trials(self, questions: Sequence[Question], edits: Sequence[Sequence[Edit]]) -> list[list[Trial]]:
        """Return the trials of each question's edits, from one call of the engine. All must have one mode."""
        targets: list[Question] = []
        changes: list[list[Edit]] = []
        for question, own in zip(questions, edits, strict=True):
            for target in question.targets:
                targets.append(target)
                changes.append([question.change_for(target, edit, self._engine.kg) for edit in own])
        mimicry = MIMICRIES[self.regression]
        if any(question.mode is Mode.SUFFICIENT for question in questions):  # copies are about their new entity
            mimicry = mimicry._replace(both_ends=False)
        self._backdrops.of(targets)  # all at once, which is faster than as each trial needs it
        effects = iter(self._engine.effects(targets, changes, mimicry))

        trials = []
        for question, own in zip(questions, edits, strict=True):
            by_edit = zip(*[next(effects) for _ in question.targets], strict=True)
            trials.append([self.trial(question, edit, each) for edit, each in zip(own, by_edit, strict=True)])
        return trials

    def trial(self, question: Question, edit: Edit, effects: tuple[Effect, ...]) -> Trial:
        lowers = question.mode.lowers
        relevance = fmean([effect.worsening if lowers else effect.improvement for effect in effects])
        log_odds = [self._log_odds_of_success(question, each) for each in self.features(question, edit, effects)]
        chances = list(map(sigmoid, log_odds))
        are_open = [(effect.real.rank == 1) == lowers for effect in effects]
        if self.as_published:
            crossings = tuple(effect.crosses(lowers) for effect in effects)
            holds = 2 * sum(crossings) > len(effects)
        else:
            crossings = tuple(is_open and chance >= EVEN for is_open, chance in zip(are_open, chances, strict=True))
            holds = any(are_open) and fmean(chances) >= HIGH
        is_estimated = all(self._engine.estimator.sees(question.row, fact) for fact in edit.facts)
        is_accepted = holds and is_estimated and self._model.is_faithful
        return Trial(
            edit,
            relevance,
            accepted=is_accepted,
            effects=effects,
            confidence=fmean(chances),
            evidence=fmean(log_odds),
            is_estimated=is_estimated,
            is_open=any(are_open),
            crossings=crossings,
        )

    def features(self, question: Question, edit: Edit, effects: Sequence[Effect]) -> list[Features]:
        """Return what the confidence rests on, for each of the question's targets."""
        targets, scale = question.targets, self._model.settings.post_scale
        return [
            Features.of(effect, question.change_for(target, edit, self._engine.kg), backdrop, scale)
            for target, effect, backdrop in zip(targets, effects, self._backdrops.of(targets), strict=True)
        ]

    def _log_odds_of_success(self, question: Question, features: Features) -> float:
        if features.is_noise and question.foil is not None:  # a coin's toss
            return 0.0
        of_first = log_odds_of_first(features, self._model, self.regression)
        return -of_first if question.mode.lowers else of_first
