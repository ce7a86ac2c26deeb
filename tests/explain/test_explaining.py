import json
import re
import sys
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import partial

import numpy as np
import pytest
from helpers import ROOT, graph, parsed, short

import kelpie_sem
from kelpie_sem import Explainer, KelpieError, Reasoner
from kelpie_sem.explain.codec import from_json, to_json
from kelpie_sem.explain.explanation import Outcome, Verification
from kelpie_sem.explain.methods.base import options_of
from kelpie_sem.explain.methods.registry import METHODS
from kelpie_sem.report.text import explanation_text

EVERY_MODE = [(name, mode) for name, method in METHODS.items() for mode in method.modes if mode != "entail"]


def relations(explanation):
    return {short([change.triple.predicate]) for change in explanation.facts}


def wrong(triple):
    return triple._replace(object=triple.object[:-1] + ("1" if triple.object.endswith("0") else "0"))


def check_that_the_numbers_agree(e):
    """The verdict, the ranks and the sentences all follow the confidence."""
    text = explanation_text(replace(e, enough=None, because=()))
    assert not e.before or e.before.rank == e.rank
    if e.confidence is None:
        assert e.verdict != "accepted"
        assert "Chance that" not in text
        return
    assert (e.verdict == "accepted") == (e.confidence >= 0.9)
    is_likely = e.confidence >= 0.5
    if e.after and e.after.rank:
        assert (e.rank == 1) == (e.mode != "improve")
        assert ((e.after.rank == 1) != (e.rank == 1)) == is_likely
    if not e.paths and e.reason != "seed":
        assert bool(re.search("No candidate|[Nn]o small", text)) != is_likely
        assert ("probably" in text) == (is_likely and e.verdict != "accepted")


@pytest.mark.parametrize("side", ["object", "subject"])
@pytest.mark.parametrize(("method", "mode"), EVERY_MODE)
def test_every_method_in_every_mode_keeps_the_contract(towns, model, planted, citizens, method, mode, side):
    if "crosse" in method and side == "subject":  # a country has no peers with the same citizen
        (towns, model), citizens = planted[side], [kelpie_sem.Triple(*triple[::-1]) for triple in citizens]
    few = {"keep": 5} if "keep" in options_of(METHODS[method]) else {}
    few |= {"conversions": 2} if mode == "sufficient" else {}
    explainer = Explainer(towns, model, method=method, mode=mode, max_facts=2, **few)
    triples = [wrong(triple) if mode == "improve" else triple for triple in citizens[:3]]
    explanations = explainer.explain_all(triples, side)
    assert [(each.prediction, each.side) for each in explanations] == [(triple, side) for triple in triples]
    assert any(each.facts for each in explanations)
    for each in explanations:
        assert len(each.facts) <= 2
        assert bool(each.facts) == (each.verdict != "none")
        assert each.facts or each.notes
        assert each.verdict == "accepted" or not any(other.accepted for other in each.alternatives)
        assert not each.facts or sum(change.share for change in each.facts) == pytest.approx(1)
        assert sorted(fact for group in each.groups for fact in group.facts) == sorted(c.triple for c in each.facts)
        for change in each.facts:
            expected = "open" if change.edit == "add" else "stated"
            assert explainer.reasoner.entails(change.triple).status == expected
        check_that_the_numbers_agree(each)
        assert from_json(json.loads(json.dumps(to_json(each)))) == each
        assert each.label(each.answer) in str(each)


@pytest.fixture(scope="module")
def planted(towns):
    """For each side, the towns with classes, no axioms, and facts turned round so that the people ask on that side.

    Their other facts all have them as the object, since Criage looks at no other facts.
    """
    reasoner = Reasoner(towns)
    types = "".join(f"<{each}> a <{reasoner.types.most_specific(each)[0]}> ." for each in towns.entities.terms)

    def turtle(facts, side):
        triples = (
            t[::-1] if side == "subject" or "citizenOf" not in t.predicate else t for t in map(towns.triple, facts)
        )
        return "".join(f"<{s}> <{p}> <{o}> ." for s, p, o in triples)

    graphs = {
        side: kelpie_sem.load(parsed(turtle(towns.facts, side) + types), test=parsed(turtle(towns.test, side)))
        for side in ("object", "subject")
    }
    return {side: (kg, kelpie_sem.train(kg, dim=32, epochs=30)) for side, kg in graphs.items()}


@pytest.mark.parametrize("side", ["object", "subject"])
@pytest.mark.parametrize(
    ("method", "mode"),
    [(name, mode) for name, mode in EVERY_MODE if mode in {METHODS[name].modes[0], "sufficient"}],
)
def test_the_planted_cause_is_found(planted, citizens, method, mode, side):
    """Citizenship follows from birthplace. So that is the fact to cite, and for another country the one to propose."""
    triples = [wrong(triple) if mode == "improve" else triple for triple in citizens[:20]]
    explainer = Explainer(*planted[side], method=method, mode=mode, max_facts=2 if "crosse" in method else 1)
    if method == "criage":  # by its definition, it would cite the country's other citizens
        explainer = explainer.with_options(exclude_relations=["citizenOf"])
    explanations = explainer.explain_all([triple if side == "object" else triple[::-1] for triple in triples], side)

    def cites_the_cause(explanation):
        births = [change.triple for change in explanation.facts if change.triple.predicate.endswith("bornIn")]
        country = int(explanation.answer[-1])
        return any(int(town.rpartition("town")[2]) % 4 == country for town, _, _ in births)

    found = np.mean(list(map(cites_the_cause, explanations)))
    assert found <= 0.5 if method == "random" else found >= 0.85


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
    assert checked.verification == Verification((1,), (2,), True)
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
        assert again.facts[0].triple == first.alternatives[0].facts[0].triple
    assert str(explainer.with_options(alternatives=2).explain(citizens[0])).count("(not accepted)") == 2
    assert "No candidate is likely to change the answer" in str(again)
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


@pytest.mark.parametrize("method", dict(EVERY_MODE))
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
        assert explanation.after == Outcome()
        assert "would leave nothing known of s0" in str(explanation)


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
    drawn = explanation.to_networkx(reasons=True)
    edges = {data["edit"]: (data["label"], data.get("reason")) for *_, data in drawn.edges.data()}
    assert edges == {"predicted": ("citizen of", None), "remove": ("born in", 1), "none": ("town of", 1)}
    (cited,) = explanation.to_rdflib().query("SELECT ?p { [] <urn:kelpie-sem:evaluation#removes>/rdf:predicate ?p }")
    assert cited.p.endswith("bornIn")
    assert set(explanation.facts_to_rdflib()) == {explanation.facts[0].triple.to_rdflib()} <= set(towns.to_rdflib())
    assert explanation._repr_html_().count("<article") == 1


def test_an_edit_that_post_training_cannot_see_is_said_not_to_be_estimated(towns, model, citizens):
    explanation = Explainer(towns, model, method="random", pool="graph", max_facts=3).explain(citizens[0])
    assert (explanation.after, explanation.confidence, explanation.relevance) == (None, None, None)
    assert "The effect is not estimated" in str(explanation)
    assert "Chance" not in str(explanation)


def test_the_second_fact_of_a_path_counts_in_its_estimate(towns, sharp_model, citizens):
    explainer = Explainer(towns, sharp_model, method="crosse", as_published=True)
    whole = explainer.explain_all(citizens[:10])
    first_facts = Explainer(towns, sharp_model, method="k1", as_published=True).explain_all(citizens[:10])
    pairs = [(a, b) for a, b in zip(whole, first_facts, strict=True) if b.facts[0].triple == a.paths[0].facts[0]]
    assert np.mean([first.after.margin - path.after.margin for path, first in pairs]) > 0.01


@pytest.mark.parametrize("options", [{"mode": "sufficient"}, {"method": "kelpie"}], ids=str)
def test_an_accepted_candidate_is_the_explanation_unless_the_paper_s_choice_is_asked_for(options):
    kg = kelpie_sem.load(ROOT / "kgs/world.ttl", test=ROOT / "kgs/world-test.ttl")
    explainer = Explainer(kg, kelpie_sem.train(kg), reasons=0, alternatives=100, **options)
    triples = explainer.sample(20)
    ours, published = explainer.explain_all(triples), explainer.with_options(as_published=True).explain_all(triples)
    assert any(a.verdict == "accepted" and a.facts != b.facts for a, b in zip(ours, published, strict=True))
    assert not any("No candidate" in str(each) for each in published)
    for each in ours:
        lengths = [len(other.facts) for other in each.alternatives if other.accepted]
        assert not lengths or (each.verdict == "accepted" and len(each.facts) <= min(lengths))


def test_threads_that_share_an_explainer_get_what_one_thread_does(towns, model, citizens):
    def facts_found(explainer, triple):
        return [change.triple for change in explainer.explain(triple, "subject").facts]

    alone = [facts_found(Explainer(towns, model, method="k1", keep=3), triple) for triple in citizens]
    shared, interval = Explainer(towns, model, method="k1", keep=3), sys.getswitchinterval()
    sys.setswitchinterval(1e-6)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(partial(facts_found, shared), citizens * 2)) == alone * 2
    finally:
        sys.setswitchinterval(interval)


def test_arguments_of_the_wrong_kind_are_named(towns, model):
    other = Reasoner(graph(":a :p :b ."))
    calls = {
        "reasoner is of a graph with other facts": lambda: Explainer(towns, model, reasoner=other),
        "The reasoner is of a graph": lambda: kelpie_sem.Predictor(towns, model, reasoner=other),
        "method must be a name or a subclass": lambda: Explainer(towns, model, method=len),
        "model must be a model from train": lambda: Explainer(towns, "complex"),
        "kg must be a graph": lambda: kelpie_sem.train("kg.ttl"),
        "estimator must be an object": lambda: Explainer(towns, model, estimator=len),
        "keep must be a whole number": lambda: Explainer(towns, model, keep="5"),
        "no option 'kepp'. Did you mean keep": lambda: Explainer(towns, model, kepp=5),
        "type list. Give several files as separate arguments": lambda: kelpie_sem.load(["a.ttl", "b.ttl"]),
        "must be a kelpie_sem.Explanation": lambda: kelpie_sem.Evaluator(towns, model).evaluate(["a"]),
        "not a PyKEEN model": lambda: kelpie_sem.from_pykeen(towns, 5),
    }
    for message, call in calls.items():
        with pytest.raises(KelpieError, match=message):
            call()
