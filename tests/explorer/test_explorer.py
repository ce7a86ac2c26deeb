"""The explorer in Chromium, and its server by plain HTTP. They share one server, and so one file."""

import json
import signal
import socket
import subprocess
import sys
import threading
import time
import urllib.error
import urllib.request
from urllib.parse import urlencode

import build_towns
import psutil
import pytest
import rdflib
from browsing import HOSTILE, visit
from playwright.sync_api import expect
from rdflib.plugins.stores.sparqlstore import SPARQLStore
from SPARQLWrapper import CSV, JSON, POST, POSTDIRECTLY, XML, SPARQLWrapper

import kelpie_sem
from kelpie_sem.explorer import routes
from kelpie_sem.explorer.decisions import Decisions

BASE = build_towns.BASE
SLOW = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }"


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Zoë lacks her citizenship. Her birthplace, and the relation to it, have hostile names."""
    folder = tmp_path_factory.mktemp("served")
    build_towns.write(folder, people=300, noise=1)
    zoe, (born, in_country) = next(
        (fact[0], why) for fact, why in build_towns.generate(300, 0, 1)[1].items() if fact[1] == "citizenOf"
    )
    with (folder / "towns.ttl").open("a", encoding="utf-8") as file:
        file.write(f':{zoe} rdfs:label "Zoë Müller" . :{born[2]} rdfs:label {json.dumps(HOSTILE)} .')
        file.write(f":bornIn rdfs:label {json.dumps('born ' + HOSTILE)} .")
    kg = kelpie_sem.load(folder / "towns.ttl")
    with kelpie_sem.Explorer(folder / "decisions.csv", query_seconds=4) as explorer:
        explorer.start(kg, kelpie_sem.train(kg, dim=32, epochs=30))
        explorer.kg, explorer.folder = kg, folder
        explorer.link = {"s": BASE + zoe, "p": BASE + "citizenOf", "o": BASE + in_country[2]}
        yield explorer


def address(served, path, **fields):
    return f"http://127.0.0.1:{served.port}{path}?{urlencode({'token': served.token} | fields)}"


def fetch(url, data=None, **headers):
    request = urllib.request.Request(url, data, {name.replace("_", "-"): value for name, value in headers.items()})
    try:
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(request) as response:
            return response.status, response.read().decode()
    except urllib.error.HTTPError as error:
        return error.code, error.read().decode()


def is_inert(page):
    return (page.locator("img").count(), page.locator("script").count()) == (0, 1)


@pytest.mark.parametrize("width", [1280, 390])
def test_from_a_name_to_its_reasons_and_why_not_by_keyboard(browser, served, width):
    with visit(browser, served.url, width) as page:
        page.get_by_label("Find an entity").focus()
        page.keyboard.type("muller zo\n")
        page.get_by_role("link", name="Zoë Müller").press("Enter")
        expect(page.locator(".known")).to_contain_text(HOSTILE)
        entity = page.url
        page.locator(".list li", has_text="citizen of").first.get_by_role("link", name="Why?").press("Enter")
        expect(page.locator(".path").first).to_contain_text(HOSTILE)
        assert is_inert(page)
        card = page.inner_text("article")
        page.reload()
        assert page.inner_text("article") == card

        page.get_by_label("Why not another answer?").press_sequentially("country")
        page.keyboard.press("Enter")
        page.locator(".entities a", has_not_text=served.link["o"].removeprefix(BASE)).first.click()
        expect(page.locator(".side")).to_have_count(2)
        for _ in range(3):
            page.go_back()
        assert page.url == entity
        page.locator("dt a", has_text="born").click()
        expect(page.locator(".list li")).to_have_count(10)
        assert is_inert(page)
        page.emulate_media(media="print")
        assert page.locator("nav:visible, button:visible").count() == 0


def test_a_what_if_moves_the_ranking_is_undone_by_back_and_is_checked_by_retraining(browser, served):
    with visit(browser, served.url, errors=1) as page:
        page.goto(address(served, "/why", **served.link))
        page.get_by_role("link", name="What if").click()
        other_tab = page.context.new_page()
        other_tab.goto(page.url)
        birth = page.locator(".switches label", has_text="born").locator("[name=off]")
        birth.press("Space")
        expect(page.locator("#outcome")).to_contain_text("With your changes")
        page.go_back()
        expect(birth).not_to_be_checked()
        expect(page.locator("#outcome")).not_to_contain_text("With your changes")
        birth.click()

        towns = (f"town{i}" for i in range(10) if not served.link["o"].endswith(str(i % 3)))
        for name in ("no such town", next(towns)):
            page.get_by_label("Relation").select_option(BASE + "bornIn")
            page.get_by_label("The other entity").fill(name)
            page.keyboard.press("Enter")
            if name == "no such town":
                expect(page.locator("#error")).to_contain_text("is not an entity")
                page.go_back()
        expect(page.locator(".conclusion")).to_contain_text("falls to rank")
        expect(birth).to_be_checked()
        page.get_by_role("button", name="Check by real retraining").click()
        expect(page.locator("progress")).to_be_visible()
        other_tab.reload()
        assert other_tab.locator("input:checked, progress").count() == 0
        result = page.locator(".conclusion", has_text="After real retraining")
        assert "ranked first with none" in result.inner_text()
        assert "ranked first with these" not in result.inner_text()
        assert is_inert(page)


def test_a_hub_offers_some_of_its_facts_counts_the_rest_and_finds_them_by_words(served):
    kg = served.kg
    facts = kg.stated.facts_about(kg.entity(served.link["o"]))
    towns = [kg.triple(fact) for fact in facts if kg.relations[fact[1]] == BASE + "townOf"]
    of_country = served.link | {"side": "subject"}
    text = fetch(address(served, "/what-if", **of_country, off=json.dumps(kg.triple(facts[-1]))))[1]
    assert (text.count('type="checkbox" name="off"'), f"And {len(facts) - 41} more facts." in text) == (41, True)
    text = fetch(address(served, "/what-if", **of_country, find="Town OF"))[1]
    assert (text.count('type="checkbox" name="off"'), "more fact" in text) == (len(towns), False)


def test_decisions_are_saved_at_once_downloaded_and_read_by_rejected(browser, served):
    before = (served.folder / "towns.ttl").read_bytes()
    with visit(browser, served.url, 390) as page:
        page.get_by_role("link", name="New links", exact=True).click()
        rows = page.locator(".list > li")
        for number, name in ((0, "Accept"), (1, "Reject"), (2, "Accept")):
            button = rows.nth(number).get_by_role("button", name=name)
            button.press("Enter")
            expect(button).to_have_attribute("aria-pressed", "true")
        button.click()
        expect(button).to_have_attribute("aria-pressed", "false")
        accepted, rejected = (tuple(rows.nth(i).locator(f"[name={n}]").input_value() for n in "spo") for i in (0, 1))
        page.reload()
        assert page.locator("[aria-pressed=true]").count() == 2
        page.get_by_role("link", name="Decisions").click()
        with page.expect_download() as download:
            page.get_by_role("link", name="Accepted, as Turtle").click()
        merged = rdflib.Graph().parse(data=download.value.path().read_text(), format="turtle")
    assert [tuple(map(str, triple)) for triple in merged] == [accepted]
    path = served.folder / "decisions.csv"
    assert kelpie_sem.read_rejected(path) == [rejected]
    assert Decisions(path).all() == {accepted: True, rejected: False}
    assert fetch(address(served, "/decisions.csv"))[1].encode() == path.read_bytes()
    assert (served.folder / "towns.ttl").read_bytes() == before


def test_the_audit_is_stopped_and_begun_again_and_the_rules_are_narrowed(browser, served):
    with visit(browser, served.url) as page:
        page.get_by_role("link", name="Doubts").click()
        page.get_by_role("button", name="Stop").click()
        page.get_by_role("button", name="Try again").click()
        page.get_by_role("link", name="Next").click()
        expect(page.locator(".list > li")).to_have_count(50)
        page.goto(address(served, "/rules", relation="citizenOf"))
        assert HOSTILE in page.locator(".list").first.inner_text()
        assert is_inert(page)


def test_a_retraining_function_of_a_script_is_named_as_the_fault_and_the_lists_go_without_it(
    served, tmp_path, monkeypatch
):
    def retrain(facts, seed):
        raise NotImplementedError

    retrain.__module__, retrain.__qualname__ = "__main__", "retrain"
    monkeypatch.setattr(sys.modules["__main__"], "retrain", retrain, raising=False)

    def when_done(url, data=None):
        text = fetch(url, data, Authorization=f"Bearer {explorer.token}")[1]
        while 'data-job="' in text:
            time.sleep(0.2)
            text = fetch(url)[1]
        return text

    kg = served.kg
    with kelpie_sem.Explorer(tmp_path / "decisions.csv") as explorer:
        explorer.start(kg, kelpie_sem.train(kg, dim=32, epochs=30), retrain=retrain)
        off = json.dumps(kg.triple(kg.stated.facts_about(kg.entity(served.link["s"]))[0]))
        assert "module that can be imported" in when_done(address(explorer, "/what-if", **served.link, off=off), b"")
        assert "Why?" in when_done(address(explorer, "/predict", relation="citizenOf"))


def test_the_query_box_offers_the_named_queries_and_sees_the_explanations(browser, served):
    fetch(address(served, "/why", **served.link))
    with visit(browser, served.url, 390) as page:
        page.get_by_role("link", name="SPARQL").click()
        page.get_by_role("link", name="facts-of-prediction").click()
        expect(page.locator("table")).to_contain_text("Zoë Müller")
        page.get_by_label("Query").fill("SELECT ?name { [] rdfs:label ?name ; :townOf [] }")
        page.get_by_role("button", name="Run").click()
        expect(page.locator("td")).to_have_text(HOSTILE)
        assert is_inert(page)


def test_real_clients_speak_the_sparql_protocol(served):
    query = f"SELECT (COUNT(*) AS ?n) {{ ?s <{BASE}townOf> ?o }}"
    client = SPARQLWrapper(address(served, "/sparql"))
    client.setQuery(query)
    client.setReturnFormat(JSON)
    assert client.queryAndConvert()["results"]["bindings"][0]["n"]["value"] == "10"
    client.setMethod(POST)
    client.setReturnFormat(CSV)
    assert client.queryAndConvert().split() == [b"n", b"10"]
    client.setRequestMethod(POSTDIRECTLY)
    client.setReturnFormat(XML)
    client.setQuery(f"CONSTRUCT WHERE {{ ?s <{BASE}townOf> ?o }}")
    assert len(client.queryAndConvert()) == 10

    bearer = {"Authorization": f"Bearer {served.token}"}
    remote = rdflib.Graph(SPARQLStore(f"http://localhost:{served.port}/sparql", headers=bearer))
    assert len(list(remote.subjects(rdflib.URIRef(BASE + "townOf")))) == 10
    assert remote.query("ASK { kse:Kelpie a eo:ExplanationMethod }").askAnswer


@pytest.mark.parametrize(
    ("accept", "start"),
    [
        ("application/json;q=0.15, text/csv; charset=utf-8; q=.2", "n"),
        ("text/html;q=0.5, text/tab-separated-values", "?n"),
        ("text/csv;q=0.000, */*", "{"),
    ],
)
def test_the_answer_comes_in_the_format_with_the_highest_weight(served, accept, start):
    assert fetch(address(served, "/sparql", query="SELECT (1 AS ?n) {}"), Accept=accept)[1].startswith(start)


@pytest.mark.parametrize(
    ("fields", "message"),
    [
        ({"query": "DELETE WHERE { ?s ?p ?o }"}, "read-only"),
        ({"update": "CLEAR ALL"}, "read-only"),
        ({"query": "SELECT * FROM <file:///kg.ttl> { ?s ?p ?o }"}, "FROM is refused"),
        ({"query": "ASK {}", "default-graph-uri": "file:///kg.ttl"}, "one default graph"),
        ({}, "exactly one"),
    ],
)
def test_the_endpoint_only_reads_its_own_store(served, fields, message):
    status, text = fetch(address(served, "/sparql"), urlencode(fields).encode())
    assert (status, message in text) == (400, True)


def test_a_slow_query_is_stopped_and_holds_up_nothing(served):
    ended = []
    slow = threading.Thread(target=lambda: ended.append(fetch(address(served, "/sparql", query=SLOW))))
    fetch(address(served, "/sparql", query="ASK {}"))
    slow.start()
    time.sleep(0.3)
    assert fetch(address(served, "/search", q="town"))[0] == fetch(address(served, "/sparql", query="ASK {}"))[0] == 200
    assert not ended
    slow.join()
    assert "did not finish" in ended[0][1]


def test_only_its_own_origin_with_the_token_is_answered(served):
    home, cookie = f"http://127.0.0.1:{served.port}/", f"kelpie-sem-{served.port}={served.token}"
    assert [fetch(served.url)[0], fetch(home, Cookie=cookie)[0]] == [200, 200]
    refused = [
        fetch(home),
        fetch(home + "?token=%C3%A9"),
        fetch(served.url, Host=f"other.example:{served.port}"),
        fetch(served.url, Origin="http://127.0.0.1:1"),
        fetch(served.url, Origin="null"),
        fetch(home, Cookie=cookie, Sec_Fetch_Site="same-site"),
    ]
    assert [status for status, _ in refused] == [403] * 6
    listening = [each.laddr for each in psutil.Process().net_connections() if each.status == "LISTEN"]
    assert [each.ip for each in listening if each.port == served.port] == ["127.0.0.1"]


def test_bad_requests_are_told_why(served, monkeypatch):
    for path, fields in [
        ("/why", served.link | {"method": "os:getcwd"}),
        ("/why", served.link | {"side": "middle"}),
        ("/why", served.link | {"rather": served.link["o"]}),
        ("/what-if", served.link | {"off": "[[[["}),
        ("/what-if", served.link | {"off": json.dumps(list(served.link.values()))}),
        ("/entity", {"id": str(served.folder / "towns.ttl")}),
        ("/search", {"page": "0"}),
        ("/job", {"name": "none"}),
    ]:
        status, text = fetch(address(served, path, **fields))
        assert (status, 'id="error"' in text) == (400, True), (path, fields)
    monkeypatch.setattr(routes, "MOST_BYTES", 100)
    assert fetch(address(served, "/sparql"), b"query=" + b"x" * 100)[0] == 413


def test_the_command_prints_its_address_first_and_ends_cleanly(write, tmp_path, cli):
    kg = write("kg.tsv", "a\tp\tb\nb\tp\tc\n=1+1\tp\tc\n")
    command = [sys.executable, "-m", "kelpie_sem", "serve", kg, "--no-browser", "--effort", "quick"]
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.PIPE, text=True) as process:
        url = process.stdout.readline().strip()
        fields = {"s": "=1+1", "p": "p", "o": "b", "correct": "no", "back": url.replace("http://", "//")}
        fetch(url.replace("/?", "/decide?"), urlencode(fields).encode())
        process.send_signal(signal.SIGINT)
    assert process.returncode == 0
    assert kelpie_sem.read_rejected(tmp_path / "kg-decisions.csv") == [("=1+1", "p", "b")]

    assert "left as it is" in cli("serve", kg, "--decisions", kg).error
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "already in use" in cli("serve", kg, "--port", taken.getsockname()[1]).error
