import contextlib
import csv
import io
import json
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace

import psutil
import pyshacl
import pytest
import rdflib
from helpers import EX, PREFIXES, Oracle, server

import kelpie_sem
from kelpie_sem import Evaluator, Explainer, KelpieError, Records, RecordStore
from kelpie_sem.evaluation.evaluator import PROTOCOLS, VALIDATION
from kelpie_sem.explain.methods.registry import METHODS
from kelpie_sem.records.ontology import KSE, named_queries, ontology_text
from kelpie_sem.semantics.hermit import run_hermit


@pytest.fixture(scope="module")
def runs(towns, citizens, towns_folder, tmp_path_factory):
    """Real records of every protocol, and of several methods and modes, in several files."""
    folder, model = tmp_path_factory.mktemp("records"), kelpie_sem.train(towns, dim=32, epochs=20)
    evaluator = Evaluator(towns, model, truth=towns_folder / "towns-truth.jsonl", llm=Oracle())
    wanted = {
        "k1": [name for name in PROTOCOLS if name != "support"],
        "random": ["retraining"],
        "crosse": ["support"],
        "imagine": ["clarity"],
        "abductive": ["entailment"],
    }
    evaluations = [
        evaluator.evaluate(Explainer(towns, model, method=m).explain_all(citizens[:12]), *p) for m, p in wanted.items()
    ]
    evaluations.append(evaluator.validate_verifier(4))
    for number, evaluation in enumerate(evaluations):
        records = Records(towns, model)
        records.add_evaluation(evaluation)
        (folder / f"{number}.ttl").write_text(records.turtle(), encoding="utf-8")
    return evaluations, sorted(folder.iterdir())


def names(kind):
    return {name for (name,) in RecordStore().query(f"SELECT ?name {{ [] a {kind} ; kse:name ?name }}").rows}


def test_code_and_ontology_agree_on_methods_protocols_and_metrics(runs):
    assert names("eo:ExplanationMethod") == set(METHODS)
    assert names("kse:EvaluationProtocol") == {*PROTOCOLS, VALIDATION}
    yielded = {(name, each.metric) for run in runs[0] for name, measures in run.measures.items() for each in measures}
    described = RecordStore().query("SELECT ?p ?m { [] kse:name ?p ; kse:yieldsMetric/kse:name ?m }").rows
    assert yielded == set(map(tuple, described))
    assert names("kse:Metric") == {metric for _, metric in yielded}


def test_real_records_conform_to_the_shapes_and_a_broken_one_does_not(runs):
    ontology, shapes = (
        rdflib.Graph().parse(data=ontology_text(name), format="turtle") for name in ("evaluation.ttl", "shapes.ttl")
    )
    merged = sum((rdflib.Graph().parse(path) for path in runs[1]), ontology)
    conforms, _, report = pyshacl.validate(merged, shacl_graph=shapes)
    assert conforms, report
    assert {p for p in merged.predicates() if p.startswith(KSE)} <= set(ontology.subjects())
    merged.remove(next(merged.triples((None, rdflib.URIRef(KSE + "metric"), None))))
    assert not pyshacl.validate(merged, shacl_graph=shapes)[0]


def for_hermit(*graphs):
    merged = sum(graphs, rdflib.Graph().parse(data=ontology_text(), format="turtle"))
    merged.remove((None, rdflib.OWL.imports, None))
    return merged.serialize(format="nt")


@pytest.mark.skipif(not shutil.which("java"), reason="HermiT needs Java")
def test_hermit_finds_the_ontology_consistent_and_would_notice_if_not():
    assert "Nothing" not in run_hermit(for_hermit(), 120)
    with pytest.raises(KelpieError, match="inconsistent"):
        run_hermit(
            for_hermit(rdflib.Graph().parse(data=f"<{KSE}costDimension> a <{KSE}Metric> .", format="turtle")), 120
        )


def test_the_terms_taken_from_the_explanation_ontology_are_really_its(data):
    theirs = rdflib.Graph().parse(data / "eo/explanation-ontology-3.0.0.owl")
    borrowed = {
        term
        for term in rdflib.Graph().parse(data=ontology_text(), format="turtle").subjects()
        if "heals" in term or "linkedu" in term
    }
    assert len(borrowed) > 8
    assert borrowed <= set(theirs.subjects())
    store = RecordStore(data / "eo/explanation-ontology-3.0.0.owl")
    assert store.query("ASK { kse:K1 a sio:SIO_000667 }").boolean


def test_facts_are_described_and_never_asserted(runs):
    assert (
        RecordStore(*runs[1]).query("ASK { [] rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o . ?s ?p ?o }").boolean
        is False
    )


def test_named_queries(runs, citizens):
    store = RecordStore(*runs[1], runs[1][0])
    assert all(store.named(name).rows for name in named_queries())
    assert [row[1] for row in store.named("protocols-for-dimension", dimension="effect").rows] == [
        "minimality",
        "retraining",
    ]
    assert [row[1] for row in store.named("measures-for-dimension", dimension="cost").rows] == ["relevance_calls"]
    assert store.named("dimensions-of-method", method="random").rows == [["random", "effect", "retraining", 1]]
    (best,) = store.named("best-method", metric="delta_mrr").dicts()
    assert (best["method"], best["value"]) == ("k1", runs[0][0].measure("retraining", "delta_mrr").value)
    facts = store.named("facts-of-prediction", method="k1").dicts()
    assert len(facts) == 12
    assert "born in" in facts[0]["fact"]
    assert store.query("SELECT (COUNT(*) AS ?n) { ?e a ep:Explanation ; kse:method kse:K1 ; kse:cites [] }").rows == [
        [12]
    ]
    assert store.protocols_for("usefulness") == ["lp-dixit"]


def test_iris_come_from_content(towns, model, citizens):
    def subjects(explanation):
        records = Records(towns, model)
        records.add_explanations([explanation])
        return set(records.to_rdflib().subjects())

    explanation = Explainer(towns, model).explain(citizens[0])
    assert subjects(explanation) == subjects(replace(explanation))
    assert len(subjects(explanation) - subjects(replace(explanation, relevance=1.5))) == 1


@pytest.mark.parametrize(("form", "name"), [("turtle", "out.ttl"), ("json-ld", "out.jsonld")])
def test_labels_survive_the_round_trip_and_formulas_stay_text(cli, write, tmp_path, form, name):
    label = '=cmd|"x"\n\\ <b>'
    kg = write("kg.ttl", PREFIXES + f":a :p :b ; rdfs:label {json.dumps(label)} . :b :p :c . <{EX}x y> :p :a .")
    assert cli("explain", kg, "--triple", "a", "p", "c", "--format", form, "-o", tmp_path / name).status == 0
    assert len(rdflib.Graph().parse(tmp_path / name)) > 20
    asked = ["query", tmp_path / name, "--sparql", "SELECT ?l ?n { [] kse:statement/rdfs:label ?l BIND(-1.5 AS ?n) }"]
    assert cli(*asked, "--format", "json").json["results"]["bindings"][0]["l"]["value"] == f"{label} → p → c"
    assert list(csv.reader(io.StringIO(cli(*asked, "--format", "csv").out))) == [
        ["l", "n"],
        [f"'{label} → p → c", "-1.5"],
    ]
    assert len(rdflib.query.Result.parse(io.StringIO(cli(*asked, "--format", "json").out), format="json")) == 1


def test_a_query_reaches_neither_the_network_nor_a_file(write):
    store, path = RecordStore(), write("other.ttl", PREFIXES + ":a :p :b .")
    with server() as (url, requests):
        refused = {
            f"SELECT * {{ SERVICE <{url}> {{ ?s ?p ?o }} }}": "SERVICE is refused",
            f"ASK {{ FILTER EXISTS {{ sErViCe SILENT<{url}>{{?s ?p ?o}} }} }}": "SERVICE is refused",
            f"PREFIX : <{url}/> SELECT * {{ ?s ?p ?o.service:x {{ ?a ?b ?c }} }}": "SERVICE is refused",
            f"SELECT * {{ \\u0053ERVICE <{url}> {{ ?s ?p ?o }} }}": "SERVICE is refused",
            f"SELECT * FROM <{path.as_uri()}> {{ ?s ?p ?o }}": "FROM is refused",
            f"PREFIX x: <{url}> LOAD <{url}>": "LOAD is refused",
            "DELETE WHERE { ?s ?p ?o }": "DELETE is refused",
            "SELECT * {\n ?s ?p }": "line 2, column 9",
            "SELECT * " + "{" * 5000: "levels of brackets",
        }
        for query, message in refused.items():
            with pytest.raises(KelpieError, match=message):
                store.query(query)
    assert requests == []
    assert store.query('SELECT ?from { BIND("SERVICE" AS ?from) } # from').rows == [["SERVICE"]]


def test_records_of_a_newer_format_are_named_as_such(write):
    with pytest.raises(KelpieError, match="format 2"):
        RecordStore(write("new.ttl", f"[] <{KSE}formatVersion> 2 ."))


def test_each_prediction_s_own_result_can_be_joined(runs):
    evaluation = runs[0][0]
    found = RecordStore(*runs[1]).query("""SELECT ?s ?value {
        ?measure kse:metric/kse:name "delta_mrr" ; kse:condition "net" ; kse:filter "fixed" ; kse:hasItem ?item .
        ?item kse:itemValue ?value ;
            kse:ofExplanation [ kse:method kse:K1 ; kse:explains/kse:statement/rdf:subject ?s ] }""")
    items = evaluation.measure("retraining", "delta_mrr", "net").items
    assert len(set(items)) > 1
    assert dict(found.rows) == {each.asker: item for each, item in zip(evaluation.explanations, items, strict=True)}


def test_only_runs_on_the_same_predictions_are_compared(towns, model, citizens, write):
    paths = []
    for method, number in (("k1", 2), ("kelpie", 30), ("crosse", 30)):
        records = Records(towns, model)
        explanations = Explainer(towns, model, method=method).explain_all(citizens[:number])
        records.add_evaluation(Evaluator(towns, model).evaluate(explanations, "cost", "clarity"))
        paths.append(write(f"{method}.ttl", records.turtle()))
    (best,) = RecordStore(*paths[:2]).named("best-method", metric="length").dicts()
    assert (best["method"], best["predictions"], best["methods"]) == ("kelpie", 30, 1)
    (best,) = RecordStore(*paths).named("best-method", metric="length").dicts()
    assert (best["predictions"], best["methods"], best["length"]) == (30, 2, pytest.approx(best["value"]))
    assert best["low"] <= best["value"] <= best["high"]


def test_a_verification_shares_and_notes_are_recorded(cli, towns, towns_files, tmp_path):
    stated = towns.triple(towns.facts[-50])
    asked = ["explain", *towns_files, "--triple", *stated, "--verify", "--format"]
    (explanation,) = cli(*asked, "json").json["explanations"]
    cli(*asked, "turtle", "-o", tmp_path / "out.ttl")
    rows = (
        RecordStore(tmp_path / "out.ttl")
        .query("""SELECT ?note ?ranks ?share {
        ?e kse:note ?note ; kse:hasVerification/kse:editedRanks ?ranks ;
            kse:hasCitation [ kse:share ?share ; kse:fact [] ] }""")
        .rows
    )
    expected = [
        [*explanation["notes"], str(explanation["verification"]["edited"]), each["share"]]
        for each in explanation["facts"]
    ]
    assert sorted(rows) == sorted(expected)


@pytest.mark.parametrize("query", ["CONSTRUCT WHERE { kse:K1 ?p ?o }", "DESCRIBE kse:K1"])
def test_construct_and_describe_give_rdf(cli, tmp_path, query):
    ontology = rdflib.Graph().parse(data=ontology_text(), format="turtle")
    expected = set(ontology.triples((rdflib.URIRef(KSE + "K1"), None, None)))
    for name, form in (("a.ttl", []), ("b.ttl", ["--format", "turtle"]), ("c.jsonld", ["--format", "json-ld"])):
        assert cli("query", "--sparql", query, *form, "-o", tmp_path / name).status == 0
        assert set(rdflib.Graph().parse(tmp_path / name)) >= expected
    assert "Only CONSTRUCT and DESCRIBE" in cli("query", "--sparql", "ASK {}", "--format", "turtle").error


def test_results_in_json_are_the_w3c_s(cli):
    assert cli("query", "--sparql", "ASK {}", "--format", "json").json["boolean"] is True
    query = r'SELECT ?a ?b ?c { VALUES (?a ?b ?c) { ("x\ty"@en UNDEF 1) (UNDEF UNDEF UNDEF) } }'
    assert cli("query", "--sparql", query, "--format", "json").json["results"]["bindings"] == [
        {
            "a": {"type": "literal", "value": "x\ty", "xml:lang": "en"},
            "c": {"type": "literal", "value": "1", "datatype": str(rdflib.XSD.integer)},
        },
        {},
    ]
    assert cli("query", "--sparql", "SELECT * {}", "--format", "json").json["results"]["bindings"] == [{}]


ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l }"


def test_no_query_crashes_or_hangs_its_caller_and_the_store_answers_again(runs, monkeypatch):
    store = RecordStore(runs[1][0], time_limit=1)
    before = store.named("results").rows
    with pytest.raises(KelpieError, match="too long an expression"):
        store.query(f"SELECT ({'+'.join('1' * 45_000)} AS ?x) {{}}")
    with pytest.raises(KelpieError, match=r"did not finish in 1 s.*--query-seconds"):
        store.query(ENDLESS)
    store.time_limit = 60
    assert store.named("results").rows == before
    monkeypatch.setattr(kelpie_sem.records.store, "MAX_ANSWER", 10_000)
    with pytest.raises(KelpieError, match="Add a LIMIT"):
        store.query("SELECT * { ?a ?b ?c . ?d ?e ?f }")


@pytest.mark.parametrize("sent", [signal.SIGINT, signal.SIGKILL])
def test_ctrl_c_stops_a_query_and_no_process_is_left(sent):
    with psutil.Popen(
        [sys.executable, "-m", "kelpie_sem", "query", "--sparql", ENDLESS],
        stderr=subprocess.PIPE,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),  # a job in the background inherits "ignore"
    ) as command:
        while not (workers := [each for each in command.children() if each.cpu_times().user > 0.5]):
            assert command.poll() is None
            time.sleep(0.05)
        command.send_signal(sent)
        assert command.wait(20) == (130 if sent == signal.SIGINT else -sent)
        assert b"Traceback" not in command.stderr.read()
    with contextlib.suppress(psutil.NoSuchProcess):
        for _ in range(400):
            if workers[0].status() == psutil.STATUS_ZOMBIE:
                break
            time.sleep(0.05)
        assert workers[0].status() == psutil.STATUS_ZOMBIE
