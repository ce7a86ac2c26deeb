"""Abduction: the one or two missing facts under which the ontology would entail the prediction."""

import math
from collections.abc import Iterator
from itertools import islice
from typing import ClassVar

from kelpie_sem.explain.candidates.guesses import Guesser
from kelpie_sem.explain.context import Context
from kelpie_sem.explain.explanation import Hypothesis
from kelpie_sem.explain.methods.base import Found, Method, Search
from kelpie_sem.kg.roles import role_of
from kelpie_sem.relevance.question import Mode, Question
from kelpie_sem.semantics.abduction import Abducer, can_follow, restates
from kelpie_sem.semantics.atoms import Atom, Edge, edge_of, property_of
from kelpie_sem.semantics.closure import Closure
from kelpie_sem.semantics.proving import triple_of
from kelpie_sem.semantics.reasoner import Reasoner
from kelpie_sem.semantics.search import why_linked

_MOST_TRIED = 60  # guesses, at each step
_MOST_SINGLES = 16
_MOST_OPENINGS = 8
_MOST_CLOSINGS = 3  # of one opening
_SETTLED = {
    "stated": "Nothing is missing: the graph states it.",
    "entailed": "Nothing is missing: the ontology entails it already.",
    "contradicted": "No hypothesis can help: the ontology rules the prediction out.",
}


class Abductive(Method):
    """It asks nothing of the Relevance Engine: the reasoner proves each hypothesis, and the model ranks them."""

    modes: ClassVar = (Mode.ENTAIL,)
    has_a_paper: ClassVar = False

    def suits(self, reasoner: Reasoner, relation: int) -> bool:
        return can_follow(reasoner.closure, property_of(reasoner.kg, role_of(relation)))

    def search(self, question: Question, context: Context) -> Search:
        yield from ()  # a search is a generator, though this one has no edit to try
        reasoner, relation = context.reasoner, question.row.fact[1]
        hypotheses = []
        if note := _SETTLED.get(reasoner.status(question.row)):
            context.notes.append(note)
        elif not self.suits(reasoner, relation):
            name = reasoner.label(context.kg.relations[relation])
            context.notes.append(
                f"The ontology has no rule that could give a link by “{name}”: "
                "no chain, transitivity, subproperty or value restriction leads to it."
            )
        elif not (hypotheses := _Abduction(context).hypotheses()):
            missing = "missing fact" if context.max_facts == 1 else "one or two missing facts"
            context.notes.append(
                f"No {missing} would make the ontology entail it, unless by restating it or contradicting the graph."
            )
        return Found(hypotheses=hypotheses)


class _Abduction:
    def __init__(self, context: Context) -> None:
        self._context = context
        self._reasoner = context.reasoner
        self._base = context.reasoner.closure
        self._goal = edge_of(context.kg, context.question.row).forward
        self._guesser = context.shared(Guesser, context.reasoner, context.network, context.chances)
        self._chances: dict[Atom, float] = {}

    def hypotheses(self) -> list[Hypothesis]:
        wanted = 1 + self._context.alternatives
        may_be_two = self._context.max_facts != 1
        singles: list[Atom] = []
        openings: list[Atom] = []
        for atom in self._guesses(self._base, open_ended=may_be_two):
            (singles if self._is_enough(self._base, atom) else openings).append(atom)
        singles, openings = singles[:_MOST_SINGLES], openings[: _MOST_OPENINGS if may_be_two else 0]
        self._chances = self._guesser.probabilities([*singles, *openings])
        found = self._ranked([(atom,) for atom in singles])

        to_beat = self._chance(found[wanted - 1]) if len(found) >= wanted else 0
        pairs = [pair for atom in openings if self._chances[atom] > to_beat for pair in self._pairs_with(atom)]
        self._chances |= self._guesser.probabilities([*dict.fromkeys(a for _, a in pairs if a not in self._chances)])
        return list(map(self._described, self._ranked([*found, *pairs])[:wanted]))

    def _guesses(self, closure: Closure, open_ended: bool) -> Iterator[Atom]:
        """Yield the atoms that may be supposed beside those of the closure."""
        for atom in self._guesser.guesses(Abducer(closure, open_ended).leads(self._goal))[:_MOST_TRIED]:
            if isinstance(atom, Edge):
                fact = self._guesser.row(atom).fact
                if not self._context.exclusions.allow(self._context.question.row, fact) or why_linked(closure, atom):
                    continue
            if not restates(closure, atom, self._goal) and not self._reasoner.breach([atom], closure):
                yield atom

    def _is_enough(self, closure: Closure, atom: Atom) -> bool:
        return why_linked(closure.supposing([atom]), self._goal) is not None

    def _pairs_with(self, first: Atom) -> Iterator[tuple[Atom, Atom]]:
        layer = self._base.supposing([first])
        closing = (atom for atom in self._guesses(layer, open_ended=False) if self._is_enough(layer, atom))
        needing_both = (atom for atom in closing if not self._is_enough(self._base, atom))
        return ((first, second) for second in islice(needing_both, _MOST_CLOSINGS))

    def _chance(self, atoms: tuple[Atom, ...]) -> float:
        return math.prod(self._chances[atom] for atom in atoms)

    def _ranked(self, found: list[tuple[Atom, ...]]) -> list[tuple[Atom, ...]]:
        """Of those that say the same in other words, as by an inverse, the likeliest is kept."""
        kept: list[tuple[Atom, ...]] = []
        for atoms in sorted(found, key=lambda atoms: -self._chance(atoms)):
            if not any(len(other) == len(atoms) and all(self._is_among(a, other) for a in atoms) for other in kept):
                kept.append(atoms)
        return kept

    def _is_among(self, atom: Atom, others: tuple[Atom, ...]) -> bool:
        return any(each == atom or (isinstance(each, Edge) and restates(self._base, atom, each)) for each in others)

    def _described(self, atoms: tuple[Atom, ...]) -> Hypothesis:
        layer = self._base.supposing(atoms)
        proof = self._reasoner.prover.proof(layer, why_linked(layer, self._goal) or ())
        facts = sorted(map(triple_of, atoms), key=lambda triple: [*proof.facts, triple].index(triple))
        return Hypothesis(tuple(facts), self._chance(atoms) if self._context.chances.are_known else None, proof)
