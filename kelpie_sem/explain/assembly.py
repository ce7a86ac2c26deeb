"""From a finished search, in ids, to an Explanation in the user's terms."""

import dataclasses
from collections.abc import Iterator

from kelpie_sem.explain.case import Case, Found, Trial
from kelpie_sem.explain.explanation import Alternative, Change, Explanation, Group, Outcome
from kelpie_sem.explain.options import Options
from kelpie_sem.kg.index import Fact
from kelpie_sem.relevance.edits import Standing
from kelpie_sem.semantics.labels import labels_for
from kelpie_sem.semantics.quotient import group
from kelpie_sem.semantics.reasoner import Reasoner


def assemble(reasoner: Reasoner, options: Options, case: Case, found: Found, rank: int, score: float) -> Explanation:
    kg, row = reasoner.kg, case.row
    explanation = Explanation(
        prediction=kg.triple(row.fact),
        mode=case.mode,
        side="subject" if row.role % 2 else "object",
        rank=rank,
        score=score,
        reason=found.reason,
        rather_than=None if case.foil is None else kg.entities[case.foil],
        method=options.method,
        conversions=tuple(kg.entities[entity] for entity in case.conversions),
        paths=found.paths,
        entailment=reasoner.judge(row),
        subject_facts=len(kg.stated.facts_about(row.entity)),
        also_known=tuple(
            kg.entities[e] for e in sorted(case.also_known.difference(kg.known.answers(*row[:2]).tolist()))
        ),
        options=options.changed,
        notes=tuple(case.notes),
    )
    if found.trials:
        explanation = _with_trials(reasoner, options, case, found, explanation)
    return dataclasses.replace(explanation, labels=labels_for(reasoner, _terms(explanation)))


def _with_trials(reasoner: Reasoner, options: Options, case: Case, found: Found, base: Explanation) -> Explanation:
    kg, best = reasoner.kg, found.trials[0]

    def edit_of(trial: Trial, fact: Fact) -> str:
        if fact in trial.edit.added:
            return "copy" if case.mode == "sufficient" else "add"
        return "path" if found.paths else "remove"

    def changes(trial: Trial) -> tuple[Change, ...]:
        shares = found.shares if trial is best and found.shares else {}
        facts = sorted(trial.facts, key=lambda fact: -shares.get(fact, 0))
        return tuple(Change(kg.triple(f), edit_of(trial, f), _marks(case, f), shares.get(f)) for f in facts)

    def outcome(standing: Standing) -> Outcome | None:
        if case.mode == "sufficient":
            return None
        if standing.blank:
            return Outcome(None, None, None)
        return Outcome(standing.rank, standing.margin, None if standing.rival is None else kg.entities[standing.rival])

    groups = []
    for facts in best.edit:
        of_answer = [fact for fact in facts if case.row.entity not in fact[::2]]
        for end, own in (
            (case.row.entity, [fact for fact in facts if fact not in of_answer]),
            (case.row.answer, of_answer),
        ):
            groups += group(reasoner, own, options.parts.quotient, end)
    groups.sort(key=lambda members: -sum((found.shares or {}).get(fact, 0) for fact in members))
    won = (c for c, effect in zip(base.conversions, best.effects, strict=False) if case.crosses(effect))
    others = found.trials[1 : 1 + options.alternative_count]
    return dataclasses.replace(
        base,
        facts=changes(best),
        verdict="accepted" if best.accepted else "best-effort",
        relevance=best.relevance,
        relevance_calls=len(found.trials),
        confidence=best.confidence if case.is_faithful else None,
        groups=tuple(_group(reasoner, case, members, edit_of(best, members[0])) for members in groups),
        before=outcome(best.effects[0].before),
        after=outcome(best.effects[0].after),
        converted=tuple(won),
        alternatives=tuple(Alternative(changes(trial), trial.relevance, trial.accepted) for trial in others),
    )


def _marks(case: Case, fact: Fact) -> tuple[str, ...]:
    row = case.row
    marks = {"links-directly": row.is_linked_by(fact), "answers-query": row.is_answered_by(fact)}
    return tuple(mark for mark, holds in marks.items() if holds)


def _group(reasoner: Reasoner, case: Case, facts: tuple[Fact, ...], edit: str) -> Group:
    kg, (s, relation, o) = reasoner.kg, facts[0]
    anchor = next((end for end in (case.row.entity, case.row.answer) if end in (s, o)), s)
    classes = reasoner.types.most_specific(kg.entities[o if anchor == s else s])
    return Group(
        kg.entities[anchor], kg.relations[relation], anchor == s, tuple(classes), edit, tuple(map(kg.triple, facts))
    )


def _terms(explanation: Explanation) -> Iterator[str]:
    e = explanation
    triples = [
        e.prediction,
        *(change.triple for facts in (e.facts, *(other.facts for other in e.alternatives)) for change in facts),
    ]
    for path in e.paths:
        triples += [*path.facts, *(triple for analogy in path.analogies for triple in (analogy.fact, *analogy.path))]
    if e.entailment:
        triples += [*e.entailment.proof.facts, *e.entailment.proof.axioms]
    yield from (term for triple in triples for term in triple)
    yield from (name for quotient_triple in e.groups for name in quotient_triple.classes)
    yield from (outcome.rival for outcome in (e.before, e.after) if outcome and outcome.rival)
    yield from filter(None, (*e.conversions, e.rather_than))
