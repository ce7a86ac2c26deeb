"""Building RDF whose IRIs come from content, so that the records of any runs merge without clashes."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from datetime import datetime
from functools import cache
from urllib.parse import quote

from pyoxigraph import Literal, NamedNode, RdfFormat, Triple, serialize

from kelpie_sem.records.ontology import KSE, PREFIXES, RECORD

Value = NamedNode | str | float | bool | datetime | None
Properties = Mapping[str, Value | list[NamedNode] | list[str]]

NAME = "urn:kelpie-sem:name:"  # before a name from a table, which is no IRI


@cache
def iri(name: str) -> NamedNode:
    """Return the node of a prefixed name; one without a prefix is in the evaluation ontology."""
    prefix, colon, local = name.partition(":")
    return NamedNode(PREFIXES[prefix] + local if colon else KSE + name)


def term_node(term: str) -> NamedNode:
    """Return the node of a term of the user's graph. What is no valid IRI is percent-encoded into one."""
    try:
        return NamedNode(term)
    except ValueError:
        return NamedNode(NAME + quote(term, safe=""))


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

    def describe(self, node: NamedNode, properties: Properties) -> None:
        for name, values in properties.items():
            for value in values if isinstance(values, list) else [values]:
                if value is not None:
                    self.triples[Triple(node, iri(name), _object(value))] = None


def serialized(triples: Iterable[Triple], syntax: RdfFormat, prefixes: Mapping[str, str] = PREFIXES) -> str:
    by_subject: dict[object, list[Triple]] = {}
    for triple in triples:
        by_subject.setdefault(triple.subject, []).append(triple)
    grouped = (triple for own in by_subject.values() for triple in own)
    return (serialize(grouped, format=syntax, prefixes=dict(prefixes)) or b"").decode()


def _object(value: NamedNode | str | float | datetime) -> NamedNode | Literal:
    if isinstance(value, datetime):
        return Literal(value.isoformat(timespec="seconds"), datatype=iri("xsd:dateTime"))
    return value if isinstance(value, NamedNode) else Literal(value)
