import json
import re

import numpy as np
import pytest
from helpers import Oracle, graph, short

import kelpie_sem
from kelpie_sem import Evaluator, Explainer, KelpieError, Records, RecordStore
from kelpie_sem.explain.codec import from_json, to_json
from kelpie_sem.models.registry import MODELS
from kelpie_sem.report.reason_sentences import tally


@pytest.fixture(scope="module")
def explained(towns, model, citizens):
    return Explainer(towns, model).explain_all(citizens[:20])


def relations(facts):
    return short(fact.predicate for fact in facts)


def cites_the_birthplace(explanation):
    return any("bornIn" in relations(reason.facts) for reason in explanation.because[:1])


def test_the_first_reason_is_the_planted_rule_with_its_counts(towns, explained):
    citizenships = sum(triple.predicate.endswith("citizenOf") for triple in map(towns.triple, towns.facts))
    for each in explained:
        reason = each.because[0]
        born, lies = reason.facts
        assert (reason.kind, relations(reason.facts)) == ("path", "bornIn townOf")
        assert (born.subject, born.object, lies.object) == (each.asker, lies.subject, each.answer)
        assert (reason.hits, reason.cases, reason.sampled) == (citizenships, citizenships, False)
        assert reason.base_rate == pytest.approx(1 / 4, abs=0.05)
        assert reason.rule == "X → born in → A and A → town of → Y, so X → citizen of → Y"
        assert all(towns.fact(example) in towns.stated for example in reason.examples)
        assert sum(own.weight for own in each.because) == pytest.approx(1)
        assert from_json(json.loads(json.dumps(to_json(each)))) == each
    assert (
        np.mean([e.enough.verdict == "accepted" and e.enough.facts == e.because[0].facts[:1] for e in explained]) > 0.9
    )


def test_the_subject_side_reads_the_same_path_from_its_other_end(towns, model, citizens):
    for each in Explainer(towns, model).explain_all(citizens[:5], side="subject"):
        assert "townOf bornIn" in [relations(reason.facts) for reason in each.because]
        assert all(each.prediction.object in fact for fact in each.enough.facts)


@pytest.mark.parametrize("name", sorted(set(MODELS) - {"complex"}))
def test_every_model_gives_the_reason(towns, citizens, name):
    model = kelpie_sem.train(towns, name, dim=32, epochs=15)
    explanations = Explainer(towns, model, method="k1").explain_all(citizens[:20])
    firsts = [each for each in explanations if each.rank == 1]
    assert firsts
    assert np.mean(list(map(cites_the_birthplace, firsts))) >= 0.75


def test_a_rule_that_the_model_did_not_learn_is_not_called_enough(towns, citizens):
    """One coordinate cannot hold four countries. The rule is as strong as ever."""
    model = kelpie_sem.train(towns, "distmult", dim=1, epochs=1)
    explanations = Explainer(towns, model, method="k1").explain_all(citizens)
    assert np.mean([each.rank == 1 for each in explanations]) < 0.5
    assert not any(each.enough.verdict == "accepted" for each in explanations)


def test_a_popular_answer_and_an_unsupported_one_get_no_reason():
    places = np.random.default_rng(0).integers(10, size=200)
    kg = graph(
        "".join(f":p{i} :lives :t{place} ." for i, place in enumerate(places))
        + "".join(f":p{i} :is :{'rare' if i % 50 == 1 else 'usual'} ." for i in range(1, 200))
        + ":x :near :y ."
    )
    explainer = Explainer(kg, kelpie_sem.train(kg, dim=8, epochs=20))
    popular, unsupported = explainer.explain_all([("p0", "is", "usual"), ("p0", "is", "y")])
    assert (popular.rank, popular.because, popular.enough.verdict) == (1, (), "popular")
    assert "usual is just popular" in str(popular)
    narrowed = explainer.with_options(exclude_relations=["lives"]).explain(popular.prediction)
    assert "among the facts that you allow" in str(narrowed)
    assert tally([popular] * 9 + [unsupported]).startswith("In all: 9 just popular, 1 with no reason.")
    assert (unsupported.because, unsupported.enough.verdict) == ((), "none")
    assert "No reason was found" in str(unsupported)


def test_an_answer_that_is_not_first_keeps_about_its_place():
    """Each member of a club plays its three sports. So p0's are its first three answers."""
    kg = graph(
        "".join(f":p{i} :in :club{i % 5} ; :likes :x{i % 7} ." for i in range(60))
        + "".join(f":p{i} :plays :sport{i % 5}_{k} ." for i in range(1, 60) for k in range(3))
    )
    explainer = Explainer(kg, kelpie_sem.train(kg, dim=16, epochs=40))
    third = max(explainer.explain_all([("p0", "plays", f"sport0_{k}") for k in range(3)]), key=lambda each: each.rank)
    assert third.rank == 3
    assert relations(third.enough.facts) == "in"
    assert third.enough.rank <= 6
    assert "ranks the answer about as high" in str(third)


def test_the_ontology_s_proof_comes_first():
    kg = graph(
        ":partOf a owl:TransitiveProperty ."
        + "".join(f":a{i} :partOf :b{i % 6} ; :like :d{i % 3} . :b{i % 6} :partOf :c{i % 3} ." for i in range(40))
        + "".join(f":a{i} :partOf :c{i % 3} ." for i in range(1, 20))
    )
    explanation = Explainer(kg, kelpie_sem.train(kg, dim=8, epochs=20)).explain(("a0", "partOf", "c0"))
    assert explanation.because[0].proven
    assert list(map(short, explanation.because[0].facts)) == ["a0 partOf b0", "b0 partOf c0"]
    assert explanation.probability == 1
    assert "By the ontology" in str(explanation)


def test_a_link_that_follows_from_a_type_is_certain_and_has_no_path_as_its_proof():
    kg = graph(
        ":Italian rdfs:subClassOf [ a owl:Restriction ; owl:onProperty :citizenOf ; owl:hasValue :c0 ] ."
        + ":p0 a :Italian ; :bornIn :t0 ."
        + "".join(f":p{i} :bornIn :t{i % 6} ; :citizenOf :c{i % 3} ." for i in range(1, 40))
    )
    explanation = Explainer(kg, kelpie_sem.train(kg, dim=8, epochs=20)).explain(("p0", "citizenOf", "c0"))
    assert list(map(short, explanation.entailment.proof.facts)) == ["p0 type Italian"]
    assert explanation.probability == 1
    assert not any(reason.proven for reason in explanation.because)


def test_restrictions_apply_to_reasons(towns, model, citizens):
    def cited(**options):
        explanations = Explainer(towns, model, method="k1", **options).explain_all(citizens[:8])
        return [walk for e in explanations for reason in e.because for walk in (reason.facts, *reason.others)]

    through = cited(through=["Town"])
    assert through
    assert all(len(walk) > 1 and "/town" in " ".join(fact.object for fact in walk) for walk in through)
    assert not any("bornIn" in relations(walk) for walk in cited(not_through=["Town"]))
    assert not any("townOf" in relations(walk) for walk in cited(exclude_relations=["townOf"]))
    assert cited(reasons=0) == []
    with pytest.raises(KelpieError, match="Planet"):
        cited(through=["Planet"])


def test_the_rules_prefilter_keeps_the_cause(towns, model, citizens):
    explanations = Explainer(towns, model, method="k1", prefilter="rules", keep=1).explain_all(citizens[:10])
    assert {relations(change.triple for change in each.facts) for each in explanations} == {"bornIn"}


def test_a_default_explanation_is_short_and_plain(towns, model, explained):
    others = Explainer(towns, model).explain_all(map(towns.triple, towns.facts[::100]))
    for text in map(str, [*explained, *others]):
        assert len(text.splitlines()) <= 8
        assert not re.search(r"mimic|candidate|\bedit|all that is known", text)
    heading, because, evidence, enough, _ = str(explained[0]).splitlines()
    assert re.fullmatch(r"person\d+ → citizen of → country\d  \(ranked first; \d+% likely to be true\)", heading)
    assert re.fullmatch(r"  because person\d+ → born in → (town\d+), and \1 → town of → country\d\.", because)
    assert "(100%, against" in evidence
    assert enough.startswith("  Enough: ")


def test_a_contrastive_question_sets_two_answers_side_by_side(towns, model, explained):
    own = explained[0]
    other = own.answer[:-1] + ("1" if own.answer.endswith("0") else "0")
    contrast = Explainer(towns, model, rather_than=other).explain(own.prediction)
    assert contrast.because == own.because
    assert (contrast.foil.triple.object, contrast.foil.rank > 1) == (other, True)
    assert re.search(rf"For {short([own.answer])} \(ranked first.*\| +For {short([other])} \(ranked", str(contrast))


def test_keeping_only_the_reasons_keeps_the_answer_and_keeping_random_facts_does_not(towns, model, explained):
    measures = Evaluator(towns, model).evaluate(explained, "keep-only").measures["keep-only"]
    kept = {each.condition: each.value for each in measures if each.metric == "keeps_place"}
    assert min(kept["explanation"], kept["no_edit"]) >= 0.9
    assert kept["random"] <= 0.7
    assert {each.metric: each.value for each in measures}["enough_holds"] >= 0.9


def test_agreement_judges_the_reasons(towns_folder, cli, towns_files, write):
    found = write("found.json", cli("explain", *towns_files, "--sample", 10, "--format", "json").out)
    truth = ["--protocol", "agreement", "--truth", towns_folder / "towns-truth.jsonl", "--format", "json"]

    def f1(*judged):
        result = cli("evaluate", *towns_files, "--explanations", found, *truth, *judged).json
        return result["agreement"]["f1"]

    assert f1("--judge", "first-reason") >= 0.9 > 0.7 >= f1()


def test_lp_dixit_judges_the_reasons(towns, model, explained):
    evaluation = Evaluator(towns, model, llm=Oracle()).evaluate(explained, "lp-dixit", judge="reasons")
    assert {each.method for each in evaluation.explanations} == {"reasons"}
    assert {each.metric: each.value for each in evaluation.measures["lp-dixit"]}["fsv"] == 1


def test_records_say_which_rules_explain_which_relations(towns, model, explained, write):
    records = Records(towns, model)
    records.add_explanations(explained)
    store = RecordStore(write("explained.ttl", records.turtle()))
    relation, kind, rule, predictions, *_ = store.named("rules-of-relation").rows[0]
    assert (short([relation]), kind, rule, predictions) == ("citizenOf", "path", explained[0].because[0].rule, 20)
