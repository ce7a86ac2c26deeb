"""The keep-only protocol: after real retraining in which each asker has only its cited facts, is the answer kept?"""

from collections.abc import Sequence

import numpy as np

from kelpie_sem.errors import KelpieError
from kelpie_sem.evaluation.claims import Claim, fact_in
from kelpie_sem.evaluation.measures import Condition, Measure, mean_of
from kelpie_sem.evaluation.repeats import Ranks, Repeats
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, Ids
from kelpie_sem.kg.roles import touches
from kelpie_sem.reasons.reason import Sufficiency
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.question import Question
from kelpie_sem.relevance.sufficiency import place_to_keep


def keep_only(
    repeats: Repeats, kg: KnowledgeGraph, explanations: Sequence[Explanation], claims: Sequence[Claim], seed: int
) -> list[Measure]:
    """An explanation without reasons keeps the asker's facts among those of its edit. One that has none is left out."""
    kept = [_kept_facts(kg, explanation, claim) for explanation, claim in zip(explanations, claims, strict=True)]
    if not any(kept):
        raise KelpieError("No explanation cites a stated fact of its subject, so there is nothing to keep.")
    questions = [Question(claim.question.row, also_known=claim.question.also_known) for claim in claims]
    random = np.random.default_rng(seed)
    drawn = [_drawn(kg, question, len(facts), random) for question, facts in zip(questions, kept, strict=True)]

    def retrained(facts: list[tuple[Fact, ...]], control: bool) -> Ranks:
        edits = [
            Edit.keeping_only(each.row.entity, own) if own else Edit()
            for each, own in zip(questions, facts, strict=True)
        ]
        apart = repeats.ranks_apart(list(map(Claim, questions, edits, strict=True)), control=control)
        return Ranks(*(np.concatenate(columns, -1) for columns in zip(*apart, strict=True)))

    original, unedited, edited = retrained(kept, control=True)
    places = np.array([place_to_keep(rank) for rank in original.tolist()])
    is_judged = np.array(list(map(bool, kept)))

    def share_in_place(ranks: Ids) -> np.ndarray:
        return np.where(is_judged, (ranks <= places).mean(0), np.nan)

    shares = {
        Condition.EXPLANATION: share_in_place(edited),
        Condition.NO_EDIT: share_in_place(unedited),
        Condition.RANDOM: share_in_place(retrained(drawn, control=False).edited),
    }
    shares[Condition.NET] = shares[Condition.EXPLANATION] - shares[Condition.NO_EDIT]
    is_called_enough = np.array(
        [bool(each.enough and each.enough.verdict == Sufficiency.ACCEPTED) for each in explanations]
    )
    return [
        *(mean_of("keeps_place", items, condition=condition) for condition, items in shares.items()),
        mean_of("cites_facts", is_judged.astype(float)),
        mean_of("kept_facts", [len(facts) or None for facts in kept]),
        mean_of("called_enough", is_called_enough.astype(float)),
        mean_of("enough_holds", np.where(is_called_enough, shares[Condition.EXPLANATION], np.nan)),
    ]


def _kept_facts(kg: KnowledgeGraph, explanation: Explanation, claim: Claim) -> tuple[Fact, ...]:
    facts = [fact_in(kg, triple) for triple in explanation.enough.facts] if explanation.enough else claim.edit.facts
    return tuple(fact for fact in facts if touches(fact, claim.question.row.entity) and fact in kg.stated)


def _drawn(kg: KnowledgeGraph, question: Question, number: int, random: np.random.Generator) -> tuple[Fact, ...]:
    pool = [fact for fact in kg.stated.facts_about(question.row.entity) if fact != question.row.fact]
    return tuple(pool[i] for i in random.permutation(len(pool))[:number])
