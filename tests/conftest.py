import gc
import json
import os
import shutil
from pathlib import Path
from typing import NamedTuple

os.environ["OMP_NUM_THREADS"] = "1"  # the graphs here are small, and subprocesses then compute as this one does
os.environ["HF_HUB_ETAG_TIMEOUT"] = "300"  # mirrors advise decades, which overflow the timer of the hub's HTTP client

import build_towns
import pytest
from helpers import ROOT
from hypothesis import settings

import kelpie_sem
from kelpie_sem.cli.app import run
from kelpie_sem.modelling import train_again
from kelpie_sem.models.training.defaults import settings_for

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=25, database=None)
settings.load_profile("seeded")


def pytest_collection_finish():
    gc.freeze()  # PyKEEN collects garbage in every epoch, which would otherwise visit all that has been imported
    gc.set_threshold(50_000)


@pytest.fixture(scope="session", autouse=True)
def _cache(tmp_path_factory, worker_id):
    """The workers of one run share it, so that a model is trained once."""
    own = tmp_path_factory.getbasetemp()
    os.environ["KELPIE_SEM_CACHE"] = str((own if worker_id == "master" else own.parent) / "cache")


@pytest.fixture(scope="session")
def data():
    folder = Path(os.environ.get("KELPIE_SEM_DATA", ROOT.parent / "shared" / "data"))
    if not folder.is_dir():
        pytest.skip("the public graphs are absent; set KELPIE_SEM_DATA")
    return folder


@pytest.fixture(scope="session")
def towns_folder(tmp_path_factory):
    """Citizenship follows from birthplace, and workplace from employer; hobbies are dealt at random."""
    folder = tmp_path_factory.mktemp("towns")
    build_towns.write(folder, people=400, noise=1)
    return folder


@pytest.fixture(scope="session")
def towns_files(towns_folder):
    return [towns_folder / "towns.ttl", "--test", towns_folder / "towns-test.ttl"]


@pytest.fixture(scope="session")
def towns(towns_folder):
    return kelpie_sem.load(towns_folder / "towns.ttl", test=towns_folder / "towns-test.ttl")


@pytest.fixture(scope="session")
def model(towns):
    return kelpie_sem.train(towns)


@pytest.fixture(scope="session")
def sharp_model(towns):
    """It is regularised less than the default one, so that a single fact moves its scores further."""
    return train_again(towns, settings_for(towns, "complex", penalty=0.05, rate=0.1, epochs=32))


@pytest.fixture(scope="session")
def open_towns(towns_folder):
    """The towns with no test facts, which are then links that the graph lacks."""
    return kelpie_sem.load(towns_folder / "towns.ttl")


@pytest.fixture(scope="session")
def open_model(open_towns):
    return kelpie_sem.train(open_towns)


@pytest.fixture(scope="session")
def citizens(towns):
    """Test facts whose one cause is the subject's birthplace."""
    return [triple for triple in map(towns.triple, towns.test) if triple.predicate.endswith("citizenOf")]


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser")):
        pytest.skip("chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-quic"])


class Run(NamedTuple):
    status: int
    out: str
    err: str

    @property
    def json(self):
        assert self.status == 0, self.err
        return json.loads(self.out)

    @property
    def error(self):
        assert (self.status, self.out) == (2, "")
        return self.err


@pytest.fixture
def cli(capfd):
    def call(*arguments):
        capfd.readouterr()
        with pytest.raises(SystemExit) as exit:
            run([str(argument) for argument in arguments])
        return Run(exit.value.code or 0, *capfd.readouterr())

    return call


@pytest.fixture
def write(tmp_path):
    def to_file(name, content):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return to_file
