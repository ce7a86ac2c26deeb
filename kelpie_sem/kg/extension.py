"""Changing which facts and entities a loaded graph has."""

import copy
from collections.abc import Sequence
from typing import Any

import numpy as np

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Ids, as_array, distinct, rows_of
from kelpie_sem.kg.names import Names, Terms, is_iri
from kelpie_sem.kg.readers.imports import Source, read_all
from kelpie_sem.kg.reading import Reading
from kelpie_sem.kg.roles import ENDS
from kelpie_sem.kg.sorting import sort_statements
from kelpie_sem.kg.statements import Link


class Renumbering:
    """From positions among some entities and relations to the ids that a graph gives those terms, or -1."""

    def __init__(self, entities: Sequence[str], relations: Sequence[str], to: KnowledgeGraph) -> None:
        self.entities: Ids = np.array([to.entities.ids.get(term, -1) for term in entities], dtype=np.int64)
        self._relations = np.array([to.relations.ids.get(term, -1) for term in relations], dtype=np.int64)

    @classmethod
    def between(cls, kg: KnowledgeGraph, to: KnowledgeGraph) -> Renumbering:
        return cls(kg.entities.terms, kg.relations.terms, to)

    def facts(self, facts: Ids) -> Ids:
        """Those with a term that the graph lacks are left out."""
        s, p, o = facts.T
        renumbered = np.stack([self.entities[s], self._relations[p], self.entities[o]], 1)
        return renumbered[(renumbered >= 0).all(1)]


def extended(kg: KnowledgeGraph, *sources: Source, **reading: Any) -> KnowledgeGraph:
    """Return the graph with the sources' facts, types, labels and axioms too. Its relations stay the same.

    A table may call the graph's terms by their labels. Held-out facts of the new entities now count.
    The keywords are those with which `load` reads files.
    """
    documents = read_all(sources, Reading(**reading, is_whole_graph=False))
    parts = sort_statements(documents.statements, reading.get("class_graph", False))
    if not parts.facts:
        raise KelpieError(f"There is no fact to suppose in {', '.join(documents.triple_counts) or 'no file'}.")

    def entity(name: str) -> str:
        is_known = name in kg.entities.ids or name in kg.aliases or (not is_iri(name) and kg.entities.matches(name))
        return kg.entities[kg.entities.find(name)] if is_known else name

    def relation(name: str) -> str:
        try:
            return kg.relations[kg.relations.find(name)]
        except KelpieError as error:
            raise KelpieError(f"{error} A new relation cannot be supposed: a model must be trained on it.") from None

    links = [(entity(s), relation(p), entity(o)) for s, p, o in parts.facts.triples()]
    wider = copy.copy(kg)
    vars(wider).pop("_without_facts", None)
    wider.triple_counts = kg.triple_counts | documents.triple_counts
    wider.types = list(dict.fromkeys([*kg.types, *((entity(s), p, o) for s, p, o in parts.types)]))
    wider.schema = list(dict.fromkeys([*kg.schema, *parts.schema]))
    wider.values = [*kg.values, *(value._replace(subject=entity(value.subject)) for value in parts.values)]
    wider.names = Names(wider.values, [*kg.names.prefixes, *documents.statements.prefixes], kg.names.label_property)
    ends = {end for s, _, o in links for end in (s, o)}
    wider.entities = Terms("an entity", ends.union(kg.entities.terms), wider.names, kg.aliases)
    ids, renumbering = wider.entities.ids, Renumbering.between(kg, wider)

    def joined(facts: Ids, more: Sequence[Link]) -> Ids:
        coded = [(ids[s], kg.relations.ids[p], ids[o]) for s, p, o in more if s in ids and o in ids]
        return distinct(np.concatenate([renumbering.facts(facts), as_array(coded)]))

    wider = wider.with_facts(joined(kg.facts, links))
    valid, test = joined(kg.valid, kg.unplaced["validation"]), joined(kg.test, kg.unplaced["test"])
    wider.valid, wider.test = (facts[~wider.stated.holds(rows_of(facts))] for facts in (valid, test))
    return wider


def narrowed(kg: KnowledgeGraph, facts: Ids, valid: Ids, test: Ids) -> KnowledgeGraph:
    """Return the graph with some of its facts alone. Terms that those lack go, and so do their held-out facts."""
    smaller = copy.copy(kg)
    vars(smaller).pop("_without_facts", None)
    entities, relations = np.unique(facts[:, ENDS]), np.unique(facts[:, 1])
    smaller.entities = Terms("an entity", (kg.entities[i] for i in entities.tolist()), kg.names, kg.aliases)
    smaller.relations = Terms("a relation", (kg.relations[i] for i in relations.tolist()), kg.names)
    renumbering = Renumbering.between(kg, smaller)
    smaller.valid, smaller.test = distinct(renumbering.facts(valid)), distinct(renumbering.facts(test))
    return smaller.with_facts(renumbering.facts(facts))
