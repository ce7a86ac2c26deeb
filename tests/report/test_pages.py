import shutil
from contextlib import contextmanager

import pytest
from helpers import EX, PREFIXES
from playwright.sync_api import sync_playwright

import kelpie_sem
from kelpie_sem import Explainer, Explanation, Triple
from kelpie_sem.explain.explanation import Change
from kelpie_sem.report.reliance import summarise

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")


@pytest.fixture(scope="module")
def opened(tmp_path_factory):
    if not CHROMIUM:
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-quic"])

        @contextmanager
        def open_page(html, width=1100):
            path = tmp_path_factory.mktemp("page") / "page.html"
            path.write_text(html, encoding="utf-8")
            page, requests, problems = browser.new_page(viewport={"width": width, "height": 800}), [], []
            page.on("request", lambda request: requests.append(request.url))
            page.on("console", lambda message: problems.append(message.text))
            page.on("pageerror", problems.append)
            page.goto(path.as_uri())
            yield page
            assert (requests, problems) == ([path.as_uri()], [])
            assert page.evaluate("document.documentElement.scrollWidth") <= width

        yield open_page
        browser.close()


@pytest.mark.parametrize("width", [1100, 360])
def test_a_report_is_searched_filtered_and_opened_by_keyboard(opened, towns, model, width):
    explainer = Explainer(towns, model, method="adaptive")
    explanations = explainer.explain_all(explainer.sample(12))
    with opened(kelpie_sem.explanations_html(explanations, explainer), width) as page:
        shown = page.locator("article:visible")
        assert shown.count() == 12
        assert "born in" in page.locator("table").first.inner_text()
        for _ in range(2):
            page.keyboard.press("Tab")
        page.keyboard.type("works in " + explanations[0].label(explanations[0].asker))
        assert 1 <= shown.count() < 6
        page.keyboard.press("Control+A")
        page.keyboard.press("Delete")
        for key in ("Tab", "Tab", "ArrowDown"):
            page.keyboard.press(key)
        expected = sum(each.prediction.predicate.endswith("citizenOf") for each in explanations)
        assert page.locator("output").inner_text() == f"{expected} of 12 shown"
        assert shown.first.locator(".ranking td").first.locator("li").count() >= 4
        summary = page.locator("summary").first
        summary.focus()
        page.keyboard.press("Enter")
        assert not page.locator("table").first.is_visible()


def test_labels_and_iris_stay_text(opened, write):
    label = '</title></script><img src=x onerror=alert(1)>{{7*7}}\\"&'
    text = f':a :p <javascript:alert(1)>, :b ; rdfs:label "{label}" . :p rdfs:label "{label}!" . '
    text += f':b :p :c . :b a :K . :K rdfs:label "{label}" .'
    kg = kelpie_sem.load(write("kg.ttl", PREFIXES + text))
    explainer = Explainer(kg, kelpie_sem.train(kg, dim=4), method="random", max_facts=2)
    with opened(
        kelpie_sem.explanations_html(explainer.explain_all([("a", "p", "c"), (label, "p", "x")]), explainer)
    ) as page:
        assert label.replace("\\", "") in page.locator("h2").first.inner_text()
        assert (page.locator("img").count(), page.locator("script").count()) == (0, 1)
        links = {link.get_attribute("href") for link in page.locator("a").all()}
        assert {EX + "a", EX + "b", EX + "c"} == links


def test_hypotheses_are_told_apart_without_colour_and_an_evaluation_has_its_plot(opened, towns, citizens):
    model = kelpie_sem.train(towns, dim=32, epochs=20)
    explainer = Explainer(towns, model, method="imagine", mode="worsen", max_facts=2, keep=5)
    explanations = explainer.explain_all(citizens[:6])
    with opened(kelpie_sem.explanations_html(explanations[:1], explainer)) as page:
        assert page.locator("svg .add .sign").first.text_content() == "+"
        assert "hypothesis" in page.locator(".facts:not(.reasons)").inner_text()
    evaluation = kelpie_sem.Evaluator(towns, model).evaluate(explanations)
    with opened(kelpie_sem.evaluation_html(evaluation, model), 360) as page:
        assert page.locator("figure > svg g > title").count() == 3 * len({len(each.facts) for each in explanations})


def test_the_summary_spots_leakage_and_bias():
    def explained(relation, cited):
        return [
            Explanation(Triple(f"s{i}", relation, "o"), "necessary", (Change(cited(f"s{i}"), "remove"),))
            for i in range(4)
        ]

    summary = summarise(
        explained("spouse", lambda s: Triple("o", "spouse", s))
        + explained("birthPlace", lambda s: Triple(s, "club", "x"))
        + explained("genre", lambda s: Triple(s, "genre", "x"))
    )
    assert [each.cited for each in summary.reliances] == [[("spouse", 4)], [("club", 4)], [("genre", 4)]]
    assert [sign.partition(":")[0] for sign in summary.signs] == ["Leakage", "Possible bias"]
