"""The built-in reasoner beside owlrl and HermiT."""

import itertools
import os
import shutil

import pytest
from helpers import EX, graph, reasoner
from random_owl import SIZE, Draw, as_turtle, closure, is_consistent

from kelpie_sem.kg.vocabulary import TYPE
from kelpie_sem.semantics.hermit import hermit_types
from kelpie_sem.semantics.schema import Schema

SEEDS = range(int(os.environ.get("ONTOLOGY_SEEDS", 40)))
THINGS, PROPERTIES, CLASSES = ([f"{EX}{letter}{i}" for i in range(SIZE)] for letter in "epC")
TRIPLES = [
    *itertools.product(THINGS, PROPERTIES, THINGS),
    *itertools.product(THINGS, [TYPE], [*CLASSES, *(name + "x" for name in CLASSES)]),
]


def holding(logic):
    return {triple for triple in TRIPLES if logic.entails(triple).status in {"stated", "entailed"}}


def terms_only(data):
    return data[: data.rindex(":Top .") + 6]


@pytest.mark.parametrize("seed", SEEDS)
def test_types_and_links_equal_owlrl_s_and_a_proof_s_facts_suffice(seed):
    draw = Draw(seed)
    data, schema = draw.data(), draw.schema()
    logic = reasoner(data + schema)
    found = holding(logic)
    assert found == closure(data + schema).intersection(TRIPLES)
    for triple in draw.random.sample(sorted(found), min(3, len(found))):
        cited = as_turtle(logic.entails(triple).proof.facts)
        assert reasoner(terms_only(data) + cited + schema).entails(triple).status in {"stated", "entailed"}


@pytest.mark.parametrize("seed", SEEDS)
def test_violations_are_owlrl_s_and_a_triple_is_contradicted_just_if_adding_it_brings_one(seed):
    draw = Draw(seed)
    data, schema = draw.data(), draw.schema(chains=2) + draw.some(draw.constraint, 1, 2)
    logic = reasoner(data + schema)
    if "hasKey" not in schema:  # owlrl takes individuals for the same that share no key
        assert (not logic.check()) == is_consistent(data + schema)
    for triple in draw.random.sample(TRIPLES, 8) if not logic.check() else ():
        found = logic.entails(triple)
        assert (found.status == "contradicted") == bool(reasoner(data + schema + as_turtle([triple])).check())
        if found.status == "contradicted":
            assert reasoner(terms_only(data) + as_turtle([triple, *found.proof.facts]) + schema).check()


@pytest.mark.skipif(not shutil.which("java"), reason="HermiT needs Java")
def test_hermit_confirms_every_type_and_link():
    """The ontologies are renamed apart, so that one run serves all. A class stands for each link."""
    document, claims = "", []
    for seed in range(8):
        draw = Draw(seed)
        text = draw.data() + draw.some(draw.class_axiom, 2, 4) + draw.some(draw.property_axiom, 0, 2)
        text += ":q owl:propertyChainAxiom ( :p0 :p1 ) . [ a owl:Restriction ; owl:onProperty :q ; "
        text += "owl:someValuesFrom :C0 ] rdfs:subClassOf :C1 ."
        for number, (s, p, o) in enumerate(sorted(holding(reasoner(text)))):
            name = o
            if p != TYPE:
                name = f"{EX}L{number}"
                text += f"[ a owl:Restriction ; owl:onProperty :{p[-2:]} ; owl:hasValue :{o[-2:]} ] "
                text += f"rdfs:subClassOf :L{number} ."
            claims.append([term.replace(EX, f"{EX}{seed}/") for term in (s, name)])
        document += f"@prefix : <{EX}{seed}/> .\n{text}\n"
    kg = graph(document)
    confirmed = hermit_types(kg, Schema(kg), 120)
    assert len(claims) > 100
    assert [claim for claim in claims if claim[1] not in confirmed.get(claim[0], ())] == []
