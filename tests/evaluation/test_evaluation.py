import json

import numpy as np
import pytest

import kelpie_sem
from kelpie_sem import Evaluator, Explainer, Explanation, KelpieError
from kelpie_sem.evaluation import counts
from kelpie_sem.evaluation.claims import claims_of
from kelpie_sem.evaluation.measures import mean_of
from kelpie_sem.evaluation.retraining import Ranks, changes, loss_of_effectiveness
from kelpie_sem.explain.explanation import Change, Path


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
        ranks = Ranks(np.array(old), np.array([new]))
        assert [changes(ranks, metric).mean() for metric in ("delta_hits@1", "delta_mrr")] == pytest.approx([hits, mrr])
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
        first.prediction, "sufficient", (first.facts[0]._replace(edit="copy"),), conversions=(other.asker,)
    )
    edited = set(map(towns.triple, evaluator.retrainer.edited_facts(claims_of(towns, [copy]))))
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


def test_agreement_clarity_minimality_and_stability(towns, quick, citizens, evaluator):
    foreign = evaluator.evaluate(by_hand(towns, citizens, "bornIn"), "agreement", "clarity", "minimality", "stability")
    assert [each.value for each in foreign.measures["agreement"]] == pytest.approx([1, 0.5, 2 / 3, 1])
    assert [each.value for each in foreign.measures["clarity"]] == [1, 1]
    assert foreign.measure("minimality", "loss_mrr").value == pytest.approx(-1, abs=0.2)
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
    values = {each.metric: each.value for each in counts.support(explanations)}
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
