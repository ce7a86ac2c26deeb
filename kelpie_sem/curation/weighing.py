"""From the signs against each stated fact to the chance that it is wrong."""

import math
from collections import Counter
from collections.abc import Sequence

import numpy as np

from kelpie_sem.curation.folds import Folds
from kelpie_sem.curation.planting import planted_cases, stated_cases
from kelpie_sem.curation.signs import Signs
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact
from kelpie_sem.kg.terms import Triple
from kelpie_sem.models.scoring.logistic import chances_of, fit_logistic
from kelpie_sem.semantics.proof import Violation

WRONG = 0.02  # the share of the facts that is supposed to be wrong

_LEAST = WRONG / 10  # the chance that a type or an axiom is wrong; and no fact is surer than that
_PLANTED = 4000
_MOST_PLANTED_MINED = 1200
_MINED = 0.25  # the share of the facts, the most doubtful by the quick signs, whose rules are sought
_FEWEST_MINED = 1000
_MOST_MINED = 5000
_MOST_FITTED = 50_000  # stated facts
_MOST_LEFT_OUT = 0.2
_COMPANIONS_TOO = 0.5  # the share of errors that are made in a fact's stated inverse as well


def chances_of_error(
    kg: KnowledgeGraph, signs: Signs, folds: Folds, wanted: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Learn to tell planted errors from the stated facts: by the quick signs, and then with rules for the doubtful.

    `wanted` marks the facts that are asked about, so that the most doubtful of those have their rules sought too.
    """
    stated, planted = stated_cases(kg, folds.of_fact), planted_cases(kg, folds.of_fact, _PLANTED, random)
    if not len(planted.facts):
        return np.full(len(kg.facts), WRONG)
    lacking = [signs.lacking_companions(cases.facts) >= 0 for cases in (stated, planted)]
    lacking[1] &= random.random(len(planted.facts)) >= _COMPANIONS_TOO
    of_stated, of_planted = (
        np.column_stack([signs.quick(cases, folds), own]) for cases, own in zip((stated, planted), lacking, strict=True)
    )
    errors = WRONG * len(of_stated)
    quick = _Telling(random.permutation(of_stated)[:_MOST_FITTED], of_planted, WRONG)
    chances = quick.chances(of_stated)

    number = int(np.clip(_MINED * len(chances), _FEWEST_MINED, _MOST_MINED))
    order = np.argsort(-chances, kind="stable")
    doubtful = order[:number]
    alike = np.flatnonzero(quick.chances(of_planted) >= chances[doubtful[-1]])
    if not len(alike):
        return chances
    odds = errors * len(alike) / len(of_planted) / len(doubtful)
    alike = alike[:_MOST_PLANTED_MINED]
    wanted_in_order = order[wanted[order]]
    mined = np.union1d(doubtful, wanted_in_order[:_FEWEST_MINED])
    of_mined = np.hstack([of_stated[mined], signs.of_rules(stated.where(mined), folds)])
    of_alike = np.hstack([of_planted[alike], signs.of_rules(planted.where(alike), folds)])
    chances[mined] = _Telling(of_mined[np.isin(mined, doubtful)], of_alike, odds).chances(of_mined)
    return chances


class _Telling:
    """Tells planted errors from stated facts, where an error has these `odds` before any sign is seen."""

    def __init__(self, of_stated: np.ndarray, of_planted: np.ndarray, odds: float) -> None:
        signs = np.vstack([of_stated, of_planted])
        is_planted = np.arange(len(signs)) >= len(of_stated)
        # The real errors would teach that their like is normal. So the second fit leaves out the likeliest.
        first = _verdicts(signs, fit_logistic(signs, is_planted))[:, 0]
        is_kept = is_planted | (first <= np.quantile(first[~is_planted], 1 - min(odds, _MOST_LEFT_OUT)))
        self._weights = fit_logistic(signs[is_kept], is_planted[is_kept])
        verdicts = _verdicts(signs, self._weights)
        self._scale = fit_logistic(verdicts, is_planted)
        self._scale[-1] += math.log(odds * len(of_stated) / len(of_planted))

    def chances(self, signs: np.ndarray) -> np.ndarray:
        return chances_of(_verdicts(signs, self._weights), self._scale)


def _verdicts(signs: np.ndarray, weights: np.ndarray) -> np.ndarray:
    return np.asarray(signs @ weights[:-1] + weights[-1])[:, None]


def blame(
    kg: KnowledgeGraph, chances: np.ndarray, violations: Sequence[Violation]
) -> dict[int, tuple[float, Violation]]:
    """Return, by the positions of facts, the chance of an error given that something in a violation must be wrong.

    That may also be a type or an axiom, the more so the more of the relation's facts break it.
    """
    named = {triple for each in violations for triple in each.proof.facts}
    facts = {triple: fact for triple in named if (fact := _stated(kg, triple))}
    positions = dict(zip(facts, kg.positions_of(facts.values()).tolist(), strict=True))
    sizes = np.bincount(kg.facts[:, 1])
    breaking = Counter(fact[1] for fact in facts.values())
    blamed: dict[int, tuple[float, Violation]] = {}
    for violation in violations:
        own = [positions[triple] for triple in violation.proof.facts if triple in positions]
        if not own:
            continue
        relations = kg.facts[own, 1].tolist()
        of_axioms = max(0, *((breaking[relation] - len(own)) / sizes[relation] for relation in relations))
        # One culprit explains a violation, and clears the other facts of it.
        of_facts = chances[own].clip(_LEAST, 1 - _LEAST)
        odds = of_facts / (1 - of_facts)
        otherwise = _LEAST * (len(violation.proof.facts) - len(own) + 1) + of_axioms / (1 - of_axioms) * len(own)
        posteriors = (odds + otherwise * of_facts) / (odds.sum() + otherwise)
        for position, chance in zip(own, posteriors.clip(max=1 - _LEAST).tolist(), strict=True):
            if chance > blamed.get(position, (0,))[0]:
                blamed[position] = chance, violation
    return blamed


def _stated(kg: KnowledgeGraph, triple: Triple) -> Fact | None:
    s, relation, o = kg.entities.ids.get(triple[0]), kg.relations.ids.get(triple[1]), kg.entities.ids.get(triple[2])
    return None if s is None or relation is None or o is None or (s, relation, o) not in kg.stated else (s, relation, o)
