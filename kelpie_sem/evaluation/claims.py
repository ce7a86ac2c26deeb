"""Explanations, ours or another tool's, checked against a graph and turned into ids."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from kelpie_sem.errors import KelpieError
from kelpie_sem.explain.candidates.conversions import copied
from kelpie_sem.explain.case import Case
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.kg.graph import KnowledgeGraph, Triple
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.kg.names import UnknownTerm
from kelpie_sem.relevance.edits import Edit


class Claim(NamedTuple):
    """That an edit moves a prediction. With `conversions`, the added facts are the ones to copy."""

    row: Row
    mode: str
    edit: Edit
    conversions: tuple[int, ...] = ()
    also_known: frozenset[int] = frozenset()
    foil: int | None = None

    @property
    def size(self) -> int:
        return len(self.edit.removed) + len(self.edit.added)

    @property
    def targets(self) -> list[Row]:
        """The rows whose rank the claim is about."""
        return [self.row._replace(entity=c) for c in self.conversions] if self.mode == "sufficient" else [self.row]

    def applied(self, kg: KnowledgeGraph) -> Edit:
        """Return the change to the graph. A copy of a to-one relation replaces its subject's present facts."""
        if self.mode != "sufficient":
            return self.edit
        copies = tuple(fact for c in self.conversions for fact in copied(self.edit.added, self.row, c))
        replaced = ((s, r, o) for s, r, _ in copies if kg.to_one[2 * r] for o in kg.stated.answers(s, 2 * r).tolist())
        return Edit(tuple(replaced), copies)

    def case(self, method: str) -> Case:
        """Return the case in which the engine judges this claim as the method would."""
        random, adaptive = np.random.default_rng(0), method == "adaptive"
        return Case(self.row, self.mode, random, self.also_known, self.foil, self.conversions, adaptive)

    def subset(self, random: np.random.Generator) -> "Claim":
        """Return the claim with a random proper subset of its facts, which is empty only if it had one."""
        kept = set(random.permutation(self.size)[: random.integers(1, self.size)]) if self.size > 1 else set()
        facts = {fact for i, fact in enumerate(self.edit.removed + self.edit.added) if i in kept}
        return self._replace(edit=Edit(*(tuple(fact for fact in part if fact in facts) for part in self.edit)))


def is_unanswered(explanation: Explanation) -> bool:
    """Tell an entry that `explain` wrote for a line with an unknown term."""
    return explanation.rank is None and not explanation.facts and bool(explanation.notes)


def claims_of(kg: KnowledgeGraph, explanations: Sequence[Explanation]) -> list[Claim]:
    """Refuse explanations that belong to another graph, naming the fact."""
    claims = []
    for explanation in explanations:
        row = Row.of(_fact(kg, explanation.prediction), explanation.side == "subject")
        removed, added = dict[Fact, None](), dict[Fact, None]()
        for change in explanation.facts:
            fact = _fact(kg, change.triple)
            if explanation.mode == "sufficient":
                if not {fact[0], fact[2]} & {row.entity, row.answer}:
                    raise KelpieError(
                        f"The fact {_written(change.triple)} cannot be copied: it is not about the subject."
                    )
                added[fact] = None
            elif (fact in kg.stated) == (change.edit == "add"):
                problem = "is to be added, but is stated already" if change.edit == "add" else "is not a training fact"
                raise KelpieError(f"The explanations belong to another graph: {_written(change.triple)} {problem}.")
            else:
                (added if change.edit == "add" else removed)[fact] = None
        conversions, also_known = (
            tuple(map(kg.entity, names)) for names in (explanation.conversions, explanation.also_known)
        )
        foil = None if explanation.rather_than is None else kg.entity(explanation.rather_than)
        claims.append(
            Claim(row, explanation.mode, Edit(tuple(removed), tuple(added)), conversions, frozenset(also_known), foil)
        )
    return claims


def _fact(kg: KnowledgeGraph, triple: Triple) -> Fact:
    try:
        return kg.fact(triple, suggest=False)
    except UnknownTerm as error:
        raise KelpieError(f"The explanations belong to another graph: in {_written(triple)}, {error}") from None


def _written(triple: Triple) -> str:
    return f"({', '.join(triple)})"
