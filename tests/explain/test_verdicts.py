import json
from dataclasses import replace
from importlib.resources import files

import numpy as np
import pytest

import kelpie_sem
from kelpie_sem import Edit, Evaluator, Explainer, Found, KelpieError, Method
from kelpie_sem.evaluation.claims import claims_of
from kelpie_sem.kg.index import Row
from kelpie_sem.models.training.recipe import Recipe
from kelpie_sem.relevance.interference import Footprint, rounds_of


@pytest.fixture(scope="module")
def explained(towns, model, citizens):
    return Explainer(towns, model, reasons=0).explain_all(citizens[:20])


class Everything(Method):
    def search(self, question, context):
        return Found((yield [context.edit(context.own_facts())]))


def test_accepted_explanations_hold_and_are_verified_in_few_retrainings(towns, model, explained, monkeypatch):
    fits = []
    fit = Recipe.fit
    monkeypatch.setattr(Recipe, "fit", lambda *arguments: fits.append(1) or fit(*arguments))
    accepted = [each for each in explained if each.verdict == "accepted"]
    assert len(accepted) >= 15
    assert np.mean([each.verification.holds for each in Evaluator(towns, model).verify(accepted)]) >= 0.85
    assert len(fits) <= 5


def test_an_accepted_edit_has_no_spare_fact(towns, model):
    explainer = Explainer(towns, model, method=Everything, reasons=0)
    explanations = [each for each in explainer.explain_all(explainer.sample(40)) if each.verdict == "accepted"]
    assert any(len(each.facts) < each.subject_facts for each in explanations)
    for question, edit in claims_of(towns, explanations):
        shorter = [Edit(tuple(set(edit.facts) - {fact})) for fact in edit.facts if len(edit.facts) > 1]
        assert not any(trial.accepted for trial in explainer.judge.trials([question], [shorter])[0])


def test_the_default_goes_on_where_kelpie_finds_nothing_that_holds(towns, model, citizens):
    options = {"reasons": 0, "threshold": -1, "quotient": "none"}  # so Kelpie++ stops at single facts
    alone = Explainer(towns, model, method="kelpie", prefilter="semantic", **options).explain_all(citizens[:20])
    default = Explainer(towns, model, **options).explain_all(citizens[:20])
    unsettled = [(one, other) for one, other in zip(alone, default, strict=True) if one.verdict != "accepted"]
    assert len(unsettled) >= 5
    assert np.mean([other.verdict == "accepted" for _, other in unsettled]) >= 0.7
    assert all(other.relevance_calls > one.relevance_calls for one, other in unsettled)


def test_a_mimic_with_no_facts_has_no_rank_and_no_relevance(towns, model, citizens):
    published = Explainer(towns, model, method=Everything, as_published=True).explain(citizens[0])
    assert (published.after.rank, published.relevance > 5) == (None, True)
    drawn = Explainer(towns, model, method="random", max_facts=99).explain(citizens[0])
    assert (drawn.after.rank, drawn.relevance, drawn.verdict) == (None, None, "accepted")


def test_edits_that_touch_are_kept_apart(towns):
    people = [towns.entity(f"person{i}") for i in range(3)]
    country = towns.entity("country0")
    alone = [Footprint.of(towns.stated, [Row(each, 0, country)], Edit(cleared=(each,))) for each in people[:2]]
    about_the_first = Footprint.of(towns.stated, [Row(people[2], 0, people[0])], Edit())
    assert rounds_of(alone) == [[0, 1]]
    assert sorted(rounds_of([alone[0], about_the_first])) == [[0], [1]]


def test_the_confidence_is_fitted_by_default_only_where_that_is_cheap(towns, model, tmp_path, cli, towns_files):
    assert set(model.confidence) == {"published", "adaptive"}
    model.save(tmp_path / "fitted")
    assert kelpie_sem.load_model(tmp_path / "fitted").confidence == model.confidence

    quick = kelpie_sem.train(towns, dim=16, epochs=10)
    assert not quick.confidence
    quick.save(tmp_path / "quick")
    asking = [
        "explain",
        *towns_files,
        "--model",
        tmp_path / "quick",
        "--sample",
        5,
        "--format",
        "json",
        "--fit-confidence",
    ]
    fitted = cli(*asking).out
    assert fitted != cli(*asking[:-1]).out
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(Recipe, "fit")
        assert cli(*asking).out == fitted


def test_fitting_learns_that_a_retraining_ignores_the_edits(towns, model, citizens, monkeypatch):
    monkeypatch.setattr(Recipe, "fit", lambda *_arguments: model.network)
    shipped = replace(model, confidence={})
    fitted = kelpie_sem.with_fitted_confidence(towns, shipped, rounds=3)

    def confidence(of):
        return np.mean([each.confidence for each in Explainer(towns, of, method="k1").explain_all(citizens)])

    assert confidence(fitted) < confidence(shipped) - 0.15


def test_every_family_has_shipped_weights_with_their_provenance():
    for entry in json.loads(files("kelpie_sem.relevance").joinpath("confidence.json").read_bytes())[
        "regressions"
    ].values():
        assert set(entry["weights"]) == set(entry["outcomes"]) == {"bilinear", "distance", "neural"}
        assert min(entry["outcomes"].values()) >= 50


def test_effort_scales_the_model_and_its_explanations_find_it_again(towns, model, cli, towns_files, write):
    quick = cli("explain", *towns_files, "--effort", "quick", "--sample", 5, "--format", "json")
    assert quick.json["model"]["settings"]["dim"] < model.settings.dim
    judged = cli("evaluate", *towns_files, "--explanations", write("quick.json", quick.out), "--protocol", "clarity")
    assert (judged.status, judged.err) == (0, "")
    with pytest.raises(KelpieError, match="quick, normal, best"):
        kelpie_sem.train(towns, effort="great")
