"""From a finished search, in ids, to the fields of an Explanation in the user's terms."""

import itertools
from collections.abc import Sequence
from dataclasses import replace

from kelpie_sem.explain.choice import Choice
from kelpie_sem.explain.context import Context
from kelpie_sem.explain.explanation import (
    Alternative,
    Change,
    EditKind,
    Explanation,
    Group,
    Hypothesis,
    Mark,
    Outcome,
    Verdict,
)
from kelpie_sem.explain.outcomes import outcome_of, reconciled
from kelpie_sem.explain.trials import Trial
from kelpie_sem.kg.index import Fact
from kelpie_sem.kg.roles import other_end, touches
from kelpie_sem.relevance.question import Mode
from kelpie_sem.relevance.standings import Standing
from kelpie_sem.semantics.quotient import group


def _with_hypotheses(explanation: Explanation, hypotheses: Sequence[Hypothesis]) -> Explanation:
    """Each is accepted, since it is proved."""
    best, *others = (tuple(Change(triple, EditKind.ADD) for triple in each.facts) for each in hypotheses)
    return replace(
        explanation,
        facts=best,
        verdict=Verdict.ACCEPTED,
        alternatives=tuple(Alternative(changes, None, accepted=True) for changes in others),
        hypotheses=tuple(hypotheses),
    )


class Assembly:
    """Describes the edit that a search chose, its estimate, and the next-best candidates."""

    def __init__(self, context: Context, choice: Choice, quotient: str, as_published: bool) -> None:
        self._reasoner = context.reasoner
        self._kg = context.kg
        self._question = context.question
        self._found, self._shares, self._calls = choice
        self._quotient = quotient
        self._as_published = as_published

    def onto(self, explanation: Explanation, real: Standing, alternatives: int, is_faithful: bool) -> Explanation:
        """`real` is the answer's standing in the model itself."""
        if self._found.hypotheses:
            return _with_hypotheses(explanation, self._found.hypotheses[: 1 + alternatives])
        if not self._found.trials:
            return explanation
        best, *others = self._found.trials
        explanation = replace(
            explanation,
            facts=self._changes(best, self._shares),
            groups=self._groups(best),
            verdict=Verdict.ACCEPTED if best.accepted else Verdict.BEST_EFFORT,
            reason=self._found.obstacle,
            paths=tuple(self._found.paths),
            relevance_calls=self._calls,
            alternatives=tuple(map(self._alternative, others[:alternatives])),
        )
        if not best.is_estimated:
            return explanation
        confidence = best.confidence if is_faithful and best.is_open else None
        explanation = replace(explanation, relevance=self._relevance(best), confidence=confidence)
        if self._question.mode is Mode.SUFFICIENT:
            return replace(explanation, converted=tuple(itertools.compress(explanation.conversions, best.crossings)))
        return replace(explanation, before=outcome_of(self._kg, real), after=self._after(best, confidence))

    def _after(self, trial: Trial, confidence: float | None) -> Outcome:
        outcome = outcome_of(self._kg, trial.effects[0].after)
        return outcome if self._as_published else reconciled(outcome, confidence, self._question.mode.lowers)

    def _relevance(self, trial: Trial) -> float | None:
        """The papers' relevance counts ranks, and a mimic with no facts may have none."""
        has_no_rank = not self._as_published and any(effect.after.is_noise for effect in trial.effects)
        return None if has_no_rank or not trial.is_estimated else trial.relevance

    def _alternative(self, trial: Trial) -> Alternative:
        return Alternative(self._changes(trial, {}), self._relevance(trial), trial.accepted)

    def _changes(self, trial: Trial, shares: dict[Fact, float]) -> tuple[Change, ...]:
        weightiest_first = sorted(trial.facts, key=lambda fact: -shares.get(fact, 0))
        return tuple(
            Change(self._kg.triple(fact), self._kind(trial, fact), self._marks(fact), shares.get(fact))
            for fact in weightiest_first
        )

    def _kind(self, trial: Trial, fact: Fact) -> EditKind:
        if fact in trial.edit.added:
            return EditKind.COPY if self._question.mode is Mode.SUFFICIENT else EditKind.ADD
        return EditKind.PATH if self._found.paths else EditKind.REMOVE

    def _marks(self, fact: Fact) -> tuple[Mark, ...]:
        row = self._question.row
        marks = {Mark.LINKS_DIRECTLY: row.is_linked_by(fact), Mark.ANSWERS_QUERY: row.is_answered_by(fact)}
        return tuple(mark for mark, holds in marks.items() if holds)

    def _groups(self, trial: Trial) -> tuple[Group, ...]:
        """Removed and added facts are grouped apart, and so are the asker's and the others."""
        asker, _, answer = self._question.row
        groups = []
        for facts in (trial.edit.removed, trial.edit.added):
            groups += group(self._reasoner, [fact for fact in facts if touches(fact, asker)], self._quotient, asker)
            groups += group(
                self._reasoner, [fact for fact in facts if not touches(fact, asker)], self._quotient, answer
            )
        groups.sort(key=lambda members: -sum(self._shares.get(fact, 0) for fact in members))
        return tuple(self._group(members, self._kind(trial, members[0])) for members in groups)

    def _group(self, members: tuple[Fact, ...], kind: EditKind) -> Group:
        kg = self._kg
        asker, _, answer = self._question.row
        first = members[0]
        subject, relation, _ = first
        anchor = next((end for end in (asker, answer) if touches(first, end)), subject)
        return Group(
            entity=kg.entities[anchor],
            relation=kg.relations[relation],
            outgoing=anchor == subject,
            classes=tuple(self._reasoner.types.most_specific(kg.entities[other_end(first, anchor)])),
            edit=kind,
            facts=tuple(map(kg.triple, members)),
        )
