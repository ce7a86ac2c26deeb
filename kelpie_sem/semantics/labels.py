"""Labels for the terms of a result, so that it can be read without its graph."""

import re
from collections.abc import Iterable

from kelpie_sem.kg.names import local_name
from kelpie_sem.semantics.reasoner import Reasoner


def labels_for(reasoner: Reasoner, terms: Iterable[str]) -> dict[str, str]:
    """Return a label for each term. Entities that share one are told apart by class, or else by IRI."""
    kg = reasoner.kg
    labels = {}
    for term in sorted(set(terms)):
        label = kg.names.label(term)
        if term in kg.entities.ids:
            label = _entity_label(reasoner, term, label)
        elif term in kg.relations.ids and (kg.relations.namesakes(term) or kg.names.data_properties.namesakes(term)):
            # The label is also that of another property, as after a copy and paste.
            label = kg.names.short(term) if local_name(term) == label else local_name(term)
        elif term in kg.relations.ids and term == label and term.startswith("/"):
            label = _end_of_path(term, kg.relations.terms)
        elif term not in kg.names.labels and term != label:
            label = re.sub(r"(?<=[a-z])([A-Z])(?=[a-z])", lambda match: " " + match[1].lower(), label)
        labels[term] = label
    return labels


def label_for(reasoner: Reasoner, term: str) -> str:
    return labels_for(reasoner, [term])[term]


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


def _entity_label(reasoner: Reasoner, entity: str, label: str) -> str:
    names = reasoner.kg.names
    namesakes = reasoner.kg.entities.namesakes(entity)
    if not namesakes:
        return label
    theirs = {name for other in namesakes[:20] for name in reasoner.types.classes(other)}
    own = [name for name in reasoner.types.most_specific(entity) if name not in theirs]
    return f"{label} ({names.label(own[0]) if own and len(namesakes) <= 20 else names.short(entity)})"
