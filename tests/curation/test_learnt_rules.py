import numpy as np
import owlrl
import pytest
import rdflib
from helpers import graph, parsed, short

import kelpie_sem
from kelpie_sem import learnt_rules


def test_the_planted_rules_are_relied_on_and_chance_gives_none(towns, model):
    found = learnt_rules(towns, model, sample=40)
    relied_on = {each.rule: each for each in found if each.reliance >= 0.9}
    for rule in (
        "X → born in → A and A → town of → Y, so X → citizen of → Y",
        "X → works for → A and A → based in → Y, so X → works in → Y",
    ):
        assert relied_on[rule].hits == relied_on[rule].cases > 300
    assert sum(each.reliance for each in found if each.relation.endswith("enjoys")) < 0.1


@pytest.fixture(scope="module")
def biased():
    """Gender mostly decides the job. Birthplace decides the land, which a team only hints at. Most own a phone."""
    random = np.random.default_rng(0)
    text = "".join(f":town{i} :townOf :land{i % 4} ." for i in range(12))
    for i in range(400):
        gender, town = random.integers(2), random.integers(12)
        job = gender if random.random() < 0.8 else random.integers(6)
        team = town % 4 if random.random() < 0.5 else random.integers(4)
        text += f":p{i} :gender :g{gender} ; :job :job{job} ; :bornIn :town{town} ; :citizenOf :land{town % 4} ;"
        text += f":supports :team{team} ; :owns :{'phone' if i % 20 else 'boat'} ; :spouse :p{i ^ 1} ."
    kg = graph(text)
    model = kelpie_sem.train(kg, fit_confidence=False)
    return model, learnt_rules(kg, model, sample=60)


def habit_of(found, relation):
    return next(each for each in found.habits if short([each.relation]) == relation)


def test_a_bias_is_found_and_a_decoy_is_not_relied_on(biased):
    _, found = biased
    cue, share = next(iter(habit_of(found, "job").cues.items()))
    assert (short([cue]), share > 0.6) == ("gender", True)
    decoys = [each for each in found if (short([each.relation]), short([each.cue])) == ("citizenOf", "supports")]
    assert all(each.hits > 2 * each.base_rate * each.cases for each in decoys)
    assert decoys and sum(each.reliance for each in decoys) < 0.1


def test_leakage_and_popularity_are_named(biased):
    model, found = biased
    assert (habit_of(found, "spouse").restated > 0.9, habit_of(found, "owns").popular > 0.8) == (True, True)
    text = kelpie_sem.render("rules", "text", found, model=model)
    assert (text.count("Leakage:"), text.count("Bias:")) == (1, 1)
    assert "Predicted from “gender”" in text


FAMILY = "".join(
    f":c{i} :parent :p{i} . :p{i} :parent :g{i} . :g{i} :child :p{i} . :p{i} :child :c{i} ." for i in range(60)
)
FAMILY += "".join(f":c{i} :grandparent :g{i if i != 59 else 0} ." for i in range(3, 60))
FAMILY += "".join(f":c{i} :partOf :x{i % 3} . :g{i} :partOf :x{i % 3} . :c{i} :childOf :x{i % 3} ." for i in range(60))


def proposed(text):
    kg = graph(text)
    model = kelpie_sem.train(kg, dim=16, epochs=10)
    found = learnt_rules(kg, model, sample=20)
    return found.axioms, kelpie_sem.render("rules", "turtle", found, model=model)


def test_an_axiom_entails_what_it_says_and_is_not_proposed_twice():
    axioms, turtle = proposed(FAMILY)
    (chain,) = [each for each in axioms if each.rule == "X → parent → A and A → parent → Y, so X → grandparent → Y"]
    assert (chain.hits, chain.adds, list(map(short, chain.exceptions))) == (56, 3, ["c59 grandparent g59"])
    assert "# Exception: it would give c59 → grandparent → g59" in turtle
    rules = {each.rule for each in axioms}
    assert "X → child of → Y, so X → part of → Y" in rules
    assert "X → part of → Y, so X → child of → Y" not in rules  # it only holds for the children

    closed = parsed(FAMILY + ":new :parent :c0 .") + rdflib.Graph().parse(data=turtle)
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(closed)
    assert {"c0 grandparent g0", "new grandparent p0", "c0 child new"} <= set(map(short, closed))
    assert proposed(FAMILY + turtle)[0] == []
