"""No input is written over, and no result is cut short in silence."""

import csv
import io
import json
import os
import subprocess
import sys
from xml.etree import ElementTree

import pytest
import rdflib
from helpers import EX, PREFIXES

GRAPH = PREFIXES + ":a :p :b . :b :p :c ."


def in_a_shell(line, *arguments):
    """In the line, "$@" is the command with these arguments."""
    command = [sys.executable, "-m", "kelpie_sem", *arguments]
    return subprocess.run(["bash", "-c", line, "bash", *command], capture_output=True, text=True)


@pytest.mark.parametrize("command", ["inspect", "train", "study"])
def test_a_way_round_through_a_missing_folder_is_checked_where_it_ends(cli, write, tmp_path, command):
    graph = write("kg.ttl", GRAPH)
    design = write("s.toml", 'methods = ["k1"]\n[graphs.g]\nfiles = ["kg.ttl"]\ntest = "kg.ttl"')
    for name in ("model.json", "results.csv"):
        write(name, "mine")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    place = tmp_path / "missing" / ".." / ("kg.ttl" if command == "inspect" else "")
    assert "not a" in cli(command, design if command == "study" else graph, "-o", place).error
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


@pytest.mark.parametrize("role", ["graph", "link", "test", "import"])
def test_an_input_is_never_the_output_even_with_our_signature(cli, write, tmp_path, role):
    content = "# kelpie-sem 0.1.0 ontology quotient\n" + GRAPH
    both, main = (
        write("all.ttl", content),
        write("main.ttl", GRAPH + (":o owl:imports :all ." if role == "import" else "")),
    )
    write("catalog-v001.xml", f'<catalog><uri name="{EX}all" uri="all.ttl"/></catalog>')
    (tmp_path / "link.ttl").symlink_to(both)
    inputs = {"graph": [both], "link": [tmp_path / "link.ttl"], "test": [main, "--test", both], "import": [main]}[role]
    assert "is an input" in cli("ontology", "quotient", *inputs, "--format", "turtle", "-o", both).error
    assert both.read_text() == content


@pytest.mark.parametrize("unbuffered", ["", "1"])
@pytest.mark.parametrize("line", ['ulimit -f 8; "$@" > {}/out', '"$@" > /dev/full', '"$@" >&-'])
def test_standard_output_that_takes_less_than_the_result_is_an_error(towns_folder, tmp_path, line, unbuffered):
    line = f"export PYTHONUNBUFFERED={unbuffered}; {line.format(tmp_path)}"
    run = in_a_shell(line, "inspect", towns_folder / "towns.ttl", "--types", "--format", "json")
    assert run.returncode == 2
    assert "standard output" in run.stderr.lower()
    assert run.stderr.count("\n") == 1


@pytest.mark.parametrize("redirection", ["2>&-", "2>/dev/full"])
def test_notes_never_land_in_the_result(write, redirection):
    run = in_a_shell(
        f'"$@" {redirection}', "inspect", write("kg.ttl", GRAPH + ":o owl:imports :lost ."), "--format", "json"
    )
    assert (run.returncode, json.loads(run.stdout)["facts"]) == (0, 2)


def test_a_loop_of_links_is_named(cli, write, tmp_path):
    loop = tmp_path / "loop.ttl"
    loop.symlink_to(loop)
    assert "symbolic links" in cli("inspect", loop).error
    for command in ("inspect", "train"):
        assert "symbolic links" in cli(command, write("kg.ttl", GRAPH), "-o", loop).error


@pytest.mark.parametrize("form", ["text", "json", "turtle", "html"])
def test_a_file_name_that_is_not_utf_8_works(cli, write, form):
    run = cli("explain", write(os.fsdecode(b"caf\xe9.ttl"), GRAPH), "--triple", "a", "p", "c", "--format", form)
    assert (run.status, run.err) == (0, "")


def test_controls_in_labels_are_inert_in_every_format_and_come_back_from_json_and_rdf(cli, write, tmp_path):
    unsafe = "\x1b\x00\x9b\u202e\u200f\uffff"
    path = write("kg.ttl", GRAPH + f":a a :K ; rdfs:label {json.dumps('x' + unsafe + 'y')} .")
    explain = ["explain", path, "--triple", "a", "p", "c", "--format"]
    query = ["query", path, "--sparql", f"SELECT ?l {{ <{EX}a> rdfs:label ?l }}", "--format"]
    quotient = ["ontology", "quotient", path, "--format"]
    written = {
        (command[0], form): cli(*command, form).out
        for command, forms in (
            (explain, "text json turtle json-ld html"),
            (query, "text csv json"),
            (quotient, "text json turtle graphml"),
        )
        for form in forms.split()
    }
    assert [name for name, text in written.items() if not text or set(unsafe) & set(text)] == []
    ElementTree.fromstring(written["ontology", "graphml"])
    assert json.loads(written["explain", "json"])["explanations"][0]["labels"][EX + "a"] == f"x{unsafe}y"
    assert rdflib.Literal(f"x{unsafe}y") in set(rdflib.Graph().parse(data=written["ontology", "turtle"]).objects())
    assert list(csv.reader(io.StringIO(written["query", "csv"])))[1] == [r"x\u001B\u0000\u009B\u202E\u200F\uFFFFy"]
