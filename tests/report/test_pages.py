import shutil
from contextlib import contextmanager

import pytest
from helpers import EX, PREFIXES
from playwright.sync_api import sync_playwright

import kelpie_sem
from kelpie_sem import Explainer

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
        assert "In all: " in page.locator("main").inner_text()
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
        reason = shown.first.locator("details").first
        reason.locator("summary").focus()
        page.keyboard.press("Enter")
        assert reason.get_attribute("open") is not None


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


@pytest.mark.parametrize("command", ["predict", "audit", "rules"])
def test_the_pages_of_lists_keep_labels_as_text(opened, cli, towns_folder, write, command):
    label = "<img src=x onerror=alert(1)>{{7*7}}"
    named = (f':{term} rdfs:label "{label}{term}" .' for term in ("bornIn", "citizenOf", "worksIn", "enjoys"))
    path = write("kg.ttl", (towns_folder / "towns.ttl").read_text() + "".join(named))
    few = ["--sample", 10] if command == "rules" else []
    with opened(cli(command, path, *few, "--effort", "quick", "--format", "html").out, 360) as page:
        assert label in page.locator("table").last.inner_text()
        assert page.locator("img").count() == 0
