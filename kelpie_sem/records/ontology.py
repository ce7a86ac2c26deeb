"""Where the evaluation ontology and its named queries are, and its namespaces."""

from collections import defaultdict
from functools import cache
from importlib.resources import files
from typing import Any, NamedTuple

from pyoxigraph import NamedNode, RdfFormat, parse

from kelpie_sem.kg import vocabulary

FORMAT = 1  # of records

KSE = "urn:kelpie-sem:evaluation#"
RECORD = "urn:kelpie-sem:record:"
PROV = "http://www.w3.org/ns/prov#"

PREFIXES = vocabulary.PREFIXES | {
    "kse": KSE,
    "kr": RECORD,
    "prov": PROV,
    "eo": "https://purl.org/heals/eo#",
    "ep": "http://linkedu.eu/dedalo/explanationPattern.owl#",
    "sio": "http://semanticscience.org/resource/",
}


@cache
def iri(name: str) -> NamedNode:
    """Return the node of a prefixed name; one without a prefix is in the evaluation ontology."""
    prefix, colon, local = name.partition(":")
    return NamedNode(PREFIXES[prefix] + local if colon else KSE + name)


def ontology_text(name: str = "evaluation.ttl") -> str:
    return files("kelpie_sem.ontologies").joinpath(name).read_text(encoding="utf-8")


def named_queries() -> dict[str, str]:
    """Return each named query's text, whose first line says what it asks."""
    names = sorted(path.name for path in files("kelpie_sem.ontologies").joinpath("queries").iterdir())
    return {name.removesuffix(".rq"): ontology_text(f"queries/{name}") for name in names if name.endswith(".rq")}


@cache
def _descriptions() -> dict[Any, dict[NamedNode, Any]]:
    """Return one object for each subject and property of the ontology."""
    found: dict[Any, dict[NamedNode, Any]] = defaultdict(dict)
    for quad in parse(ontology_text(), RdfFormat.TURTLE):
        found[quad.subject][quad.predicate] = quad.object
    return dict(found)


@cache
def individuals_of(kind: str) -> dict[str, NamedNode]:
    """Return the ontology's methods, protocols or metrics by name."""
    return {
        own[iri("name")].value: node for node, own in _descriptions().items() if own.get(iri("rdf:type")) == iri(kind)
    }


class MetricDescription(NamedTuple):
    label: str
    better: str  # "higher", "lower", "by mode", or nothing


def metric_described(name: str) -> MetricDescription:
    own = _descriptions()[individuals_of("Metric")[name]]
    return MetricDescription(own[iri("rdfs:label")].value, own[iri("better")].value if iri("better") in own else "")
