"""Adding facts and entities to a graph that is loaded already."""

import copy
from collections.abc import Sequence

import numpy as np

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Ids, as_array, distinct, rows_of
from kelpie_sem.kg.names import Names, Terms, is_iri
from kelpie_sem.kg.readers.imports import Source, read_all
from kelpie_sem.kg.sorting import sort_statements
from kelpie_sem.kg.statements import Link


def extended(kg: KnowledgeGraph, *sources: Source, encoding: str = "utf-8") -> KnowledgeGraph:
    """Return the graph with the sources' facts, types, labels and axioms too. Its relations stay the same.

    A table may call the graph's terms by their labels. Held-out facts of the new entities now count.
    """
    documents = read_all(sources, encoding)
    parts = sort_statements(documents.statements)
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

    links = [(entity(s), relation(p), entity(o)) for s, p, o in parts.facts]
    wider = copy.copy(kg)
    vars(wider).pop("_without_facts", None)
    wider.triple_counts = kg.triple_counts | documents.triple_counts
    wider.types = list(dict.fromkeys([*kg.types, *((entity(s), p, o) for s, p, o in parts.types)]))
    wider.schema = list(dict.fromkeys([*kg.schema, *parts.schema]))
    wider.values = [*kg.values, *(value._replace(subject=entity(value.subject)) for value in parts.values)]
    wider.names = Names(wider.values, [*kg.names.prefixes, *documents.statements.prefixes])
    ends = {end for s, _, o in links for end in (s, o)}
    wider.entities = Terms("an entity", ends.union(kg.entities.terms), wider.names, kg.aliases)
    ids = wider.entities.ids
    position = np.array([ids[term] for term in kg.entities.terms])

    def joined(facts: Ids, more: Sequence[Link]) -> Ids:
        moved = np.stack([position[facts[:, 0]], facts[:, 1], position[facts[:, 2]]], 1)
        coded = [(ids[s], kg.relations.ids[p], ids[o]) for s, p, o in more if s in ids and o in ids]
        return distinct(np.concatenate([moved, as_array(coded)]))

    wider = wider.with_facts(joined(kg.facts, links))
    valid, test = joined(kg.valid, kg.unplaced["validation"]), joined(kg.test, kg.unplaced["test"])
    wider.valid, wider.test = (facts[~wider.stated.holds(rows_of(facts))] for facts in (valid, test))
    return wider
