import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import kelpie_sem
from kelpie_sem import Cache
from kelpie_sem.explain.candidates.prefilters import PreFilter
from kelpie_sem.kg import caching
from kelpie_sem.kg.index import FactIndex, Row, as_array
from kelpie_sem.kg.shelf import Shelf
from kelpie_sem.rules.traits import Traits

ARRAYS = [np.array([True, False, True]), np.arange(6).reshape(2, 3).T, np.zeros((0, 3), np.int32), np.array([0.5])]
TABLE = "a\tp\tb\na\tp\tc\nb\tq\tc\nc\tp\ta\nd\tq\tb\na\trdf:type\tC\nd\trdf:type\tC\n"


@pytest.fixture(autouse=True)
def _every_graph_is_large(tmp_path, monkeypatch):
    monkeypatch.setenv("KELPIE_SEM_CACHE", str(tmp_path / "cache"))
    monkeypatch.setattr(caching, "LEAST_BYTES", 0)
    monkeypatch.setattr(caching, "LEAST_FACTS", 0)


def described(arrays):
    return [(array.dtype, array.shape, array.tolist()) for array in arrays]


def derived(kg):
    everyone, traits = np.arange(len(kg.entities)), Traits(kg)
    queries = np.array([(entity, role) for entity in everyone for role in range(4)])
    arrays = [kg.facts, kg.stated.rows, kg.known.rows, kg.stated.askers(0), kg.known.askers(0)]
    arrays += [traits.log_room(queries), traits.usual_queries(everyone), traits.possible_answers(0)]
    reasoner = kelpie_sem.Reasoner(kg)
    arrays += [PreFilter(reasoner, kind).costs(Row(1, 0, 0)) for kind in ("semantic", "topology")]
    classes = [reasoner.types.named(reasoner.types.block_bits[block]) for block in reasoner.types.blocks]
    return kg.entities.terms, kg.fingerprint, classes, described(arrays)


def test_arrays_are_made_once_and_a_write_to_them_is_not_kept():
    Shelf("key").arrays("name", lambda: ARRAYS)
    Shelf("key").arrays("name", pytest.fail)[1][:] = 9
    assert described(Shelf("key").arrays("name", pytest.fail)) == described(ARRAYS)
    assert [entry.kind for entry in Cache().clear()] == ["arrays"]


def test_an_entry_that_is_damaged_anywhere_or_is_of_another_graph_is_made_again():
    Shelf("other").arrays("name", lambda: ARRAYS[:1])
    theirs = Cache().entries()[0].path.read_bytes()
    Shelf("key").arrays("name", lambda: ARRAYS)
    path = Cache().entries()[0].path
    whole = path.read_bytes()
    flipped = [whole[:i] + bytes([whole[i] ^ 1]) + whole[i + 1 :] for i in range(0, len(whole), 7)]
    for content in (b"", whole[:5], whole[:-8], theirs, *flipped):
        path.write_bytes(content)
        assert described(Shelf("key").arrays("name", lambda: ARRAYS)) == described(ARRAYS)
        assert path.read_bytes() == whole


def test_nothing_is_kept_without_the_cache_or_beyond_its_limit(write, monkeypatch):
    derived(kelpie_sem.load(write("kg.tsv", TABLE), cache=False))
    monkeypatch.setenv("KELPIE_SEM_CACHE_SIZE", "10")
    Shelf("key").arrays("name", lambda: ARRAYS)
    assert not Cache().folder.exists()


def test_a_reopened_graph_and_its_views_are_as_without_the_cache(write):
    for table in (TABLE, TABLE.replace("d\trdf:type\tC", "b\trdf:type\tC"), TABLE + "e\tp\td\n"):
        path, valid = write("kg.tsv", table), write("valid.tsv", "d\tp\tc\n")
        plain = kelpie_sem.load(path, valid=valid, cache=False)
        first = derived(kelpie_sem.load(path, valid=valid))
        kg = kelpie_sem.load(path, valid=valid)
        assert first == derived(kg) == derived(pickle.loads(pickle.dumps(kg))) == derived(plain)
        assert derived(kg.with_facts(kg.facts[1:])) == derived(plain.with_facts(plain.facts[1:]))
    assert {entry.kind for entry in Cache().entries()} == {"graphs", "arrays"}


facts = st.lists(st.tuples(st.integers(0, 3), st.integers(0, 1), st.integers(0, 3)), max_size=8)


@given(facts, facts)
def test_an_index_with_more_facts_has_both_rows_of_each(first, more):
    index = FactIndex(as_array(first), 4, 2)
    assert len(index.rows) == 2 * len(set(first)) >= len(index.queries)
    wider = index.plus(as_array(more))
    rows = sorted({row for s, p, o in first + more for row in ((s, 2 * p, o), (o, 2 * p + 1, s))})
    assert [tuple(row) for entity in range(4) for row in wider.rows_about(entity).tolist()] == rows
    assert wider.rows.tolist() == list(map(list, rows))
    assert wider.askers(1).tolist() == sorted({o for _, p, o in first + more if p == 0})
    assert wider.answers(0, 0).tolist() == sorted({o for s, p, o in first + more if (s, p) == (0, 0)})
