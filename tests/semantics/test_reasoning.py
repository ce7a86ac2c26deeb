import ast
import csv
import gzip
import itertools

import networkx as nx
import numpy as np
import pytest
import rdflib
from helpers import EX, PREFIXES, reasoner, short
from hypothesis import given
from hypothesis import strategies as st
from random_owl import Draw

import kelpie_sem
from kelpie_sem.kg.vocabulary import is_user_term
from kelpie_sem.semantics.quotient import QUOTIENTS, group, partition
from kelpie_sem.semantics.semantic_score import SemanticScore

things = st.sampled_from([f":e{i}" for i in range(4)])
facts = st.lists(st.builds("{} {} {} .".format, things, st.sampled_from([":p0", ":p1"]), things), min_size=1)


def test_a_type_remembers_why_it_holds():
    logic = reasoner(
        ":a :wrote :b . :wrote rdfs:subPropertyOf :made . :made rdfs:range :Work . :Work rdfs:subClassOf :Item ."
    )
    proof = logic.entails(("b", "rdf:type", "Item")).proof
    assert [short(step) for step in proof.facts + proof.axioms] == [
        "a wrote b",
        "wrote subPropertyOf made",
        "made range Work",
        "Work subClassOf Item",
    ]


def test_domains_apply_to_literals_and_blank_nodes_and_a_union_domain_names_no_member():
    logic = reasoner("""
        :a :p :b ; :age 3 ; :owns [] . :age rdfs:domain :Living . :owns rdfs:domain :Owner .
        :p rdfs:range [ owl:unionOf ( :Cat :Dog ) ] . :Being owl:disjointUnionOf ( :Living :Dead ) .""")
    assert (short(logic.classes("a")), logic.classes("b")) == ("Being Living Owner", [])
    assert logic.entails(("a", "a", "Dead")).status == "contradicted"


CONSTRAINED = """
    :mother a owl:FunctionalProperty ; owl:inverseOf :bore ; rdfs:range :Person .
    :parent a owl:AsymmetricProperty . :mother rdfs:subPropertyOf :parent . :knows a owl:IrreflexiveProperty .
    :Person owl:disjointWith :Place . :likes owl:propertyDisjointWith :hates .
    :ann :mother :bea ; :knows :cat, :rome ; :likes :cat . :rome a :Place . :cat :hates :bea ."""


@pytest.mark.parametrize(
    ("triple", "axiom"),
    [
        ("ann mother cat", "mother type FunctionalProperty"),
        ("cat bore ann", "mother type FunctionalProperty"),
        ("cat mother rome", "Person disjointWith Place"),
        ("bea mother ann", "parent type AsymmetricProperty"),
        ("cat parent cat", "parent type AsymmetricProperty"),
        ("cat knows cat", "knows type IrreflexiveProperty"),
        ("ann hates cat", "likes propertyDisjointWith hates"),
    ],
)
def test_a_contradiction_names_its_axiom(triple, axiom):
    logic = reasoner(CONSTRAINED)
    found = logic.entails(triple.split())
    assert found.status == "contradicted"
    assert axiom in map(short, found.proof.axioms)
    assert logic.entails(("cat", "mother", "bea")).status == "open"


def test_check_lists_each_violation_once_with_its_facts():
    assert reasoner(CONSTRAINED).check() == []
    violations = reasoner(CONSTRAINED + ":rome :bore :ann . :bea :parent :ann . :cat :knows :cat .").check()
    assert sorted((each.kind, sorted(map(short, each.proof.facts))) for each in violations) == [
        ("asymmetric", ["ann mother bea", "bea parent ann"]),
        ("disjoint", ["rome bore ann", "rome type Place"]),
        ("functional", ["ann mother bea", "rome bore ann"]),
        ("irreflexive", ["cat knows cat"]),
    ]


def test_a_long_symmetric_transitive_chain_and_a_deep_hierarchy(write):
    size = 10_000  # its closure would have 100 million triples
    text = ":p a owl:SymmetricProperty, owl:TransitiveProperty ."
    text += "".join(f":e{i} :p :e{i + 1} ; a :C{i} . :C{i} rdfs:subClassOf :C{i + 1} .\n" for i in range(size))
    logic = kelpie_sem.Reasoner(kelpie_sem.load(write("kg.ttl", PREFIXES + text)))
    assert len(logic.entails((f":e{size}", ":p", ":e0")).proof.facts) == size
    assert len(logic.classes(":e0")) == size + 1
    assert kelpie_sem.inspect(logic).entities_by_class[EX + "C99"] == 100
    assert short(logic.types.most_specific(EX + "e5")) == "C5"


def test_db50k_types_agree_with_hermit_and_its_clashes_are_found(data):
    logic = kelpie_sem.Reasoner(kelpie_sem.load(data / "db50k/train.ttl.gz", data / "db50k/ontology-repaired.ttl.gz"))
    with gzip.open(data / "db50k/reasoned/entities.csv.gz", "rt", encoding="utf-8") as file:
        rows = list(csv.reader(file))[1:]
    equal = [
        sorted(filter(is_user_term, logic.schema.classes.above(*ast.literal_eval(listed))))
        == logic.types.classes("http://dbpedia.org/resource/" + name)
        for name, listed in rows
    ]
    assert np.mean(equal) >= 0.96
    assert len(logic.check()) == 215


def test_the_exact_and_the_approximate_semantic_score():
    logic = reasoner(":e1 a :S ; :p :e2, :e3, :e4, :e5, :e6 . :e2 a :S . :e3 a :S . :e4 a :S, :W . :e5 a :W .")
    pairs = np.array([0, 0, 0, 5]), np.array([3, 1, 5, 5])
    assert SemanticScore(logic).entities(*pairs).tolist() == [1 / 4, 1, 0, 0]
    assert SemanticScore(logic, "jaccard").entities(*pairs).tolist() == [1 / 2, 1, 0, 0]


def test_the_semantic_score_of_relations_adds_domain_and_range():
    logic = reasoner(":a :p :b ; :q :b . :p rdfs:domain :A ; rdfs:range :B . :q rdfs:domain :A ; rdfs:range :B, :C .")
    assert SemanticScore(logic, "jaccard").relations(0, 1) == 1.5


FILMS = """
    :f1 a :Film ; :actor :ann ; :director :eve . :f2 a :Film ; :actor :ann .
    :f3 a :Film ; :actor :ann ; :director :ann .
    :ann a :Person ; :knows :bob ; :bornIn :rome . :bob a :Person . :rome a :City ."""


@pytest.mark.parametrize(
    ("kind", "sizes"), [("simulation", [1, 1, 1, 3]), ("bisimulation", [1, 1, 1, 1, 2]), ("depth-1", [1] * 6)]
)
def test_the_worked_quotients(kind, sizes):
    logic = reasoner(FILMS)
    ann = logic.kg.entity("ann")
    assert sorted(map(len, group(logic, logic.kg.stated.facts_about(ann), kind, ann))) == sizes


@given(facts.map(" ".join), st.integers(0, 1000), st.data())
def test_each_partition_refines_the_one_before_and_groups_map_back(facts, seed, data):
    draw = Draw(seed)
    logic = reasoner(facts + draw.some(draw.typing, 0, 4) + draw.schema())
    focus = data.draw(st.integers(0, len(logic.kg.entities) - 1))
    chosen = data.draw(st.lists(st.sampled_from(logic.kg.stated.facts_about(focus)), unique=True))
    for coarse, fine in itertools.pairwise(partition(logic, chosen, kind, focus) for kind in QUOTIENTS):
        assert len({(fine[entity], coarse[entity]) for entity in fine}) == len(set(fine.values()))
        assert list(coarse.values()).count(coarse.get(focus)) <= 1
    for kind in QUOTIENTS:
        assert sorted(itertools.chain(*group(logic, chosen, kind, focus))) == sorted(chosen)


def test_a_quotient_in_every_format(cli, write):
    path = write("kg.ttl", PREFIXES + FILMS)
    summary = kelpie_sem.quotient_graph(reasoner(FILMS), around="ann")
    assert sorted(label for _, label in summary.nodes(data="label")) == ["3 Films", "ann", "bob", "rome"]
    assert "3  3 Films → actor → 2 Persons" in cli("ontology", "quotient", path).out
    drawn = nx.parse_graphml(cli("ontology", "quotient", path, "--format", "graphml").out, force_multigraph=True)
    assert sum(number for *_, number in drawn.edges(data="facts")) == 7
    described = rdflib.Graph().parse(data=cli("ontology", "quotient", path, "--format", "turtle").out, format="turtle")
    (films,) = described.subjects(rdflib.URIRef(EX + "actor"))
    assert len(set(described.objects(films, rdflib.RDFS.member))) == 3


def test_the_toolkit_s_commands(cli, write, towns_files):
    path = write("kg.ttl", PREFIXES + CONSTRAINED + ":cat :knows :cat .")
    assert "“knows” is irreflexive" in cli("ontology", "check", path).out
    asked = ["--triple", "bea", "bore", "ann", "--triples", write("asked.tsv", "ann\tparent\tbea\nx\tparent\tbea\n")]
    found = cli("ontology", "entails", path, *asked, "--format", "json").json["entailments"]
    assert [each["status"] for each in found] == ["entailed", "entailed", "unknown"]
    alike = cli("ontology", "similar", *towns_files, "--to", "town1", "--top", 3, "--format", "json").json[
        "similarities"
    ]
    assert all("/town" in each["second"].removeprefix("https://example.org/towns") for each in alike)
    assert alike[0]["semantic_cosine"] == pytest.approx(0.2 + 0.8 * alike[0]["cosine"])
    pair = cli("ontology", "similar", *towns_files, "--pair", "bornIn", "worksIn", "--format", "json").json
    assert pair["similarities"][0]["semantic_score"] == 2


def test_freebase_relations_get_the_shortest_labels_that_tell_them_apart(write):
    names = {
        "/people/person/nationality": "nationality",
        "/film/film/genre": "film genre",
        "/tv/tv_program/genre": "tv program genre",
        "/film/actor/film./film/performance/film": "actor film",
        "/film/director/film": "director film",
        "/base/celebrity/breakup./base/breakup/participant": "breakup: participant",
        "/base/celebrity/dated./base/dated/participant": "dated: participant",
    }
    kg = kelpie_sem.load(write("facts.tsv", "".join(f"/m/a{i}\t{name}\t/m/b\n" for i, name in enumerate(names))))
    assert kelpie_sem.Reasoner(kg).label.all(names) == names
