"""A quotient graph as text, JSON, Turtle and GraphML."""

import json

import networkx as nx
from pyoxigraph import Triple

from kelpie_sem.kg.terms import term_node
from kelpie_sem.kg.vocabulary import PREFIXES
from kelpie_sem.records.nodes import Nodes, as_turtle
from kelpie_sem.records.ontology import RECORD
from kelpie_sem.report.layout import table
from kelpie_sem.report.origin import Origin
from kelpie_sem.wording import count, printable


def quotient_text(graph: nx.MultiDiGraph[int], origin: Origin) -> str:
    edges = sorted(graph.edges(data=True), key=lambda edge: -edge[2]["facts"])
    rows = [
        (edge["facts"], f"{graph.nodes[s]['label']} → {edge['label']} → {graph.nodes[o]['label']}")
        for s, o, edge in edges
    ]
    heading = f"{count(len(graph), 'block')} and {count(len(edges), 'quotient triple')}"
    return origin.text(heading, "\n".join(table([("facts", "quotient triple"), *rows], "><")))


def quotient_document(graph: nx.MultiDiGraph[int], origin: Origin) -> str:
    blocks = [{"id": block, **data} for block, data in graph.nodes(data=True)]
    triples = [{"subject": s, "object": o, **data} for s, o, data in graph.edges(data=True)]
    return origin.json({"blocks": blocks, "triples": triples})


def quotient_turtle(graph: nx.MultiDiGraph[int], origin: Origin) -> str:
    """A block is an rdf:Bag of its members, has their classes, and is linked by the graph's own relations."""
    nodes = Nodes()
    blocks = {}
    for block, data in graph.nodes(data=True):
        blocks[block] = nodes.new(
            "rdf:Bag", {"rdfs:label": data["label"], "rdfs:member": list(map(term_node, data["members"]))}
        )
        nodes.describe(blocks[block], {"rdf:type": list(map(term_node, data["classes"]))})
    links = [Triple(blocks[s], term_node(data["relation"]), blocks[o]) for s, o, data in graph.edges(data=True)]
    return origin.turtle(as_turtle([*nodes.triples, *links], PREFIXES | {"kr": RECORD}))


def quotient_graphml(graph: nx.MultiDiGraph[int], origin: Origin) -> str:
    """GraphML has no lists, so members and classes are JSON; and XML has no control characters."""
    flat = graph.copy()
    for data in (*(data for _, data in flat.nodes(data=True)), *(data for _, _, data in flat.edges(data=True))):
        data.update({key: json.dumps(value) for key, value in data.items() if isinstance(value, list)})
        data.update({key: printable(value) for key, value in data.items() if isinstance(value, str)})
    return "\n".join(
        ['<?xml version="1.0" encoding="utf-8"?>', f"<!-- {origin.signature} -->", *nx.generate_graphml(flat)]
    )
