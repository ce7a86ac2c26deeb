import ast
import os
import shutil
import subprocess
import sys
import zipfile

import pytest
from helpers import ROOT

import kelpie_sem

LAYERS = ["kg", "semantics", "models", "relevance", "explain", "evaluation", "records", "report", "study"]


def test_a_folder_imports_only_from_those_before_it():
    for depth, layer in enumerate(LAYERS):
        for path in (ROOT / "kelpie_sem" / layer).glob("*.py"):
            imports = (
                node for node in ast.parse(path.read_text(encoding="utf-8")).body if isinstance(node, ast.ImportFrom)
            )
            assert not {node.module.partition(".")[0] for node in imports if node.level == 2} & set(
                LAYERS[depth + 1 :]
            ), path


def test_every_public_name_exists_and_is_documented():
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    for name in kelpie_sem.__all__:
        assert getattr(kelpie_sem, name).__doc__
        assert f"`{name}" in manual


@pytest.mark.parametrize("source", ["wheel", "git"])
def test_an_install_outside_the_checkout_holds_everything_and_runs_the_main_job(source, tmp_path, towns_folder):
    copy, site = tmp_path / "copy", tmp_path / "site"
    shutil.copytree(ROOT, copy, ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__"))
    pip = [sys.executable, "-m", "pip", "--quiet"]
    if source == "wheel":
        subprocess.run([*pip, "wheel", "--no-deps", "--wheel-dir", tmp_path, copy], check=True)
        (requirement,) = tmp_path.glob("*.whl")
        held = {name.removeprefix("kelpie_sem/") for name in zipfile.ZipFile(requirement).namelist()}
        files = (path for folder in ("kelpie_sem", "cli", "ontologies") for path in (copy / folder).rglob("*.*"))
        assert {path.relative_to(copy).as_posix().removeprefix("kelpie_sem/") for path in files} <= held
    else:
        for arguments in (
            ["init"],
            ["add", "."],
            ["-c", "user.name=test", "-c", "user.email=test@example.org", "commit", "-m", "x"],
        ):
            subprocess.run(["git", *arguments], cwd=copy, check=True, capture_output=True)
        requirement = f"git+{copy.as_uri()}"
    subprocess.run([*pip, "install", "--no-deps", "--target", site, requirement], check=True)

    outside = {"cwd": tmp_path, "env": os.environ | {"PYTHONPATH": str(site)}, "text": True}
    where = subprocess.check_output(
        [sys.executable, "-c", "import kelpie_sem.cli.app as a; print(a.__file__)"], **outside
    )
    assert where.startswith(str(site))
    page = subprocess.check_output(
        [site / "bin" / "kelpie-sem", "explain", towns_folder / "towns.ttl", "--format", "html"], **outside
    )
    assert page.count("<article") == 5
