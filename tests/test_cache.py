import os

import pytest
import torch
from filelock import FileLock
from helpers import PREFIXES

import kelpie_sem
from kelpie_sem import Cache, KelpieError
from kelpie_sem.kg import caching
from kelpie_sem.models.base import Model
from kelpie_sem.storage import PARTIAL


@pytest.fixture(autouse=True)
def _own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("KELPIE_SEM_CACHE", str(tmp_path))


def train(towns, seed):
    return kelpie_sem.train(towns, dim=4, epochs=1, seed=seed)


def seeds():
    return [kelpie_sem.load_model(entry.path).settings.seed for entry in Cache().entries()]


def test_what_was_least_recently_used_is_dropped(towns, monkeypatch, tmp_path):
    train(towns, 0)
    monkeypatch.setenv("KELPIE_SEM_CACHE_SIZE", f"{2.5 * Cache().entries()[0].size / 1000} kB")
    for seed in (1, 0, 2):
        train(towns, seed)
    assert seeds() == [2, 0]
    assert len(list(tmp_path.glob("models/*.lock"))) <= 2
    monkeypatch.setenv("KELPIE_SEM_CACHE_SIZE", "lots")
    with pytest.raises(KelpieError, match="KELPIE_SEM_CACHE_SIZE is wrong"):
        train(towns, 0)


def test_old_partial_files_go_and_one_being_written_stays(towns, tmp_path):
    (tmp_path / "replies").mkdir()
    old, new = tmp_path / "replies" / f"{PARTIAL}1", tmp_path / "replies" / f"{PARTIAL}2"
    for path in (old, new):
        path.touch()
    os.utime(old, (0, 0))
    train(towns, 0)
    assert (old.exists(), new.exists()) == (False, True)


def test_it_is_listed_and_cleared_but_for_what_is_in_use_or_not_ours(towns, cli, tmp_path):
    for seed in (0, 1):
        train(towns, seed)
    Cache().write("replies", "a" * 64, ["Paris"])
    (tmp_path / "models" / "mine.txt").write_text("mine")
    listed = cli("cache", "list", "--format", "json").json
    assert (listed["limit"], [each["kind"] for each in listed["entries"]]) == (
        5 * 10**9,
        ["replies", "models", "models"],
    )
    assert "1 reply" in cli("cache", "list").out
    with FileLock(listed["entries"][1]["path"] + ".lock"):
        assert "Removed 2 entries" in cli("cache", "clear").err
    assert seeds() == [1]
    assert (tmp_path / "models" / "mine.txt").exists()


def test_a_gpu_that_is_full_is_named_and_costs_no_cached_model(towns, monkeypatch):
    def full(*_arguments):
        raise torch.OutOfMemoryError("CUDA out of memory. Tried to allocate 2.00 MiB")

    train(towns, 0)
    with monkeypatch.context() as patch:
        patch.setattr(Model, "to", full)
        with pytest.raises(KelpieError, match="GPU is out of memory"):
            train(towns, 0)
    assert seeds() == [0]


def test_a_large_graph_is_parsed_once_and_opens_the_same_until_a_file_changes(write, monkeypatch, tmp_path, caplog):
    monkeypatch.setenv("KELPIE_SEM_CACHE", str(tmp_path / "own-cache"))
    monkeypatch.setattr(caching, "LEAST_BYTES", 0)
    text = (
        ':a :p :b, [ :q "x"@en ] ; a :C . :b :p :c ; owl:sameAs :d . : owl:imports <urn:lost> . :C rdfs:subClassOf :D .'
    )
    files = write("kg.ttl", PREFIXES + text), write("more.tsv", "x\tp\ty\ny\tp\tz\n")
    test = write("test.tsv", "x\tp\tz\n")
    first = kelpie_sem.load(*files, test=test)
    (entry,) = kelpie_sem.Cache().entries()

    def state(kg):
        inspection = kelpie_sem.inspect(kelpie_sem.Reasoner(kg), with_types=True)
        return inspection, kg.fingerprint, kg.test.tolist(), kg.values, kg.blank_links, kg.aliases, kg.names.prefixes

    caplog.clear()
    with monkeypatch.context() as patch:
        patch.setattr(caching, "parse", None)
        assert state(kelpie_sem.load(*files, test=test)) == state(first)
    assert "urn:lost" in caplog.text
    entry.path.write_bytes(entry.path.read_bytes()[:-200])
    assert kelpie_sem.load(*files, test=test).fingerprint == first.fingerprint
    write("more.tsv", "x\tp\ty\ny\tp\tw\n")
    assert "w" in kelpie_sem.load(*files, test=test).entities.terms


def test_a_graph_that_needs_a_further_file_is_not_kept(write, monkeypatch):
    monkeypatch.setattr(caching, "LEAST_BYTES", 0)
    path = write("kg.jsonld", '{"@context": "ctx.json", "@id": "urn:a", "p": {"@id": "urn:b"}}')
    for relation in ("urn:p", "urn:q"):
        write("ctx.json", f'{{"@context": {{"p": "{relation}"}}}}')
        assert kelpie_sem.load(path).relations.terms == [relation]


def test_a_list_is_kept_while_it_is_locked_and_a_lock_without_one_is_swept(tmp_path):
    folder, orphan = tmp_path / "lists" / ("a" * 24), tmp_path / "lists" / ("b" * 24 + ".lock")
    folder.mkdir(parents=True)
    (folder / "part.json").write_text("[1]")
    orphan.touch()
    with FileLock(folder.with_suffix(".lock")):
        assert Cache().clear() == []
    assert not orphan.exists()
    assert [(entry.kind, entry.size) for entry in Cache().clear()] == [("lists", 3)]
    assert list(folder.parent.iterdir()) == []
