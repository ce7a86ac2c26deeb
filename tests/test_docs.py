"""The manual's commands and snippets run, page by page and in order, and its links lead somewhere."""

import re
import shlex
import shutil

import pytest
from helpers import ROOT

from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.training import defaults

PAGES = [ROOT / "README.md", ROOT / "kgs" / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
SNIPPET = re.compile(r"^```(console|python)\n(.*?)^```", re.M | re.S)
ON_HETIONET = re.compile(r"^```(console|python) hetionet\n(.*?)^```", re.M | re.S)


def text_of(page):
    return page.read_text(encoding="utf-8")


@pytest.mark.parametrize("page", [page for page in PAGES if SNIPPET.search(text_of(page))], ids=lambda page: page.name)
def test_snippets_run(page, cli, tmp_path, monkeypatch):
    shutil.copytree(ROOT / "kgs", tmp_path / "kgs")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(MODELS, "affine", None)  # so that the model which a page adds is taken out again
    run_all(SNIPPET.findall(text_of(page)), cli)


def test_the_recipe_for_drugs_runs_on_hetionet(data, cli, tmp_path, monkeypatch):
    shutil.copytree(data / "hetionet", tmp_path / "hetionet")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setitem(defaults._FACTORS, "normal", {"dim": 1 / 6, "epochs": 1 / 4})
    run_all(ON_HETIONET.findall(text_of(ROOT / "docs" / "recipes.md")), cli)
    assert (tmp_path / "candidates.csv").read_text(encoding="utf-8").count("allergic rhinitis,") >= 20


def run_all(snippets, cli):
    names = {}
    for kind, code in snippets:
        if kind == "python":
            exec(code, names)
        for command in re.findall(r"^\$ kelpie-sem (.*)", code, re.M):
            run = cli(*shlex.split(command))
            assert run.status == 0, f"{command}: {run.err}"
            assert run.out or " -o " in command


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere(page):
    for target, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", text_of(page)):
        path = page.parent / target if target else page
        assert path.exists(), target
        headings = re.findall(r"^#+ (.*)", text_of(path), re.M) if anchor else []
        assert not anchor or anchor in [re.sub(r"[^\w -]", "", each.lower()).replace(" ", "-") for each in headings]
