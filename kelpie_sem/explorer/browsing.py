"""The views of the graph: its start page, a search, an entity, and the answers to a query."""

from typing import NamedTuple

import numpy as np
from starlette.responses import Response

from kelpie_sem.explorer.requests import Asked
from kelpie_sem.explorer.workspace import Workspace
from kelpie_sem.kg.roles import Side, relation_of

PAGE = 50

_SUGGESTED = 8
_OF_A_ROLE = 12  # answers on an entity's page


class Card(NamedTuple):
    """An entity in a list."""

    term: str
    classes: list[str]
    facts: int


class Known(NamedTuple):
    """Some of an entity's stated answers to one query."""

    relation: str
    side: Side
    answers: list[str]
    total: int


def home(asked: Asked) -> Response:
    work = asked.work
    order = np.argsort(-work.kg.stated.degrees, kind="stable")
    upper_fifth = order[: max(_SUGGESTED, len(order) // 5)]
    spread = upper_fifth[np.unique(np.geomspace(1, len(upper_fifth), _SUGGESTED).astype(int)) - 1]
    return asked.page("home", found=[_card(work, each) for each in spread.tolist()])


def search(asked: Asked) -> Response:
    query, number = asked.fields.get("q", ""), asked.page_number()
    best, total = asked.work.lookup.find(query, number * PAGE)
    found = [_card(asked.work, each) for each in best[(number - 1) * PAGE :]]
    return asked.page("search", query=query, found=found, total=total, has_more=total > number * PAGE)


def entity(asked: Asked) -> Response:
    work, kg = asked.work, asked.work.kg
    own = kg.entity(asked.text("id"))
    roles, counts = np.unique(kg.stated.rows_about(own)[:, 1], return_counts=True)
    known = [_known(work, own, role, 0, _OF_A_ROLE) for role in roles[np.argsort(counts, kind="stable")].tolist()]
    return asked.page("entity", entity=_card(work, own), known=known, links=work.new_links(kg.entities[own]))


def answers(asked: Asked) -> Response:
    work, kg, number = asked.work, asked.work.kg, asked.page_number()
    query = asked.text("id"), asked.text("relation")
    own, role = kg.query(*query, asked.side)
    known = _known(work, own, role, (number - 1) * PAGE, PAGE)
    found = work.predictor.top(*query, side=asked.side)
    return asked.page("answers", term=kg.entities[own], known=known, found=found, has_more=known.total > number * PAGE)


def _card(work: Workspace, entity: int) -> Card:
    term = work.kg.entities[entity]
    return Card(term, work.reasoner.types.most_specific(term)[:3], work.kg.stated.fact_count(entity))


def _known(work: Workspace, entity: int, role: int, start: int, most: int) -> Known:
    """The best known answers come first."""
    kg = work.kg
    found = kg.stated.answers(entity, role)
    shown = found[np.argsort(-kg.stated.degrees[found], kind="stable")[start : start + most]]
    return Known(kg.relations[relation_of(role)], Side.of(role), [kg.entities[each] for each in shown], len(found))
