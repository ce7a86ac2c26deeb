from contextlib import contextmanager
from dataclasses import replace

import pytest
from browsing import HOSTILE, visit
from helpers import EX, PREFIXES

import kelpie_sem
from kelpie_sem import Explainer
from kelpie_sem.report import card_sentences


@pytest.fixture
def opened(browser, tmp_path):
    @contextmanager
    def open_page(html, width=1280):
        path = tmp_path / "page.html"
        path.write_text(html, encoding="utf-8")
        with visit(browser, path.as_uri(), width) as page:
            yield page

    return open_page


@pytest.fixture(scope="module")
def report(towns, model):
    """Twelve cards. The first three are of Romania, Omán and Oman's neighbour."""
    explainer = Explainer(towns, model)
    found = explainer.explain_all(explainer.sample(12))
    for i, name in enumerate(["Romania", "Yemen", "Omán"]):
        found[i] = replace(found[i], labels={**found[i].labels, found[i].asker: name})
    found[1] = replace(found[1], notes=("It borders Oman.",))
    return found, kelpie_sem.explanations_html(found, explainer)


def headings(page):
    return [text.split(" →")[0] for text in page.locator("article:visible h2").all_inner_texts()]


@pytest.mark.parametrize("width", [1280, 390])
def test_a_card_leads_with_trust_and_a_drawn_reason_and_folds_the_edit_away(opened, report, width):
    found, html = report
    with opened(html, width) as page:
        card = page.locator("article").first
        assert card.locator(".tag").bounding_box()["y"] < 500
        assert card.locator(".tag").inner_text().endswith("%")
        nodes = card.locator(".path").first.locator(".node").all_inner_texts()
        assert (nodes[0], nodes[-1]) == ("Romania", found[0].label(found[0].answer))
        assert card.locator(".edge").first.evaluate("e => parseFloat(getComputedStyle(e).fontSize)") >= 14
        assert not card.locator(".edit").is_visible()
        card.get_by_text("What would overturn it").focus()
        page.keyboard.press("Enter")
        assert card.locator(".edit").is_visible()
        assert "towns.ttl" in page.locator(".about summary").inner_text()


def test_a_search_has_an_address_takes_whole_words_and_puts_headings_first(opened, report):
    found, html = report
    with opened(html) as page:
        page.get_by_label("Search").focus()
        page.keyboard.type("oman")
        assert headings(page) == ["Omán", "Yemen"]
        page.reload()
        assert (headings(page), page.get_by_label("Search").input_value()) == (["Omán", "Yemen"], "oman")
        page.locator("article:visible .anchor").first.click()
        assert page.url.endswith(card_sentences.anchor(found[2]))
        assert (len(headings(page)), page.get_by_label("Search").input_value()) == (12, "")
        page.go_back()
        assert headings(page) == ["Omán", "Yemen"]
        page.get_by_role("button", name="Clear").click()
        assert headings(page)[:3] == ["Romania", "Yemen", "Omán"]
        page.get_by_label("Relation").select_option("citizen of")
        expected = sum(each.prediction.predicate.endswith("citizenOf") for each in found)
        assert page.locator("output").inner_text() == f"{expected} of 12 shown"


def test_in_print_everything_is_open_and_there_are_no_controls(opened, report):
    with opened(report[1]) as page:
        page.evaluate("dispatchEvent(new Event('beforeprint'))")
        page.emulate_media(media="print")
        assert page.locator(".edit:visible").count() == 12
        assert page.locator("input:visible, button:visible, .anchor:visible").count() == 0


def test_the_summary_weighs_relations_by_their_share(report):
    first = report[0][0]
    (reason, *_), slight = first.because, first.prediction._replace(predicate="pays in")
    because = (replace(reason, weight=0.98), replace(reason, facts=(slight,), weight=0.02))
    summary = card_sentences.summary([replace(first, because=because)] * 8)
    assert "(98%)" in summary
    assert "pays in" not in summary


def test_labels_and_iris_stay_text(opened, write):
    label = HOSTILE.replace('"', '\\"')
    text = f':a :p <javascript:alert(1)>, :b ; rdfs:label "{label}" . :p rdfs:label "{label}!" . '
    text += f':b :p :c . :b a :K . :K rdfs:label "{label}" .'
    kg = kelpie_sem.load(write("kg.ttl", PREFIXES + text))
    explainer = Explainer(kg, kelpie_sem.train(kg, dim=4), method="random", max_facts=2)
    found = explainer.explain_all([("a", "p", "c"), (HOSTILE, "p", "x")])
    with opened(kelpie_sem.explanations_html(found, explainer)) as page:
        assert HOSTILE in page.locator("h2").first.inner_text()
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
        links = {link.get_attribute("href") for link in page.locator("a:not(.anchor)").all()}
        assert {EX + "a", EX + "b", EX + "c"} == links


def test_imagine_asks_what_would_make_the_model_say_it_and_lists_the_next_best(opened, towns, model, citizens):
    explainer = Explainer(towns, model, method="imagine", max_facts=1, keep=5, alternatives=2)
    person, relation, country = citizens[0]
    found = explainer.explain((person, relation, "country1" if country.endswith("0") else "country0"))
    with opened(kelpie_sem.explanations_html([found], explainer)) as page:
        assert page.locator("h1").inner_text().startswith("What would make")
        assert f"The model answers {found.label(found.before.rival)}. What would make" in page.inner_text("article")
        assert "hypothesis" in page.locator(".edit").inner_text()
        assert page.locator(".others li:visible").count() == 2


@pytest.mark.parametrize(("method", "verdict"), [("k1", "beats random facts"), ("random", "cannot be told from")])
def test_an_evaluation_opens_with_its_conclusion(opened, towns, citizens, method, verdict):
    model = kelpie_sem.train(towns, dim=32, epochs=20)
    found = Explainer(towns, model, method=method, reasons=0, max_facts=1).explain_all(citizens[:30])
    evaluation = kelpie_sem.Evaluator(towns, model).evaluate(found, "retraining", "keep-only")
    with opened(kelpie_sem.evaluation_html(evaluation, model), 390) as page:
        assert f"of towns.ttl, {method} {verdict}" in page.locator(".conclusion").inner_text()
        assert "Change in MRR (lower is better)" in page.inner_text("main")
        assert "undefined" not in page.inner_text("main")
        assert page.locator("figure > svg g > title").count() == 3


@pytest.mark.parametrize("command", ["predict", "audit", "rules"])
def test_the_pages_of_lists_keep_labels_as_text(opened, cli, towns_folder, write, command):
    label = "<img src=x onerror=alert(1)>{{7*7}}"
    named = (f':{term} rdfs:label "{label}{term}" .' for term in ("bornIn", "citizenOf", "worksIn", "enjoys"))
    path = write("kg.ttl", (towns_folder / "towns.ttl").read_text() + "".join(named))
    few = ["--sample", 10] if command == "rules" else []
    with opened(cli(command, path, *few, "--effort", "quick", "--format", "html").out, 360) as page:
        assert label in page.locator(".list").last.inner_text()
        assert page.locator("img").count() == 0
        assert "kg.ttl" in page.locator(".about summary").inner_text()
