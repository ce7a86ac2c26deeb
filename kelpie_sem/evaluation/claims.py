"""Explanations, ours or another tool's, checked against a graph and turned into ids."""

from collections.abc import Sequence
from typing import NamedTuple

from kelpie_sem.errors import KelpieError, member_of
from kelpie_sem.explain.explanation import EditKind, Explanation
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.kg.names import UnknownTerm
from kelpie_sem.kg.roles import asks_for_subject, touches
from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import TYPE
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.interference import Footprint
from kelpie_sem.relevance.question import Filter, Mode, Question


class Claim(NamedTuple):
    """That an edit answers a question."""

    question: Question
    edit: Edit

    @property
    def size(self) -> int:
        return len(self.edit.facts)

    def change(self, kg: KnowledgeGraph) -> Edit:
        """Return what the edit does to the graph, for all the question's targets together."""
        return Edit.joining([self.question.change_for(target, self.edit, kg) for target in self.question.targets])

    def footprint(self, kg: KnowledgeGraph) -> Footprint:
        return Footprint.of(kg.stated, [target.row for target in self.question.targets], self.change(kg))


def claims_of(kg: KnowledgeGraph, explanations: Sequence[Explanation]) -> list[Claim]:
    """Refuse explanations that belong to another graph, naming the fact."""
    claims = []
    for explanation in explanations:
        question = Question(
            Row.of(fact_in(kg, explanation.prediction), asks_for_subject(explanation.side)),
            member_of(Mode, "mode", explanation.mode),
            member_of(Filter, "filter", (explanation.options or {}).get("filter", Filter.FIXED)),
            frozenset(map(kg.entity, explanation.also_known)),
            None if explanation.rather_than is None else kg.entity(explanation.rather_than),
            tuple(map(kg.entity, explanation.conversions)),
        )
        claims.append(Claim(question, _edit(kg, explanation, question)))
    return claims


def fact_in(kg: KnowledgeGraph, triple: Triple) -> Fact:
    try:
        return kg.fact(triple, suggest=False)
    except UnknownTerm as error:
        raise KelpieError(f"The explanations belong to another graph: in {Triple(*triple).written}, {error}") from None


def _edit(kg: KnowledgeGraph, explanation: Explanation, question: Question) -> Edit:
    removed: dict[Fact, None] = {}
    added: dict[Fact, None] = {}
    for change in explanation.facts:
        if question.mode is Mode.ENTAIL and change.triple[1] == TYPE:  # no model is trained on it
            continue
        fact = fact_in(kg, change.triple)
        written = Triple(*change.triple).written
        if question.mode is Mode.SUFFICIENT:
            if not touches(fact, question.row.entity) and not touches(fact, question.row.answer):
                raise KelpieError(f"The fact {written} cannot be copied: it is not about the subject.")
            added[fact] = None
        elif change.edit == EditKind.ADD:
            if fact in kg.stated:
                raise KelpieError(
                    f"The explanations belong to another graph: {written} is to be added, but is stated already."
                )
            added[fact] = None
        elif fact in kg.stated:
            removed[fact] = None
        else:
            raise KelpieError(f"The explanations belong to another graph: {written} is not a training fact.")
    return Edit(tuple(removed), tuple(added))
