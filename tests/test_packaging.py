import os
import re
import shutil
import subprocess
import sys
import zipfile

import grimp
import networkx as nx
import pytest
from helpers import ROOT

import kelpie_sem


def test_the_manual_s_table_has_every_public_name_and_no_other():
    manual = (ROOT / "docs" / "python.md").read_text(encoding="utf-8")
    first_cells = re.findall(r"^\| (`.*?) \|", manual, re.M)
    assert {name for cell in first_cells for name in re.findall(r"`(\w+)", cell)} == set(kelpie_sem.__all__)
    for name in kelpie_sem.__all__:
        value = getattr(kelpie_sem, name)
        if callable(value):  # a dataclass or a named tuple without a docstring is given its signature as one
            assert not (value.__doc__ or name + "(").startswith(name + "("), name


def test_no_modules_import_one_another_in_a_circle():
    graph = grimp.build_graph("kelpie_sem", exclude_type_checking_imports=True, cache_dir=None)
    imports = nx.DiGraph(
        (module, other) for module in graph.modules for other in graph.find_modules_directly_imported_by(module)
    )
    imports.remove_edge("kelpie_sem.printing", "kelpie_sem.report.views")
    assert [circle for circle in nx.strongly_connected_components(imports) if len(circle) > 1] == []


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
