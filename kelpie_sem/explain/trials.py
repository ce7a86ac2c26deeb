"""A candidate explanation with the engine's estimate, and how it is judged."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from kelpie_sem.kg.index import Fact
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.relevance.confidence import log_odds_of_first
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.relevance.estimator import Mimicry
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

    @property
    def facts(self) -> tuple[Fact, ...]:
        return self.edit.facts


@dataclass(frozen=True)
class Standard:
    """How a method's edits are estimated and judged. The default is that of the published methods."""

    mimicry: Mimicry = field(default_factory=Mimicry)
    confidence_weights: str = "published"
    least_confidence: float = 0.0  # to be accepted


class Judge:
    """Has the engine try edits, and gives each its relevance, confidence and verdict."""

    def __init__(self, engine: RelevanceEngine, model: TrainedModel, standard: Standard) -> None:
        self._engine = engine
        self._model = model
        self._standard = standard

    def trials(self, questions: Sequence[Question], edits: Sequence[Sequence[Edit]]) -> list[list[Trial]]:
        """Return the trials of each question's edits, from one call of the engine. All must have one mode."""
        targets: list[Question] = []
        changes: list[list[Edit]] = []
        for question, own in zip(questions, edits, strict=True):
            for target in question.targets:
                targets.append(target)
                changes.append([question.change_for(target, edit, self._engine.kg) for edit in own])
        mimicry = self._standard.mimicry
        if any(question.mode is Mode.SUFFICIENT for question in questions):  # copies are about their new entity
            mimicry = mimicry._replace(both_ends=False)
        effects = iter(self._engine.effects(targets, changes, mimicry))

        trials = []
        for question, own in zip(questions, edits, strict=True):
            by_edit = zip(*[next(effects) for _ in question.targets], strict=True)
            trials.append([self.trial(question, edit, each) for edit, each in zip(own, by_edit, strict=True)])
        return trials

    def trial(self, question: Question, edit: Edit, effects: tuple[Effect, ...]) -> Trial:
        lowers = question.mode.lowers
        relevance = fmean([effect.worsening if lowers else effect.improvement for effect in effects])
        log_odds = [self._log_odds_of_success(question, effect) for effect in effects]
        confidence = fmean([sigmoid(each) for each in log_odds])
        is_estimated = all(self._engine.estimator.sees(question.row, fact) for fact in edit.facts)
        mostly_crosses = 2 * sum(effect.crosses(lowers) for effect in effects) > len(effects)
        is_sure = is_estimated and self._model.is_faithful and confidence >= self._standard.least_confidence
        return Trial(edit, relevance, mostly_crosses and is_sure, effects, confidence, fmean(log_odds), is_estimated)

    def _log_odds_of_success(self, question: Question, effect: Effect) -> float:
        if effect.after.is_noise and question.foil is not None:  # a coin's toss
            return 0.0
        of_first = log_odds_of_first(effect, self._model.settings.post_scale, self._standard.confidence_weights)
        return -of_first if question.mode.lowers else of_first
