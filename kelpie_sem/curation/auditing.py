"""The audit: which stated facts are most likely wrong, why, and what might stand in their place."""

from dataclasses import replace

import numpy as np

from kelpie_sem.curation.folds import Folds
from kelpie_sem.curation.signs import Signs
from kelpie_sem.curation.suspect import Suspect, Suspects
from kelpie_sem.curation.weighing import WRONG, blame, chances_of_error
from kelpie_sem.errors import check_range
from kelpie_sem.kg.graph import KnowledgeGraph, check_graph
from kelpie_sem.kg.index import Row, as_array, as_facts
from kelpie_sem.kg.roles import Side
from kelpie_sem.memory import exhaustion_as_error
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import rank_rows, top_answers
from kelpie_sem.models.settings import Settings
from kelpie_sem.models.trained import TrainedModel, check_model
from kelpie_sem.models.training.defaults import Effort, settings_for
from kelpie_sem.progress import progress
from kelpie_sem.reasons.description import reason_of_rule
from kelpie_sem.reasons.reason import Reason
from kelpie_sem.semantics.reasoner import Reasoner, reasoner_for

FEWEST_FACTS = 200

_MOST_SUSPECTS = 100_000
_REPLACEMENTS_TRIED = 5


@exhaustion_as_error()
def audit(
    kg: KnowledgeGraph,
    model: str | TrainedModel = "complex",
    number: int = 10,
    *,
    relation: str | None = None,
    reasoner: Reasoner | None = None,
    effort: str = Effort.NORMAL,
    seed: int = 0,
    device: str = "auto",
) -> Suspects:
    """Return the stated facts that are most likely wrong, of all relations or of one.

    Five small models of the kind of `model` are trained and cached, each without a fifth of the facts.
    In a graph that is too small for that, only the facts that break the ontology are returned.
    """
    check_graph(kg)
    kg.require_facts()
    check_range(1, _MOST_SUSPECTS, top=number)
    reasoner = reasoner_for(kg, reasoner)
    settings = _settings(kg, model, effort, seed)
    wanted = np.ones(len(kg.facts), dtype=bool) if relation is None else kg.facts[:, 1] == kg.relations.find(relation)

    signs = Signs(kg)
    folds = Folds(kg, settings, device) if len(kg.facts) >= FEWEST_FACTS else None
    chances = np.full(len(kg.facts), WRONG)
    if folds:
        chances = chances_of_error(kg, signs, folds, wanted, np.random.default_rng(seed))
    violations = reasoner.check()
    blamed = blame(kg, chances, violations)
    for position, (chance, _) in blamed.items():
        chances[position] = chance
    if not folds:
        wanted &= np.isin(np.arange(len(wanted)), list(blamed))

    order = np.argsort(-chances, kind="stable")
    positions = order[wanted[order]][:number].tolist()
    suspects = []
    with progress("Saying why", len(positions)) as advance:
        for position, fact in zip(positions, as_facts(kg.facts[positions]), strict=True):
            suspect = Suspect(kg.triple(fact), None, blamed[position][1] if position in blamed else None)
            if folds:
                suspect = _with_doubts(suspect, Row.of(fact), reasoner, signs, folds, int(folds.of_fact[position]))
                suspect = replace(suspect, probability=1 - float(chances[position]))
            suspects.append(replace(suspect, labels=reasoner.label.all(suspect.terms())))
            advance(1)
    return Suspects(suspects, int(wanted.sum()) if folds else 0, len(violations))


def _settings(kg: KnowledgeGraph, model: str | TrainedModel, effort: str, seed: int) -> Settings:
    """A model from elsewhere cannot be trained here, so the default one stands in."""
    if isinstance(model, str):
        return settings_for(kg, model, effort, seed=seed)
    check_model(model, kg)
    return settings_for(kg, "complex", effort, seed=seed) if model.is_foreign else replace(model.settings, seed=seed)


def _with_doubts(suspect: Suspect, forward: Row, reasoner: Reasoner, signs: Signs, folds: Folds, fold: int) -> Suspect:
    kg, network = reasoner.kg, folds.networks[fold]
    row = forward if kg.narrower_role(forward.fact[1]) == forward.role else forward.reversed
    (companion,) = signs.lacking_companions(as_array([forward.fact])).tolist()
    (rank,), _ = rank_rows(network, as_array([row]), kg.stated)
    instead = _replacement(row, int(rank), kg, folds, network)

    def best_rule(of: Row) -> tuple[Reason, ...]:
        proposals = (signs.miner.recounted(each) for each in signs.support(of))
        telling = (each for each in proposals if each.counts.is_telling and row.fact not in each.grounding(0).facts)
        return next(((reason_of_rule(reasoner, of, each),) for each in telling), ())

    return replace(
        suspect,
        side=Side.of(row.role),
        rank=int(rank),
        instead=instead and kg.triple(instead.fact),
        is_instead_stated=instead is not None and instead.fact in kg.stated,
        because=best_rule(instead) if instead else (),
        support=next(iter(best_rule(row)), None),
        lacks=None if companion < 0 else kg.triple(forward._replace(role=companion).fact),
        misplaced=tuple(
            Side.SUBJECT if each is forward else Side.OBJECT
            for each in (forward, forward.reversed)
            if signs.traits.is_misplaced(each.entity, each.role)
        ),
    )


def _replacement(row: Row, rank: int, kg: KnowledgeGraph, folds: Folds, network: Model) -> Row | None:
    """Where there is usually one answer, that is another stated one, or the best of all the models together: the
    fact's own may lack the facts that tell it. Else it is that model's best new answer, if better.
    """
    stated = [row._replace(answer=other) for other in kg.stated.answers(*row[:2]).tolist() if other != row.answer]
    if stated and kg.to_one[row.role]:
        return stated[int(rank_rows(network, as_array(stated), kg.stated)[1].argmax())]
    if kg.to_one[row.role] and rank > 1:
        return row._replace(answer=int(folds.best_rivals(as_array([row]))[0]))
    better = top_answers(network, row.entity, row.role, kg.stated, min(rank - 1, _REPLACEMENTS_TRIED))
    return next((row._replace(answer=answer) for answer, _, _ in better if answer != row.entity), None)
