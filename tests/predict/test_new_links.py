import csv
import io

import pytest
import rdflib
from helpers import PREFIXES, graph, short

import kelpie_sem
from kelpie_sem import Explainer, KelpieError, Predictor


@pytest.fixture(scope="module")
def predictor(open_towns, open_model):
    return Predictor(open_towns, open_model)


def test_the_best_new_links_are_the_facts_that_were_taken_out(predictor, towns):
    lacking = set(map(towns.triple, towns.test))
    found = predictor.new_links(len(lacking))
    assert len(lacking.intersection(each.triple for each in found)) >= 0.9 * len(lacking)
    chances = [each.probability for each in found]
    assert chances == sorted(chances, reverse=True)
    assert chances[0] > 0.8
    causes = {"citizenOf": "bornIn", "worksIn": "worksFor"}
    for each in found[:20]:
        (reason,) = each.because
        assert short(reason.facts[0]).split()[1] == causes[short([each.triple.predicate])]


def test_filters(predictor):
    (best,) = predictor.new_links(1, relation="citizenOf")
    person, _, country = best.triple
    assert {short([each.triple.predicate]) for each in predictor.new_links(30, relation="worksIn")} == {"worksIn"}
    assert predictor.new_links(1, about=person)[0].triple == best.triple
    assert all(each.triple.object == country and each.side == "subject" for each in predictor.new_links(about=country))
    assert {short([each.triple.object])[:4] for each in predictor.new_links(30, among="Town")} == {"town"}
    assert 0 < len(predictor.new_links(500, min_probability=0.5)) < 150
    assert best.triple not in [each.triple for each in predictor.new_links(100, rejected=[best.triple])]
    assert predictor.top(person, "citizenOf", 1, rejected=[best.triple])[0].triple != best.triple


def test_no_listed_links_contradict_the_ontology_alone_or_together(predictor):
    found = predictor.new_links(400, relation="citizenOf", reasons=0)
    assert {each.entailment.status for each in found} == {"open"}
    assert len({each.triple.subject for each in found}) == len(found)  # citizenOf is functional


def test_restated_and_entailed_links_are_counted_apart():
    text = ":p a owl:SymmetricProperty ."
    for i in range(40):
        text += f":a{i} :p :b{i} ; :q :c{i} ; :likes :x{i % 4} ."
        text += f":b{i} :p :a{i} . :c{i} :q :a{i} . :a{i} :in :y{i % 4} ." if i > 4 else ""
    kg = graph(text)
    predictor = Predictor(kg, kelpie_sem.train(kg, dim=16, epochs=30))
    found = predictor.new_links(5)
    assert {short(each.triple) for each in found} == {f"a{i} in y{i % 4}" for i in range(5)}
    assert found.left_out == {"restating": 5, "entailed": 5}
    obvious = {short(each.triple) for each in predictor.new_links(20, obvious=True)}
    assert obvious == {link for i in range(5) for link in (f"b{i} p a{i}", f"c{i} q a{i}")}


def test_explain_takes_the_same_list_spread_over_relations(predictor, open_towns, open_model):
    explainer = Explainer(open_towns, open_model, method="k1")
    listed = {each.triple: each.probability for each in predictor.new_links(200, reasons=0)}
    found = explainer.explain_top(6)
    assert [each.probability for each in found] == pytest.approx([listed[each.prediction] for each in found], abs=1e-4)
    assert sorted(short([each.prediction.predicate]) for each in found) == ["citizenOf"] * 3 + ["worksIn"] * 3
    assert [(each.rank, each.entailment.status) for each in found] == [(1, "open")] * 6


def test_explain_shows_fewer_rather_than_a_false_one(cli, towns_folder):
    run = cli("explain", towns_folder / "towns.ttl", "--relation", "enjoys", "--format", "json")
    assert run.json["explanations"] == []
    assert "--min-probability 0" in run.err
    run = cli("explain", towns_folder / "towns.ttl", "--relation", "enjoys", "--min-probability", 0, "--format", "json")
    assert [each["probability"] < 0.5 for each in run.json["explanations"]] == [True] * 5


def test_among_narrows_the_rivals_of_given_triples(predictor):
    triple = ("person1", "enjoys", "town0")
    assert predictor.rank([triple], among="Country")[0].rank <= 5 < predictor.rank([triple])[0].rank


def test_a_query_from_the_wrong_side_says_so(cli, towns_folder):
    asked = "predict", towns_folder / "towns.ttl", "--query", "country0", "citizenOf"
    assert "--side subject" in cli(*asked).err
    assert "--side" not in cli(*asked, "--side", "subject").err


def test_a_filter_that_matches_nothing_and_idle_flags(cli, towns_folder):
    path = towns_folder / "towns.ttl"
    assert "No new link fits" in cli("predict", path, "--relation", "basedIn", "--among", "Hobby").out
    assert "not a relation" in cli("predict", path, "--relation", "citizen").error
    assert "--about does not apply" in cli("predict", path, "--query", "person1", "enjoys", "--about", "town1").error
    assert "--top does not apply" in cli("explain", path, "--triple", "person1", "enjoys", "person2", "--top", 2).error


def test_a_model_that_was_never_validated_has_an_order_but_no_probability():
    kg = graph("".join(f":a{i} :p :b{i} ." for i in range(6)))
    predictor = Predictor(kg, kelpie_sem.train(kg, dim=4))
    assert {each.probability for each in predictor.new_links()} == {None}
    with pytest.raises(KelpieError, match="no probability"):
        predictor.new_links(min_probability=0.5)


def test_turtle_holds_the_links_alone_and_a_frame_their_columns(predictor, open_model):
    found = predictor.new_links(7)
    turtle = kelpie_sem.render("predict", "turtle", found, model=open_model)
    assert set(rdflib.Graph().parse(data=turtle)) == {each.triple.to_rdflib() for each in found}
    frame = found.to_frame()
    assert list(zip(frame.subject_id, frame.relation_id, frame.object_id, strict=True)) == [e.triple for e in found]
    assert frame.probability.tolist() == [each.probability for each in found]


def reviewed(text, decisions, delimiter=",", column="correct"):
    rows = list(csv.DictReader(io.StringIO(text.removeprefix("\ufeff"))))
    saved = io.StringIO()
    writer = csv.DictWriter(saved, list(dict.fromkeys([*rows[0], column])), delimiter=delimiter)
    writer.writeheader()
    writer.writerows(row | {column: decision} for row, decision in zip(rows, decisions, strict=True))
    return saved.getvalue(), [tuple(row[f"{name}_id"] for name in ("subject", "relation", "object")) for row in rows]


@pytest.mark.parametrize(("delimiter", "column"), [(",", "correct"), (";", "correct"), ("\t", "my opinion")])
def test_a_reviewed_list_is_read_back(cli, towns_folder, write, delimiter, column):
    path = towns_folder / "towns.ttl"
    listed = cli("predict", path, "--top", 3, "--format", "csv").out
    text, (yes, no, undecided) = reviewed(listed, ["Yes", "no", ""], delimiter, column)
    file = write("review.csv", text)
    review = kelpie_sem.read_review(file)
    assert (review.accepted, review.rejected, review.undecided) == ([yes], [no], [undecided])

    again = cli("predict", path, "--top", 2, "--rejected", file, "--format", "json").json["predictions"]
    assert [tuple(each["triple"]) for each in again] == [yes, undecided]
    for merged in (file, write("accepted.ttl", cli("review", file).out)):
        kg = kelpie_sem.load(path, merged)
        assert [kg.fact(each) in kg.stated for each in (yes, no, undecided)] == [True, False, False]
    assert cli("review", file, "--rejected", "--format", "json").json["triples"] == [list(no)]
    assert "may hold a review" in cli("predict", path, "--format", "csv", "-o", file).error


def test_a_bad_review_names_its_cause(cli, towns_folder, write):
    path = towns_folder / "towns.ttl"
    head = "subject,relation,object,correct\n"
    bad = write("a.csv", head + "person1,enjoys,hobby2,perhaps not\n")
    assert "line 2: the decision is 'perhaps not'" in cli("predict", path, "--rejected", bad).error
    run = cli("predict", path, "--rejected", write("b.csv", head + "person1,enjoys,nobody,no\n"))
    assert (run.status, "'nobody' is not an entity" in run.err) == (0, True)
    assert "no reviewed list" in cli("review", path).error


def test_names_from_a_table_stay_text_and_come_back(cli, write):
    name = '=cmd|"/c calc"!é'
    rows = [(f"{name}{i}", "is in", f"-town {i % 4}") for i in range(40)]
    rows += [(f"{name}{i}", "@home", f"+land {i % 4}") for i in range(1, 40)]
    table = write("kg.tsv", "".join("\t".join(row) + "\n" for row in rows))
    listed = cli("predict", table, "--top", 1, "--format", "csv").out
    assert listed.startswith("\ufeff")
    assert not [cell for row in csv.reader(io.StringIO(listed)) for cell in row if cell.startswith(tuple("=+-@"))]
    file = write("review.csv", reviewed(listed, ["yes"])[0])
    lacking = (f"{name}0", "@home", "+land 0")
    assert kelpie_sem.read_review(file).accepted == [lacking]
    assert kelpie_sem.read_triples(write("accepted.ttl", cli("review", file).out)) == [lacking]


def test_a_label_cannot_leave_its_comment_in_turtle(cli, write):
    text = "".join(f':a{i} :p :b{i % 3} ; rdfs:label "x\\n<urn:a> <urn:b> <urn:c> . #{i}" .' for i in range(9))
    turtle = cli("predict", write("kg.ttl", PREFIXES + text), "--top", 2, "--format", "turtle").out
    assert len(rdflib.Graph().parse(data=turtle)) == 2


@pytest.mark.parametrize("decision", ["", "yes", "no"])
def test_the_verdict_on_an_edit_is_not_a_reviewers_decision(cli, towns_folder, write, decision):
    listed = cli(
        "explain", towns_folder / "towns.ttl", "--query", "person1", "enjoys", "--top", 1, "--format", "csv"
    ).out
    text, links = reviewed(listed, [decision], ",", "correct")
    review = kelpie_sem.read_review(write("explained.csv", text))
    assert {"yes": review.accepted, "no": review.rejected, "": review.undecided}[decision] == links


def test_two_answers_that_exclude_each_other_are_not_both_likely(open_towns, open_model, citizens):
    predictor = kelpie_sem.Predictor(open_towns, open_model)
    for person, relation, _ in citizens[:10]:
        first, *others = predictor.top(person, relation, 3, reasons=0)
        assert all(first.probability + each.probability <= 1 + 1e-9 for each in others)
