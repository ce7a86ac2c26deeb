import json

import numpy as np
import pytest
from helpers import graph, short

import kelpie_sem
from kelpie_sem import Explainer, KelpieError
from kelpie_sem.explain.codec import from_json, to_json
from kelpie_sem.explain.options import METHODS

EVERY_MODE = [(name, mode) for name, method in METHODS.items() for mode in method.modes]


def relations(explanation):
    return {short([change.triple.predicate]) for change in explanation.facts}


def wrong(triple):
    return triple._replace(object=triple.object[:-1] + ("1" if triple.object.endswith("0") else "0"))


@pytest.mark.parametrize("side", ["object", "subject"])
@pytest.mark.parametrize(("method", "mode"), EVERY_MODE)
def test_every_method_in_every_mode_keeps_the_contract(towns, model, citizens, method, mode, side):
    explainer = Explainer(towns, model, method=method, mode=mode, max_facts=2, keep=5, conversions=2)
    triples = [wrong(triple) if mode == "improve" else triple for triple in citizens[:3]]
    explanations = explainer.explain_all(triples, side)
    assert [(each.prediction, each.side) for each in explanations] == [(triple, side) for triple in triples]
    assert any(each.facts for each in explanations) or side == "subject"
    for each in explanations:
        assert len(each.facts) <= 2
        assert bool(each.facts) == (each.verdict != "none")
        assert each.facts or each.notes
        assert sorted(fact for group in each.groups for fact in group.facts) == sorted(c.triple for c in each.facts)
        for change in each.facts:
            expected = "open" if change.edit == "add" else "stated"
            assert explainer.reasoner.entails(change.triple).status == expected
        if each.verdict == "accepted" and mode != "sufficient":
            assert (each.rank == 1) == (each.before.rank == 1) == (mode != "improve") != (each.after.rank == 1)
        assert from_json(json.loads(json.dumps(to_json(each)))) == each
        assert each.label(each.answer) in str(each)


@pytest.mark.parametrize(
    "options",
    [
        {"method": name}
        for name in ("kelpie++", "kelpie", "k1", "adaptive", "data-poisoning", "crosse", "semantic-crosse")
    ]
    + [{"method": name, "mode": "sufficient"} for name in ("kelpie", "adaptive", "data-poisoning")],
    ids=str,
)
def test_the_planted_cause_is_found(towns, model, citizens, options):
    explanations = Explainer(towns, model, max_facts=2, **options).explain_all(citizens[:20])
    assert np.mean(["bornIn" in relations(each) for each in explanations]) >= 0.85


def test_the_adaptive_method_leaves_no_fact_spare(towns, model, citizens):
    accepted = [
        e for e in Explainer(towns, model, method="adaptive").explain_all(citizens[:20]) if e.verdict == "accepted"
    ]
    assert len(accepted) >= 5
    for each in accepted:
        assert each.confidence >= 0.9
        assert sum(change.share for change in each.facts) == pytest.approx(1)
        assert not any(other.accepted and len(other.facts) < len(each.facts) for other in each.alternatives)


def test_a_popular_answer_is_named_as_such():
    text = "".join(
        f":s{i} :likes :x{i % 7}, :y{i % 5} ; :uses :z{i % 3} ." + (f":s{i} :on :earth ." if i else "")
        for i in range(150)
    )
    kg = graph(text)
    explainer = Explainer(kg, kelpie_sem.train(kg, dim=16, epochs=20), method="adaptive", max_facts=2)
    explanation = explainer.explain(("s0", "on", "earth"))
    assert (explanation.verdict, explanation.reason) == ("best-effort", "popularity")
    assert explanation.facts
    assert "popularity" in str(explanation)


def test_removing_everything_is_not_accepted_where_the_model_gives_the_answer_anyway():
    kg = graph("".join(f":s{i} :likes :x{i % 7} ." + (f":s{i} :on :earth ." if i else "") for i in range(150)))
    explanation = Explainer(kg, kelpie_sem.train(kg, "transe", dim=16, epochs=20)).explain(("s0", "on", "earth"))
    assert (explanation.rank, explanation.after.rank, explanation.verdict) == (1, None, "best-effort")


def test_a_mixed_search_both_adds_and_removes(towns, model, citizens):
    found = Explainer(towns, model, method="adaptive", mode="improve").explain_all(map(wrong, citizens[:10]))
    assert any({change.edit for change in each.facts} == {"add", "remove"} for each in found)
    assert np.mean([each.after.rank == 1 for each in found]) >= 0.8


def test_a_contrastive_question_has_one_rival(towns, model, citizens):
    foil = wrong(citizens[0]).object
    explainer = Explainer(towns, model, method="adaptive", mode="worsen", rather_than=foil)
    explanation = explainer.explain(citizens[0])
    assert (explanation.before.rival, explanation.before.rank, explanation.after.rank) == (foil, 1, 2)
    (checked,) = kelpie_sem.Evaluator(towns, model).verify([explanation])
    assert checked.verification == ((1,), (2,), True)
    with pytest.raises(KelpieError, match="another answer"):
        explainer.explain(wrong(citizens[0]))


def test_conversion_entities_lack_the_answer_and_any_other(towns, model, citizens):
    explanation = Explainer(towns, model, mode="sufficient").explain(citizens[0])
    ranked = kelpie_sem.Predictor(towns, model).rank(citizens[0]._replace(subject=c) for c in explanation.conversions)
    assert len(ranked) == 10
    for each in ranked:
        assert each.rank > 1
        assert not len(towns.known.answers(*towns.row(each.triple)[:2]))


def test_excluding_and_asking_again(towns, model, citizens):
    explainer = Explainer(towns, model, method="k1")
    first = explainer.explain(citizens[0])
    assert [other.relevance <= first.relevance for other in first.alternatives] == [True] * 3
    for options in ({"exclude_relations": ["bornIn"]}, {"exclude_facts": [first.facts[0].triple]}):
        again = explainer.with_options(**options).explain(citizens[0])
        assert again.facts == first.alternatives[0].facts
    assert str(explainer.with_options(alternatives=2).explain(citizens[0])).count("(not accepted)") == 2
    assert "No candidate changes the answer" in str(again)
    nothing = explainer.with_options(exclude_relations=towns.relations.terms).explain(citizens[0])
    assert (nothing.verdict, nothing.facts) == ("none", ())
    assert "excluded" in nothing.notes[0]


def test_a_hypothesis_that_merely_links_the_two_ends_is_marked_and_can_be_excluded(towns, model):
    person = next(s for s, p, _ in map(towns.triple, towns.test) if p.endswith("worksIn"))
    own = {o for _, _, o in map(towns.triple, towns.known.facts_about(towns.entity(person)))}
    town = next(term for term in towns.entities.terms if "towns/town" in term and term not in own)
    explainer = Explainer(towns, model, method="imagine", keep=1)
    explanation = explainer.explain((person, "bornIn", town))
    assert explanation.facts[0].marks == ("links-directly",)
    assert "hypothesis; links the two directly" in str(explanation)
    assert (
        "links-directly"
        not in explainer.with_options(direct_links=False).explain(explanation.prediction).facts[0].marks
    )


def test_default_predictions_are_new_first_open_and_spread(towns, model):
    explainer = Explainer(towns, model)
    found = explainer.explain_top()
    assert [(each.rank, each.entailment.status) for each in found] == [(1, "open")] * 5
    assert not any(towns.fact(each.prediction) in towns.known for each in found)
    assert len({each.prediction.subject for each in found}) == 5


def test_default_predictions_skip_entailed_and_reversed_answers():
    text = "".join(
        f":a{i} :p :b{i} ; :q :c{i} ." + (f":b{i} :p :a{i} . :c{i} :q :a{i} ." if i > 4 else "") for i in range(40)
    )
    kg = graph(text + ":p a owl:SymmetricProperty .")
    for each in Explainer(kg, kelpie_sem.train(kg, dim=16, epochs=30)).explain_top():
        assert kg.fact(each.prediction[::-1]) not in kg.stated
        assert each.prediction.subject != each.prediction.object


@pytest.mark.parametrize("method", METHODS)
def test_a_graph_without_types_works_with_every_method(method):
    kg = graph(
        "".join(
            f":s{i} :in :t{i % 4} ." + (f":s{i} :of :c{i % 4} ." if i else "") + f":t{i % 4} :of :c{i % 4} ."
            for i in range(40)
        )
    )
    explainer = Explainer(kg, kelpie_sem.train(kg, dim=8, epochs=30), method=method)
    explanation = explainer.explain(("s0", "of", "c0"))
    assert explanation.facts
    assert any("no classes" in note for note in explanation.notes) == (
        method in {"kelpie++", "imagine", "adaptive", "semantic-crosse"}
    )
    if method == "kelpie":
        assert explanation.after == (None, None, None)
        assert "This is all that is known of s0" in str(explanation)


def test_stated_and_lower_ranked_triples_are_said_to_be_so(towns, model, citizens):
    explainer = Explainer(towns, model)
    stated, lower = explainer.explain_all([towns.triple(towns.facts[-50]), citizens[0]._replace(object="hobby1")])
    assert "already stated" in stated.notes[0]
    assert stated.prediction not in [change.triple for change in stated.facts]
    assert "does not rank this answer first" in lower.notes[0]
    assert (lower.verdict, lower.entailment.status) == ("best-effort", "contradicted")


@pytest.mark.parametrize(("pool", "column"), [("subject", 0), ("relation", 1), ("object", 2)])
def test_random_pools(towns, model, citizens, pool, column):
    explanation = Explainer(towns, model, method="random", pool=pool, max_facts=3).explain(citizens[0])
    assert [change.triple[column] for change in explanation.facts] == [citizens[0][column]] * 3


def test_an_explanation_converts_to_networkx_and_rdflib(towns, model, citizens):
    explanation = Explainer(towns, model, method="k1").explain(citizens[0])
    assert sorted(edit for *_, edit in explanation.to_networkx().edges(data="edit")) == ["predicted", "remove"]
    (cited,) = explanation.to_rdflib().query("SELECT ?p { [] <urn:kelpie-sem:evaluation#removes>/rdf:predicate ?p }")
    assert cited.p.endswith("bornIn")
    assert explanation._repr_html_().count("<article") == 1
