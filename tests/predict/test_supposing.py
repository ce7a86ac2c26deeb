import numpy as np
import pytest
from helpers import short

import kelpie_sem
from kelpie_sem import Explainer, KelpieError, Predictor, suppose
from kelpie_sem.models.scoring.ranking import measure


def table(*rows):
    return "".join("\t".join(row.split()) + "\n" for row in rows)


@pytest.mark.parametrize("name", ["complex", "transe", "transowl"])
def test_a_new_entity_is_answered_for_and_explained(towns, model, write, name):
    trained = model if name == "complex" else kelpie_sem.train(towns, name, dim=32, epochs=20)
    before = trained.network.entities.clone()
    new = write("new.tsv", table(*(f"ada{i} bornIn town{i}" for i in range(8))))
    kg, supposed = suppose(towns, trained, new)
    answers = [Predictor(kg, supposed).top(f"ada{i}", "citizenOf", 1, among="Country")[0] for i in range(8)]
    assert [short([each.triple.object]) for each in answers] == [f"country{i % 4}" for i in range(8)]
    assert "estimate" in answers[0].note
    explanation = Explainer(kg, supposed).explain(answers[1].triple)
    assert short(explanation.facts[0].triple) == "ada1 bornIn town1"
    assert "estimate" in str(explanation)
    assert trained.network.entities.equal(before)


def test_new_entities_do_not_crowd_out_the_answers_of_others(towns, model, write):
    rows = [f"person{20 * i + j} worksIn city{i}" for i in range(10) for j in range(3)]
    kg, supposed = suppose(towns, model, write("new.tsv", table(*rows)))
    assert (
        measure(supposed.network, kg.test, kg.known)["mrr"]
        > measure(model.network, towns.test, towns.known)["mrr"] - 0.05
    )


def test_a_new_fact_moves_a_known_entity_and_no_other(towns, model, citizens, write):
    person, _, country = citizens[0]
    other = (int(country[-1]) + 1) % 4
    rows = [f"{person} bornIn town{other + 4 * i}" for i in range(3)]
    kg, supposed = suppose(towns, model, write("new.tsv", table(*rows)))
    asked = [(person, "citizenOf", f"country{other}")]
    assert Predictor(kg, supposed).rank(asked)[0].score > Predictor(towns, model).rank(asked)[0].score + 1
    assert np.count_nonzero((supposed.network.entities != model.network.entities).any(1)) == 4


def test_an_entity_that_only_another_new_one_leads_to(towns, model, write):
    kg, supposed = suppose(towns, model, write("new.tsv", table("ada bornIn newtown", "newtown townOf country2")))
    assert short(Predictor(kg, supposed).top("ada", "citizenOf", 1)[0].triple) == "ada citizenOf country2"


def test_what_cannot_be_supposed(towns, model, write, tmp_path):
    for rows, message in [
        (["ada likes town1"], "A new relation cannot be supposed"),
        (["ada enjoys bob"], "No supposed fact leads from ada, bob"),
        ([f"ada{i} bornIn town1" for i in range(1000)], "too many to suppose"),
    ]:
        with pytest.raises(KelpieError, match=message):
            suppose(towns, model, write("new.tsv", table(*rows)))
    _, supposed = suppose(towns, model, write("new.tsv", table("ada bornIn town1")))
    with pytest.raises(KelpieError, match="is an estimate"):
        supposed.save(tmp_path / "model")


@pytest.mark.parametrize("form", ["text", "json", "csv", "turtle", "html"])
@pytest.mark.parametrize("command", ["predict", "explain"])
def test_every_result_says_that_it_is_an_estimate(cli, towns_files, model, write, tmp_path, command, form):
    model.save(tmp_path / "model")
    new = write("new.tsv", table("ada bornIn town1"))
    asked = "--model", tmp_path / "model", "--suppose", new, "--query", "ada", "citizenOf", "--format", form
    run = cli(command, *towns_files, *asked)
    assert "country1" in run.out
    assert "This is an estimate" in run.out
    assert "1 new entity: ada" in run.err
