"""Whether the facts that an explanation adds make the ontology entail its prediction, and whether they are true."""

from collections.abc import Sequence

from kelpie_sem.evaluation.measures import Measure, mean_of
from kelpie_sem.explain.explanation import EditKind, Explanation
from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import TYPE
from kelpie_sem.semantics.reasoner import Reasoner


def entailment(reasoner: Reasoner, explanations: Sequence[Explanation]) -> list[Measure]:
    """It serves any method that adds facts. One that is not held out is unknown, and need not be false."""
    kg = reasoner.kg
    held_out_types = {*kg.valid_types, *kg.test_types}

    def is_held_out(triple: Triple) -> bool:
        return triple in held_out_types if triple.predicate == TYPE else kg.fact(triple) in kg.known

    added = [[change.triple for change in each.facts if change.edit == EditKind.ADD] for each in explanations]
    statuses = [reasoner.entails(e.prediction, given=own).status for e, own in zip(explanations, added, strict=True)]
    return [
        mean_of("with_hypothesis", list(map(bool, added))),
        mean_of(
            "entailed", [status == "entailed" if own else None for own, status in zip(added, statuses, strict=True)]
        ),
        mean_of("held_out_hypotheses", [all(map(is_held_out, own)) if own else None for own in added]),
    ]
