import pytest
import rdflib
from helpers import PREFIXES, graph, short

import kelpie_sem

MOVED = range(0, 400, 40)  # the people who are given the wrong workplace


@pytest.fixture(scope="module")
def spoilt(towns_folder, tmp_path_factory):
    """Returns the file, and each error with the true fact. One person has a second birthplace too."""
    lines = (towns_folder / "towns.ttl").read_text().splitlines()
    errors = {}
    for i, line in enumerate(lines):
        if any(line.startswith(f":person{number} :worksIn") for number in MOVED):
            person, relation, town = line.replace(":", "").split()[:3]
            other = f"town{(int(town[4:]) + 1 + len(errors)) % 13}"
            lines[i] = f":{person} :{relation} :{other} ."
            errors[f"{person} {relation} {other}"] = f"{person} {relation} {town}"
    born = next(line for line in lines if line.startswith(":person7 :bornIn")).replace(":", "").split()[2]
    second = f"town{(int(born[4:]) + 1) % 12}"
    errors[f"person7 bornIn {second}"] = f"person7 bornIn {born}"
    path = tmp_path_factory.mktemp("spoilt") / "towns.ttl"
    path.write_text("\n".join([*lines, f":person7 :bornIn :{second} ."]))
    return path, errors


def test_planted_errors_come_first_with_the_truth_in_their_place(spoilt):
    path, errors = spoilt
    found = kelpie_sem.audit(kelpie_sem.load(path), number=len(errors))
    caught = [each for each in found if short(each.triple) in errors]
    assert len(caught) >= 0.8 * len(errors)
    assert [short(each.instead) for each in caught] == [errors[short(each.triple)] for each in caught]
    assert all(each in caught for each in found if each.probability < 0.3)
    (violating,) = [each for each in found if each.violation]
    assert (short(violating.triple)[:14], violating.violation.kind) == ("person7 bornIn", "functional")
    moved = next(each for each in found if not each.violation)
    assert [short(fact).split()[1] for fact in moved.because[0].facts] == ["worksFor", "basedIn"]


def test_the_command_narrows_and_writes_the_facts_to_delete(cli, spoilt):
    path, errors = spoilt
    (suspect,) = cli("audit", path, "--relation", "bornIn", "--top", 1, "--format", "json").json["suspects"]
    assert errors[short(suspect["triple"])] == short(suspect["instead"])
    assert "“born in” is functional" in suspect["doubts"][0]
    turtle = cli("audit", path, "--top", 5, "--format", "turtle").out
    assert [short(triple) in errors for triple in rdflib.Graph().parse(data=turtle)] == [True] * 5


def test_an_axiom_that_many_facts_break_is_blamed_before_they_are(towns_folder, write):
    text = (towns_folder / "towns.ttl").read_text() + ":worksFor a owl:InverseFunctionalProperty ."
    found = kelpie_sem.audit(kelpie_sem.load(write("kg.ttl", text)), number=100, relation="worksFor", effort="quick")
    assert found.violations > 100
    assert sum(each.probability < 0.5 for each in found) < 10


def test_a_small_graph_has_only_its_violations(cli, write):
    text = ":p a owl:IrreflexiveProperty . :a :p :a, :b . :b :p :c ."
    assert [(short(each.triple), each.probability) for each in kelpie_sem.audit(graph(text))] == [("a p a", None)]
    assert "too small" in cli("audit", write("kg.ttl", PREFIXES + ":a :p :b .")).out
