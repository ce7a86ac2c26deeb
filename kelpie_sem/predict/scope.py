"""Which part of the graph a list of new links is about."""

import logging
import os
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.graph import KnowledgeGraph, Unknown
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.kg.roles import Side, asks_for_subject, is_reciprocal, reciprocal, relation_of
from kelpie_sem.kg.triple_lists import read_rejected
from kelpie_sem.models.scoring.evidence import Evidence
from kelpie_sem.models.scoring.ranking import top_answers
from kelpie_sem.rules.traits import Traits
from kelpie_sem.semantics.reasoner import Reasoner
from kelpie_sem.wording import count

Rejected = str | os.PathLike[str] | Iterable[Sequence[str]]  # a file, or the triples themselves

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scope:
    """None narrows nothing. `among` is about the end that is not `about`, or else about the predicted side."""

    relation: int | None = None
    about: int | None = None
    among: NDArray[np.bool_] | None = None  # (entities,)
    rejected: frozenset[Fact] = frozenset()
    predicts_subject: bool = False
    preferred: tuple[int, ...] = ()  # the only relations, if there are any and the user has named none

    @classmethod
    def of(
        cls,
        reasoner: Reasoner,
        relation: str | None = None,
        about: str | None = None,
        among: str | None = None,
        rejected: Rejected = (),
        side: str = Side.OBJECT,
    ) -> Scope:
        kg = reasoner.kg
        return cls(
            None if relation is None else kg.relations.find(relation),
            None if about is None else kg.entity(about),
            None if among is None else members_of(reasoner, among),
            rejected_facts(kg, rejected),
            asks_for_subject(side),
        )

    @property
    def is_narrowed(self) -> bool:
        return any(each is not None for each in (self.relation, self.about, self.among))

    def asks_for_subject(self, fact: Fact) -> bool:
        return self.predicts_subject if self.about is None else fact[0] != self.about

    def narrows_answers_of(self, roles: Any) -> Any:
        """Tell whether `among` is about the answers of a role, or of each of some. If not, it is about its askers."""
        return (is_reciprocal(roles) == self.predicts_subject) | (self.about is not None)


def members_of(reasoner: Reasoner, name: str) -> NDArray[np.bool_]:
    members = reasoner.members(name)
    if not members.any():
        raise KelpieError(f"No entity of the class '{name}' has a fact, so the model cannot answer with one.")
    return members


def rejected_facts(kg: KnowledgeGraph, rejected: Rejected) -> frozenset[Fact]:
    """A graph changes while it is curated, so a link with a term that it lacks is passed over, with a note."""
    rows = kg.rows(read_rejected(rejected) if isinstance(rejected, str | os.PathLike) else rejected)
    if unknown := [each for each in rows if isinstance(each, Unknown)]:
        links = count(len(unknown), "rejected link")
        _log.warning("Passed over %s with a term that this graph lacks. The first: %s", links, unknown[0].reason)
    return frozenset(each.fact for each in rows if isinstance(each, Row))


def best_answers(reasoner: Reasoner, evidence: Evidence, asker: int, role: int, scope: Scope, number: int) -> list[Row]:
    """Return the model's best answers to a query that are neither known nor rejected."""
    _note_if_reversed(reasoner, evidence.traits, asker, role)
    best = top_answers(evidence.network, asker, role, reasoner.kg.known, number + len(scope.rejected), scope.among)
    return [row for answer, _, _ in best if (row := Row(asker, role, answer)).fact not in scope.rejected][:number]


def _note_if_reversed(reasoner: Reasoner, traits: Traits, entity: int, role: int) -> None:
    """Say so if entities like this one are only ever at the relation's other end."""
    usual = traits.usual_queries(np.array([entity]))[:, 1]
    if role in usual or reciprocal(role) not in usual:
        return
    kg = reasoner.kg
    name, relation = reasoner.label(kg.entities[entity]), reasoner.label(kg.relations[relation_of(role)])
    _log.warning(
        "Entities like %s are the %s of “%s”, and hardly ever its %s, so these answers mean little. "
        "Ask from the other side, with --side %s.",
        name,
        Side.of(role),
        relation,
        Side.of(reciprocal(role)),
        Side.of(reciprocal(role)),
    )
