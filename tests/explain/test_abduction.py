import json

import build_families
import pytest
from helpers import EX, graph, short
from random_owl import SIZE, Draw, as_turtle, closure

import kelpie_sem
from kelpie_sem import Evaluator, Explainer, KelpieError, Records, RecordStore
from kelpie_sem.explain.codec import from_json, to_json


def abduced(turtle, triple, **options):
    kg = graph(turtle)
    model = kelpie_sem.train(kg, dim=8, epochs=2)
    return Explainer(kg, model, method="abductive", reasons=0, alternatives=50, **options).explain(triple.split())


def hypotheses(explanation):
    return [sorted(map(short, each.facts)) for each in explanation.hypotheses]


@pytest.fixture(scope="module")
def families(tmp_path_factory):
    folder = tmp_path_factory.mktemp("families")
    build_families.write(folder, families=10, seed=5)
    kg = kelpie_sem.load(folder / "families.ttl", test=folder / "families-test.ttl")
    model, hidden = kelpie_sem.train(kg, dim=32, epochs=30), build_families.generate(10, 5)[1]
    return kg, model, hidden, Explainer(kg, model, method="abductive").explain_all(hidden)


def test_the_hidden_premise_comes_first_and_is_marked_in_the_proof(families):
    _, _, hidden, found = families
    firsts = [tuple(short(each.facts[0].triple).split()) for each in found]
    hits = [first in build_families.forms(premise) for first, premise in zip(firsts, hidden.values(), strict=True)]
    assert sum(hits) >= 0.8 * len(hidden) > 15
    for each in found:
        chances = [hypothesis.probability for hypothesis in each.hypotheses]
        assert chances == sorted(chances, reverse=True)
        assert str(each).count("(hypothesis)") == len(each.facts)
        assert "followed by" in str(each)
        assert from_json(json.loads(json.dumps(to_json(each)))) == each


def test_it_has_records_and_a_protocol(families, write):
    kg, model, hidden, found = families
    evaluation = Evaluator(kg, model).evaluate(found, "entailment", "clarity")
    assert [each.value for each in evaluation.measures["entailment"]] == [1, 1, 0]
    records = Records(kg, model)
    records.add_evaluation(evaluation)
    asked = "SELECT ?f { [] a kse:AbductiveExplanation ; kse:hasHypothesis [ kse:position 1 ; kse:supposes ?f ] }"
    assert len(RecordStore(write("records.ttl", records.turtle())).query(asked).rows) >= len(hidden)


@pytest.mark.parametrize("seed", range(3, 13))
def test_owlrl_confirms_every_hypothesis_and_none_contradicts_the_graph(seed):
    draw = Draw(seed)
    text = draw.data() + "".join(f":e0 :p{i} :x{i} ." for i in range(SIZE)) + draw.schema() + draw.constraint()
    text += f":p0 owl:propertyChainAxiom ( :p1 :p2 ) . :C0 rdfs:subClassOf {draw.restriction('hasValue', ':e1')} ."
    kg = graph(text)
    explainer = Explainer(kg, kelpie_sem.train(kg, dim=8, epochs=1), method="abductive", reasons=0, alternatives=1)
    logic = explainer.reasoner
    triples = [(f"{EX}e{s}", f"{EX}p{p}", f"{EX}e1") for s in (0, 2, 3) for p in range(SIZE)]
    found = [each for each in explainer.explain_all(triples) if each.hypotheses]
    assert found or all(logic.entails(triple).status != "open" for triple in triples[::SIZE])
    for each in found[:2]:
        for hypothesis in each.hypotheses:
            assert each.prediction not in hypothesis.facts
            assert each.prediction in closure(text + as_turtle(hypothesis.facts))
            assert logic.check() or not kelpie_sem.Reasoner(graph(text + as_turtle(hypothesis.facts))).check()


def test_two_links_may_be_missing_and_one_that_breaks_an_axiom_is_never_supposed():
    text = ":in owl:propertyChainAxiom ( :at :of ) . :x :at :m ; :in :z . :m :of :z . :a :is :b ."
    assert ["a at m", "m of b"] in hypotheses(abduced(text, "a in b"))
    assert ["a at m", "m of b"] not in hypotheses(abduced(text + ":of a owl:FunctionalProperty .", "a in b"))
    assert "No missing fact would" in abduced(text, "a in b", max_facts=1).notes[-1]
    assert hypotheses(abduced(text, "a in z", max_facts=1)) == [["a at m"]]
    assert hypotheses(abduced(text, "a in z", max_facts=1, exclude_relations=["at"])) == []


def test_types_are_supposed_but_not_one_that_only_restates_the_link():
    text = """:Italian owl:equivalentClass [ a owl:Restriction ; owl:onProperty :from ; owl:hasValue :Italy ] .
        :Roman rdfs:subClassOf :Italian . [ owl:intersectionOf ( :Tall :Loud ) ] rdfs:subClassOf :Italian .
        :bob :from :Italy ; :knows :ann ."""
    found = abduced(text, "ann from Italy")
    assert sorted(hypotheses(found)) == [["ann type Loud", "ann type Tall"], ["ann type Roman"]]
    assert "ann → is a → Roman" in str(found)
    by_link = text + "[ a owl:Restriction ; owl:onProperty :knows ; owl:someValuesFrom :Roman ] rdfs:subClassOf :Tall ."
    assert ["ann knows bob"] in hypotheses(abduced(by_link + ":bob a :Roman . :ann a :Loud .", "ann from Italy"))


@pytest.mark.parametrize(
    ("triple", "note"),
    [
        ("a childOf c", "no rule that could give a link by “child of”"),
        ("b parentOf a", "entails it already"),
        ("a childOf b", "the graph states it"),
        ("b childOf a", "rules the prediction out"),
    ],
)
def test_it_says_why_there_is_nothing_to_suppose(triple, note):
    found = abduced(
        ":childOf owl:inverseOf :parentOf ; a owl:AsymmetricProperty . :a :childOf :b . :c :parentOf :b .", triple
    )
    assert (found.verdict, found.facts) == ("none", ())
    assert note in str(found)


def test_a_contrast_is_refused():
    with pytest.raises(KelpieError, match="rather_than"):
        kelpie_sem.Options("abductive", rather_than="x")
