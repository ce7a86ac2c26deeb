"""The built-in reasoner's types and links beside owlrl's: python benchmarks/closure.py GRAPH...

owlrl makes two names the same where kelpie-sem finds a violation, so the axioms that would do so are kept from it.
OWL 2 RL has no disjoint unions, so it gets them as unions.
"""

import sys
import time
from collections import defaultdict

import owlrl
import rdflib
from graphs import DATA, GRAPHS, Graph
from rdflib import OWL, RDF

import kelpie_sem
from kelpie_sem.kg.vocabulary import is_user_term
from kelpie_sem.semantics.atoms import Property
from kelpie_sem.semantics.search import Answers

COMPARED = GRAPHS | {"tsars": Graph([DATA / "small" / "tsars" / "tsars.owl"])}
MERGING = [(None, RDF.type, OWL.FunctionalProperty), (None, RDF.type, OWL.InverseFunctionalProperty)]
MERGING += [(None, kind, None) for kind in (OWL.maxCardinality, OWL.maxQualifiedCardinality, OWL.hasKey)]


def by_owlrl(kg: kelpie_sem.KnowledgeGraph) -> set[tuple[str, ...]]:
    graph = rdflib.Graph()
    for s, p, o in kg.to_rdflib():  # owlrl is slow with literals, and no axiom here depends on a value
        graph.add((s, p, rdflib.BNode(f"value{hash(p)}") if isinstance(o, rdflib.Literal) else o))
    graph += [(s, OWL.unionOf, o) for s, o in graph.subject_objects(OWL.disjointUnionOf)]
    for pattern in MERGING:
        graph.remove(pattern)
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    triples = (tuple(map(str, triple)) for triple in graph if isinstance(triple[2], rdflib.URIRef))
    return {
        (s, p, o)
        for s, p, o in triples
        if s in kg.entities.ids and (is_user_term(o) if p == str(RDF.type) else o in kg.entities.ids and "://" in p)
        if p == str(RDF.type) or is_user_term(p)
    }


def by_us(kg: kelpie_sem.KnowledgeGraph) -> set[tuple[str, ...]]:
    reasoner = kelpie_sem.Reasoner(kg)
    closure = reasoner.closure
    found: set[tuple[str, ...]] = set()
    for entity in kg.entities.terms:
        found.update((entity, str(RDF.type), name) for name in reasoner.types.classes(entity))
    for prop in map(Property, filter(is_user_term, {*reasoner.schema.property_names(), *kg.relations.terms})):
        for s in filter(kg.entities.ids.__contains__, closure.askers(closure.rules.automata.of(prop).first)):
            found.update((str(s), prop.iri, str(o)) for o in Answers(closure, s, prop) if o in kg.entities.ids)
    return found


for name in sys.argv[1:]:
    kg = COMPARED[name].load()
    results, seconds = [], []
    for compute in (by_us, by_owlrl):
        started = time.process_time()
        results.append(compute(kg))
        seconds.append(time.process_time() - started)
    ours, theirs = results
    counts: dict[bool, int] = defaultdict(int)
    for _, p, _ in ours & theirs:
        counts[p == str(RDF.type)] += 1
    print(
        f"{name}: both have {counts[True]:,} types and {counts[False]:,} links; {seconds[0]:.1f} s, {seconds[1]:.0f} s"
    )
    print(f"  only ours: {len(ours - theirs):,} {sorted(ours - theirs)[:5]}")
    print(f"  only owlrl's: {len(theirs - ours):,} {sorted(theirs - ours)[:5]}", flush=True)
