"""Labels for the terms of a result, so that it can be read without its graph."""

import re
from collections.abc import Iterable

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.names import local_name
from kelpie_sem.semantics.types import Types

_MOST_NAMESAKES = 21  # to be told apart by their classes


class Labeller:
    """Gives each term a label. Entities that share one are told apart by class, or else by IRI."""

    def __init__(self, kg: KnowledgeGraph, types: Types) -> None:
        self._kg = kg
        self._types = types

    def __call__(self, term: str) -> str:
        kg = self._kg
        label = kg.names.label(term)
        if term in kg.entities.ids:
            return self._of_entity(term, label)
        if term in kg.relations.ids:
            if any(other != term for own in (kg.relations, kg.names.data_properties) for other in own.labelled(label)):
                # The label is also that of another property, as after a copy and paste.
                return kg.names.short(term) if local_name(term) == label else local_name(term)
            if term == label and term.startswith("/"):
                return _end_of_path(term, kg.relations.terms)
        if term not in kg.names.labels and term != label:
            return re.sub(r"(?<=[a-z])([A-Z])(?=[a-z])", lambda match: " " + match[1].lower(), label)
        return label

    def all(self, terms: Iterable[str]) -> dict[str, str]:
        return {term: self(term) for term in sorted(set(terms))}

    def _of_entity(self, entity: str, label: str) -> str:
        names, namesakes = self._kg.names, self._kg.entities.labelled(label)
        if len(namesakes) < 2:
            return label
        own = []
        if len(namesakes) <= _MOST_NAMESAKES:
            theirs = {name for other in namesakes if other != entity for name in self._types.classes(other)}
            own = [name for name in self._types.most_specific(entity) if name not in theirs]
        return f"{label} ({names.label(own[0]) if own else names.short(entity)})"


def _end_of_path(relation: str, relations: list[str]) -> str:
    """Freebase names a relation by a path, or by two with a dot between. Return a short form that no other has."""
    others = [_short_forms(other) for other in relations if other.endswith(relation.rpartition("/")[2])]
    for length, form in enumerate(_short_forms(relation)):
        if sum(each[length] == form for each in others) == 1:
            return form.replace("_", " ")
    return relation


def _short_forms(relation: str) -> list[str]:
    first, _, second = relation.partition("./")
    *_, domain, kind, name = ["", "", *first.split("/")]
    *_, middle, last = ["", *second.split("/")]
    ending = f": {last}" if last and last != name else ""
    in_full = f"{domain} {kind} {name}" + (f": {middle} {last}" if last else "")
    return [last or name, name + ending, f"{kind} {name}{ending}", in_full]
