import numpy as np
import pytest
from helpers import graph
from hypothesis import given
from hypothesis import strategies as st
from scipy.special import expit

import kelpie_sem
from kelpie_sem import Predictor
from kelpie_sem.models.scoring.logistic import fit_logistic
from kelpie_sem.models.training.held_out import hold_out
from kelpie_sem.models.training.negatives import draws
from kelpie_sem.report.model_text import quality


@pytest.mark.parametrize("ceiling", [1, 0.5])
def test_a_regression_finds_its_weights_though_only_some_true_cases_are_marked(ceiling):
    random = np.random.default_rng(0)
    features = random.normal(size=(40_000, 2))
    marked = random.random(len(features)) < ceiling * expit(features @ [2, -1] + 0.5)
    assert fit_logistic(features, marked, ceiling=ceiling) == pytest.approx([2, -1, 0.5], abs=0.12)


@pytest.mark.parametrize("popularity", [0, 0.7])
def test_weighted_negatives_stand_for_every_entity_once(popularity):
    uses = np.arange(50) ** 2
    counted = np.zeros(100)
    samples = draws(np.arange(50, 100), uses + 40, 20, popularity, np.random.default_rng(0))
    for _, (entities, log_weights) in zip(range(4000), samples, strict=False):
        assert len(set(entities)) == len(entities)
        counted[entities] += np.exp(log_weights) / 4000
    assert counted == pytest.approx([0] * 50 + [1] * 50, abs=0.15)


@given(st.sets(st.tuples(st.integers(0, 11), st.integers(0, 2), st.integers(0, 11)), min_size=60), st.integers(0, 9))
def test_all_the_facts_of_a_pair_are_held_out_together_and_every_term_stays(triples, seed):
    kg = graph("".join(f":e{s} :r{p} :e{o} ." for s, p, o in triples))
    kept, held = hold_out(kg, seed, fewest=1)
    assert sorted([*kept.tolist(), *held.tolist()]) == sorted(kg.facts.tolist())
    assert {frozenset((s, o)) for s, _, o in kept.tolist()}.isdisjoint(frozenset((s, o)) for s, _, o in held.tolist())
    assert (len(np.unique(kept[:, ::2])), len(np.unique(kept[:, 1]))) == (len(kg.entities), len(kg.relations))


def friends(pairs, both_ways=True):
    return "".join(f":p{a} :knows :p{b} . " + (f":p{b} :knows :p{a} . " if both_ways else "") for a, b in pairs)


def test_stated_inverses_do_not_flatter_the_quality_line(write):
    """Friends are drawn at random, so no new link can be foreseen, and every reversed one can."""
    pairs = sorted({tuple(sorted(pair)) for pair in np.random.default_rng(0).integers(150, size=(700, 2)).tolist()})
    assert kelpie_sem.train(graph(friends(pairs)), dim=32, epochs=20).valid["hits@1"] < 0.1

    def turtle(name, text):
        return write(name, f"@prefix : <http://example.org/> . {text}")

    leaked, new, rest = pairs[::10], pairs[1::20], sorted(set(pairs) - {*pairs[::10], *pairs[1::20]})
    train = turtle("train.ttl", friends(rest) + friends(leaked, both_ways=False))
    valid = turtle("valid.ttl", friends([(b, a) for a, b in leaked] + new, both_ways=False))
    model = kelpie_sem.train(kelpie_sem.load(train, valid=valid))
    assert model.valid["hits@1"] > 0.4 > 0.1 > model.valid["new_hits@1"]
    assert f"On the {model.valid['new_facts']} whose ends no training fact links" in quality(model)
    assert "That is weak" in quality(model)


def test_probabilities_say_how_often_a_new_link_is_true(towns, model):
    """The test facts are all that the towns lack of their citizenships and workplaces."""
    predictor = Predictor(towns.without_held_out(), model)
    people = [term for term in towns.entities.terms if "/person" in term]
    best = [predictor.top(person, relation, 1)[0] for person in people for relation in ("citizenOf", "worksIn")]
    lacking = set(map(towns.triple, towns.test))
    true, false = ([each.probability for each in best if (each.triple in lacking) == side] for side in (True, False))
    assert np.mean(true) > 0.8
    assert np.mean(false) < 0.05


def test_a_link_has_one_probability_and_a_stated_one_has_none(towns, model, citizens):
    predictor = Predictor(towns, model)
    triples = [citizens[0], towns.triple(towns.facts[0]), citizens[0]._replace(object="hobby1")]
    likely, stated, impossible = (each.probability for each in predictor.rank(triples))
    assert (stated, impossible) == (None, 0)
    assert predictor.rank(triples, "subject")[0].probability == pytest.approx(likely)
    assert kelpie_sem.Explainer(towns, model).explain(citizens[0]).probability == pytest.approx(likely)
