"""What a page shows beyond an Explanation, worked out from its graph and model."""

from collections.abc import Sequence
from dataclasses import replace

from kelpie_sem.evaluation.claims import Claim, claims_of, is_unanswered
from kelpie_sem.explain.driver import try_edits
from kelpie_sem.explain.explainer import Explainer
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.explain.shares import shares_of, subsets_for_shares
from kelpie_sem.models.scoring.neighbours import Neighbours
from kelpie_sem.relevance.edits import Edit, Standing
from kelpie_sem.report.card import Details
from kelpie_sem.semantics.labels import labels_for

_LEADERS = 4
_OTHER_FACTS = 4
_ANALOGOUS = 3
_SIMILAR = 50


def detailed(explainer: Explainer, explanations: Sequence[Explanation]) -> list[tuple[Explanation, Details]]:
    """Return each explanation, now with its facts' shares, and its details."""
    kg = explainer.kg
    known = [i for i, each in enumerate(explanations) if not is_unanswered(each)]
    claims = dict(zip(known, claims_of(kg, [explanations[i] for i in known]), strict=True))
    cited = [i for i in known if claims[i].size and claims[i].targets]
    cases = [
        replace(claims[i].case(explanations[i].method), leaders=_LEADERS, scale=explainer.model.settings.post_scale)
        for i in cited
    ]
    wholes = [frozenset(claims[i].edit.removed + claims[i].edit.added) for i in cited]
    subsets = [
        [whole] if explanations[i].facts[0].share is not None else subsets_for_shares(whole)
        for i, whole in zip(cited, wholes, strict=True)
    ]
    edits = [
        [Edit(*(tuple(fact for fact in part if fact in subset) for part in claims[i].edit)) for subset in own]
        for i, own in zip(cited, subsets, strict=True)
    ]
    results = [(each, Details()) for each in explanations]
    neighbours = Neighbours(explainer.reasoner, explainer.model.network, "cosine")
    for i in known:
        results[i] = explanations[i], _context(explainer, neighbours, claims[i])
    for i, own, trials in zip(cited, subsets, try_edits(explainer.engine, cases, edits), strict=True):
        explanation, details = results[i]
        if len(own) > 1:
            shares = shares_of(own[0], {subset: trial.evidence for subset, trial in zip(own, trials, strict=True)})
            facts = tuple(change._replace(share=shares[kg.fact(change.triple)]) for change in explanation.facts)
            explanation = replace(explanation, facts=facts)
        if explanation.mode != "sufficient":
            before, after = (
                _ranking(explainer, claims[i], each)
                for each in (trials[0].effects[0].before, trials[0].effects[0].after)
            )
            details = details._replace(before=before, after=after)
        results[i] = explanation, details
    return [(_labelled(explainer, explanation, details), details) for explanation, details in results]


def _context(explainer: Explainer, neighbours: Neighbours, claim: Claim) -> Details:
    kg, row = explainer.kg, claim.row
    own, cited = kg.stated.facts_about(row.entity), {*claim.edit.removed, *claim.edit.added, row.fact}
    near_answer = set(kg.stated.rows_about(row.answer)[:, 2].tolist())
    others = sorted(
        (fact for fact in own if fact not in cited), key=lambda fact: fact[0] + fact[2] - row.entity not in near_answer
    )
    ends = {end for fact in (*cited, *others[:_OTHER_FACTS]) for end in fact[::2]}
    alike = (row._replace(entity=other).fact for other, _ in neighbours.entities(row.entity, _SIMILAR))
    return Details(
        other_facts=tuple(map(kg.triple, others[:_OTHER_FACTS])),
        linked_to_answer=frozenset(kg.entities[end] for end in ends & near_answer),
        analogous=tuple(kg.triple(fact) for fact in alike if fact in kg.stated)[:_ANALOGOUS],
    )


def _ranking(explainer: Explainer, claim: Claim, standing: Standing) -> tuple[tuple[int, str], ...]:
    """Return the first few answers as (rank, entity), and the predicted one wherever it stands."""
    if standing.blank:
        return ()
    rivals = [(place + (place >= standing.rank), rival) for place, rival in enumerate(standing.leaders, 1)]
    ranked = sorted([*(each for each in rivals if each[0] <= _LEADERS), (standing.rank, claim.row.answer)])
    return tuple((rank, explainer.kg.entities[entity]) for rank, entity in ranked)


def _labelled(explainer: Explainer, explanation: Explanation, details: Details) -> Explanation:
    terms = [term for triple in (*details.other_facts, *details.analogous) for term in triple]
    terms += [entity for _, entity in (*details.before, *details.after)]
    return replace(explanation, labels={**labels_for(explainer.reasoner, terms), **explanation.labels})
