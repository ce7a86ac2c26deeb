import json
import shutil
from dataclasses import replace

import numpy as np
import pytest
from helpers import graph, parsed

import kelpie_sem
from kelpie_sem import Evaluator, Explainer, Explanation, KelpieError, Triple
from kelpie_sem.evaluation.claims import claims_of
from kelpie_sem.evaluation.measures import mean_of
from kelpie_sem.evaluation.minimality import loss_of_effectiveness
from kelpie_sem.evaluation.repeats import changes
from kelpie_sem.evaluation.stability import compare_on
from kelpie_sem.evaluation.support import support
from kelpie_sem.explain.explanation import Change, Path
from kelpie_sem.report.conclusions import with_figures


@pytest.fixture(scope="module")
def quick(towns):
    return kelpie_sem.train(towns, dim=32, epochs=20)


@pytest.fixture(scope="module")
def evaluator(towns, quick, towns_folder):
    return Evaluator(towns, quick, truth=towns_folder / "towns-truth.jsonl")


def by_hand(towns, citizens, relation, mode="necessary", edit="remove", **more):
    """Another tool's explanations: each subject's fact of one relation."""
    own = (map(towns.triple, towns.stated.facts_about(towns.entity(triple.subject))) for triple in citizens)
    cited = (next(fact for fact in facts if fact.predicate.endswith(relation)) for facts in own)
    return [
        Explanation(triple, mode, (Change(fact, edit),), **more) for triple, fact in zip(citizens, cited, strict=True)
    ]


def test_worked_changes_and_losses():
    for old, new, hits, mrr in [([1, 1, 1, 1], [1, 2, 4, 10], -0.75, -0.5375), ([10, 50], [1, 2], 0.5, 0.69)]:
        ranks = np.array(old), np.array([new])
        assert [changes(*ranks, metric).mean() for metric in ("delta_hits@1", "delta_mrr")] == pytest.approx(
            [hits, mrr]
        )
    assert [loss_of_effectiveness(*pair) for pair in [(-0.9, -0.3), (0.8, 0.2)]] == pytest.approx([-2 / 3, -0.75])
    assert loss_of_effectiveness(0, 1) is None


def test_a_bootstrap_interval_is_that_of_the_normal_law():
    measure = mean_of("x", [0, 1] * 200 + [None])
    assert measure.value == 0.5
    assert measure.interval == pytest.approx((0.5 - 1.96 * 0.025, 0.5 + 1.96 * 0.025), abs=0.005)


def test_retraining_tells_a_cause_from_a_bystander_and_from_its_controls(towns, citizens, evaluator):
    cause, bystander = (evaluator.evaluate(by_hand(towns, citizens, name)) for name in ("bornIn", "enjoys"))
    hits = {
        name: cause.measure("retraining", "delta_hits@1", name).value
        for name in ("explanation", "random", "no_edit", "net")
    }
    assert hits["explanation"] < -0.5
    assert hits["explanation"] < hits["random"] - 0.2 < hits["no_edit"] - 0.2
    assert hits["net"] == pytest.approx(hits["explanation"] - hits["no_edit"])
    assert abs(bystander.measure("retraining", "delta_hits@1", "net").value) < 0.15
    assert 0.15 < cause.measure("retraining", "share_of_subject").value < 0.34


def test_sufficient_and_additive_explanations_raise_ranks(towns, quick, citizens, evaluator):
    sufficient = Explainer(towns, quick, method="k1", mode="sufficient", conversions=2).explain_all(citizens[:8])
    assert evaluator.evaluate(sufficient).measure("retraining", "delta_hits@1", "net").value > 0.1
    predictor = kelpie_sem.Predictor(towns, quick)
    second = [predictor.top(s, p, 2)[1].triple for s, p, _ in citizens[:12]]
    mixed = Explainer(towns, quick, method="adaptive", mode="improve").explain_all(second)
    assert not [change for each in mixed for change in each.facts if "answers-query" in change.marks]
    # Runners-up are near ties, which one retraining flips by chance.
    assert Evaluator(towns, quick, repeats=3).evaluate(mixed).measure("retraining", "delta_hits@1", "net").value > 0.2
    with pytest.raises(KelpieError, match="each mode apart"):
        evaluator.evaluate([*sufficient, *mixed])


def test_a_copy_of_a_to_one_fact_replaces_the_old_one(towns, citizens, evaluator):
    first, *others = by_hand(towns, citizens, "bornIn")
    other = next(each for each in others if each.facts[0].triple.object != first.facts[0].triple.object)
    copy = Explanation(
        first.prediction, "sufficient", (replace(first.facts[0], edit="copy"),), conversions=(other.asker,)
    )
    edited = set(map(towns.triple, claims_of(towns, [copy])[0].change(towns).applied_to(towns)))
    assert edited ^ set(map(towns.triple, towns.facts)) == {
        other.facts[0].triple,
        first.facts[0].triple._replace(subject=other.asker),
    }


def test_only_the_edited_filter_lets_a_removed_answer_outrank(towns, quick, evaluator):
    stated = [towns.triple(fact) for fact in towns.facts if towns.relations[fact[1]].endswith("citizenOf")][:20]
    predictor = kelpie_sem.Predictor(towns, quick)
    explanations = [
        Explanation(predictor.top(*fact[:2], 1)[0].triple, "necessary", (Change(fact, "remove"),)) for fact in stated
    ]
    evaluation = evaluator.evaluate(explanations)
    fixed, edited = (
        evaluation.measure("retraining", "delta_hits@1", filter=name).value for name in ("fixed", "edited")
    )
    assert edited == -1
    assert fixed > -0.95


def test_minimality_tells_a_spare_fact_from_a_needed_one():
    """Either of two facts gives the answer away, so both must go. A third is a bystander."""
    text = test = ""
    for i in range(240):
        text += f":s{i} :p :a{i % 6} ; :q :b{i % 6} ; :likes :x{i % 7}, :y{i % 11}, :z{i % 13} ."
        if i < 48:
            test += f":s{i} :in :c{i % 6} ."
        else:
            text += f":s{i} :in :c{i % 6} ."
    kg = kelpie_sem.load(parsed(text), test=parsed(test))
    evaluator = Evaluator(kg, kelpie_sem.train(kg, dim=16, epochs=20), repeats=2)

    def loss(bystanders):
        explanations = []
        for i in range(48):
            facts = [("p", f"a{i % 6}"), ("q", f"b{i % 6}"), ("likes", f"x{i % 7}"), ("likes", f"y{i % 11}")]
            changes = tuple(Change(Triple(f"s{i}", *fact), "remove") for fact in facts[: 2 + bystanders])
            explanations.append(Explanation(Triple(f"s{i}", "in", f"c{i % 6}"), "necessary", changes))
        evaluation = evaluator.evaluate(explanations, "minimality")
        assert evaluation.measure("minimality", "one_fact_share").value == 0
        return evaluation.measure("minimality", "loss_hits@1").value

    assert loss(bystanders=0) < -0.9
    assert loss(bystanders=2) == pytest.approx(-7 / 9, abs=0.12)  # two parts in nine keep both needed facts


def test_agreement_clarity_and_stability(towns, quick, citizens, evaluator):
    foreign = evaluator.evaluate(by_hand(towns, citizens, "bornIn"), "agreement", "clarity", "stability")
    assert [each.value for each in foreign.measures["agreement"]] == pytest.approx([1, 0.5, 2 / 3, 1])
    assert [each.value for each in foreign.measures["clarity"]] == [1, 1]
    assert foreign.measure("stability", "overlap_across_seeds").value is None
    assert foreign.measure("stability", "effect_across_seeds").value > 0.5
    ours, chance = (
        evaluator.evaluate(Explainer(towns, quick, method=name).explain_all(citizens), "stability", "agreement")
        for name in ("k1", "random")
    )
    assert ours.measure("stability", "overlap_across_data").value > 0.8
    assert ours.measure("agreement", "f1").value > chance.measure("agreement", "f1").value + 0.2


def test_the_worked_recall_and_support():
    triple = kelpie_sem.Triple("nick", "label", "capitol")
    explanations = [Explanation(triple, "necessary", paths=(Path(5, (), 2, ()),)), Explanation(triple, "necessary")]
    values = {each.metric: each.value for each in support(explanations)}
    assert [values[name] for name in ("path_recall", "support", "support_type_5", "support_type_1")] == [
        0.5,
        2,
        2,
        None,
    ]


def test_another_tool_s_json_is_judged_and_another_graph_s_is_refused(
    cli, towns, towns_files, quick, citizens, write, tmp_path
):
    quick.save(tmp_path / "model")

    def evaluate(entries, *arguments):
        path = write("found.json", json.dumps({"explanations": entries}))
        return cli("evaluate", *towns_files, "--model", tmp_path / "model", "--explanations", path, *arguments)

    entries = [
        {
            "prediction": each.prediction,
            "mode": "necessary",
            "facts": [{"triple": each.facts[0].triple, "edit": "remove"}],
        }
        for each in by_hand(towns, citizens, "bornIn")
    ]
    result = evaluate(entries, "--format", "json").json["retraining"]
    assert result["fixed"]["delta_hits@1"] < -0.5
    assert result["edited"].keys() == result["controls"]["random"]["fixed"].keys() == result["net"]["fixed"].keys()
    assert list(evaluate(entries, "--dimension", "clarity", "--format", "json").json)[-1] == "clarity"
    assert "--truth" in evaluate(entries, "--dimension", "agreement").error
    assert "lacks the key 'mode'" in evaluate([{"prediction": citizens[0], "facts": []}]).error
    entries[3]["facts"][0]["triple"] = ["town1", "bornIn", "town2"]
    assert "another graph: (town1, bornIn, town2) is not a training fact" in evaluate(entries).error


def test_a_sufficient_edit_is_estimated_as_it_is_retrained():
    class Listening(kelpie_sem.PostTraining):
        def estimate(self, jobs, mimicry):
            heard.extend(edit for job in jobs for edit in job.edits)
            return super().estimate(jobs, mimicry)

    kg = graph("".join(f":s{i} :born :t{i % 4} ." + (f":s{i} :of :c{i % 4} ." if i >= 30 else "") for i in range(60)))
    model, heard = kelpie_sem.train(kg, dim=8, epochs=20), []
    explainer = Explainer(kg, model, estimator=Listening(kg, model.network), method="k1", mode="sufficient")
    (claim,) = claims_of(kg, [explainer.explain(("s0", "of", "c0"))])
    change = claim.change(kg)
    assert len(change.removed) > 3  # the conversion entities' own birthplaces
    for entity in claim.question.conversions:
        assert change.only(lambda fact, entity=entity: fact[0] == entity) in heard


@pytest.mark.parametrize("options", [{"method": "adaptive"}, {"post_steps": 2, "filter": "edited"}], ids=str)
def test_on_an_unchanged_model_stability_is_perfect(towns, quick, citizens, options):
    explanations = Explainer(towns, quick, **options).explain_all(citizens)
    overlaps, effects = compare_on(
        towns, quick, kelpie_sem.Reasoner(towns), explanations, claims_of(towns, explanations)
    )
    assert set(overlaps) == {1}
    assert effects.tolist() == [each.before.rank == each.rank == 1 != each.after.rank for each in explanations]


@pytest.mark.skipif(not shutil.which("java"), reason="HermiT needs Java")
def test_stability_uses_the_reasoner_that_the_explanations_were_made_with():
    """Only HermiT tells :a from :b, and so keeps them out of one group."""
    text = ":a a [ owl:unionOf ( :Y :Z ) ] . :Y rdfs:subClassOf :X . :Z rdfs:subClassOf :X . :a :q :z . :b :q :y ."
    kg = kelpie_sem.load(parsed(text + "".join(f":s{i} :p :a, :b ; :r :c{i % 2} ." for i in range(9))))
    model = kelpie_sem.train(kg, dim=8, epochs=5)
    options = {"method": "k1", "quotient": "simulation", "exclude_relations": ["r"]}
    explanations = [Explainer(kg, model, reasoner="hermit", **options).explain(("s0", "r", "c1"))]
    assert (len(explanations[0].facts), len(Explainer(kg, model, **options).explain(("s0", "r", "c1")).facts)) == (1, 2)
    assert compare_on(kg, model, kelpie_sem.Reasoner(kg), explanations, claims_of(kg, explanations))[0] == [1]


def test_the_explained_model_is_judged_and_no_other(cli, towns, towns_files, quick, model, citizens, tmp_path):
    path = tmp_path / "found.json"
    cli("explain", *towns_files, "--model", "distmult", "--seed", 3, "--sample", 2, "--format", "json", "-o", path)
    judge = ["evaluate", *towns_files, "--explanations", path, "--protocol", "cost", "--format", "json"]
    settings = cli(*judge).json["model"]["settings"]
    assert (settings["model"], settings["seed"]) == ("distmult", 3)
    assert "of a distmult model, not of complex" in cli(*judge, "--model", "complex").error

    explanations = Explainer(towns, quick).explain_all(citizens[:2])
    path.write_text(kelpie_sem.explanations_json(explanations, quick))
    assert cli(*judge).json["model"]["settings"]["dim"] == 32
    model.save(tmp_path / "other")
    assert "another model: it has dim = 32, not " in cli(*judge, "--model", tmp_path / "other").error
    for use in (
        Evaluator(towns, model).evaluate,
        Evaluator(towns, model).verify,
        kelpie_sem.Records(towns, model).add_explanations,
    ):
        with pytest.raises(KelpieError, match="another model"):
            use(explanations)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"keep": "many"}, "keep is wrong"),
        ({"colour": 1}, "no option 'colour'"),
        ({"method": "this:x"}, "not a subclass"),
    ],
)
def test_options_that_were_edited_by_hand_are_named(towns, quick, citizens, evaluator, options, message):
    explanation = replace(Explainer(towns, quick).explain(citizens[0]), options=options)
    with pytest.raises(KelpieError, match=message):
        evaluator.evaluate([explanation], "stability")


def test_a_figure_with_nothing_to_add_has_no_empty_brackets():
    assert with_figures("accuracy", "necessary", 0.5, None, None).endswith(" is 0.50")
