"""Building RDF whose IRIs come from content, so that the records of any runs merge without clashes."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from typing import Any

from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from kelpie_sem.records.ontology import PREFIXES, RECORD, iri
from kelpie_sem.wording import escaped

Value = NamedNode | str | float | bool | datetime | None
Properties = Mapping[str, Value | list[Any]]


class Nodes:
    """A growing set of triples, in the order they were first added."""

    def __init__(self) -> None:
        self.triples: dict[Triple, None] = {}

    def new(self, kind: str, properties: Properties, identity: object = None) -> NamedNode:
        """Add a node of a class. Its IRI is a hash of its properties and of any further `identity`."""
        content = json.dumps([kind, properties, identity], default=str, sort_keys=True)
        node = NamedNode(RECORD + hashlib.sha256(content.encode()).hexdigest()[:24])
        self.describe(node, {"rdf:type": iri(kind)} | dict(properties))
        return node

    def take(self) -> list[Triple]:
        """Return the triples so far, and forget them."""
        taken, self.triples = list(self.triples), {}
        return taken

    def describe(self, node: NamedNode, properties: Properties) -> None:
        for name, values in properties.items():
            for value in values if isinstance(values, list) else [values]:
                if value is not None:
                    self.triples[Triple(node, iri(name), _object(value))] = None


def as_turtle(triples: Iterable[Triple], prefixes: Mapping[str, str] = PREFIXES) -> str:
    return _serialized(triples, RdfFormat.TURTLE, prefixes)


def as_json_ld(triples: Iterable[Triple]) -> str:
    return _serialized(triples, RdfFormat.JSON_LD, {})


def as_json(value: object) -> str:
    """Return structured data as the text of one literal."""
    return json.dumps(value, sort_keys=True, ensure_ascii=False)


def _serialized(triples: Iterable[Triple], syntax: RdfFormat, prefixes: Mapping[str, str]) -> str:
    by_subject: dict[object, list[Triple]] = {}
    for triple in triples:
        by_subject.setdefault(triple.subject, []).append(triple)
    grouped = (triple for own in by_subject.values() for triple in own)
    return escaped((serialize(grouped, format=syntax, prefixes=dict(prefixes)) or b"").decode())


def _object(value: NamedNode | str | float | datetime) -> NamedNode | Literal:
    if isinstance(value, NamedNode):
        return value
    if isinstance(value, datetime):
        return Literal(value.isoformat(timespec="seconds"), datatype=iri("xsd:dateTime"))
    if isinstance(value, str):
        return Literal(value.encode(errors="backslashreplace").decode())  # RDF cannot hold half a surrogate pair
    return Literal(value)
