"""The worked examples of each method's definition."""

import itertools

import numpy as np
import pytest
import torch
from helpers import facts_of, graph, reasoner, short

from kelpie_sem.explain.candidates.hypotheses import TripleBuilder
from kelpie_sem.explain.candidates.prefilters import PreFilter
from kelpie_sem.explain.candidates.walks import crosse_type, supported_paths
from kelpie_sem.explain.methods.builder import Builder, leaving_probability
from kelpie_sem.explain.methods.gradients import criage_values, influence, poisoning_values
from kelpie_sem.explain.methods.growing import GrowingSearch
from kelpie_sem.explain.pruning import pruned
from kelpie_sem.explain.shares import shares_of, subsets_for_shares
from kelpie_sem.explain.trials import Trial
from kelpie_sem.kg.index import Row
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.scoring.neighbours import Neighbours, blend
from kelpie_sem.models.settings import Settings
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.question import copy_for
from kelpie_sem.relevance.standings import sigmoid
from kelpie_sem.semantics.reasoner import Reasoner

LINKS = ":s :r :a, :b, :s . :c :r :s . :a :r :o . :b :r :d . :d :r :o ."
TYPES = ":o a :X . :d a :X . :b a :X, :Y . :a a :Z . :s a :W . :c a :W ."


@pytest.mark.parametrize(
    ("text", "kind", "costs", "kept"),
    [
        (LINKS + TYPES, "topology", [1, 2, np.inf], "s r a"),
        (LINKS + TYPES, "semantic", [1, 0.5, np.inf], "s r b"),
        (LINKS, "semantic", [1, 2, np.inf], "s r a"),
        (LINKS, "type", [-(0.5**0.5), -(0.5**0.5), 0], "s r a"),
    ],
)
def test_pre_filters(text, kind, costs, kept):
    logic = reasoner(text)
    kg, prefilter = logic.kg, PreFilter(logic, kind, "jaccard")
    row = kg.row(("s", "r", "o"))
    assert prefilter.costs(row)[[kg.entity(name) for name in "abc"]] == pytest.approx(costs, abs=1e-6)
    facts = kg.stated.facts_about(row.entity)
    assert facts_of(kg, prefilter.keep(row, facts, 1)) == {kept}
    assert facts_of(kg, prefilter.keep(row, facts, 3)) == {"s r a", "s r b", "c r s"}


def drive(search, judge):
    try:
        edits = next(search)
        while True:
            edits = search.send([judge(edit) for edit in edits])
    except StopIteration as stop:
        return stop.value


def built(items, relevance, **options):
    search = Builder([Edit(tuple(item)) for item in items], 5, np.random.default_rng(0).random, **options).search()
    trials = drive(search, lambda edit: Trial(edit, relevance("".join(edit.removed)), False)).trials
    return "".join(trials[0].facts), len(trials)


def test_the_builder():
    relevance = {"a": 3.6, "b": 2.7, "c": 0.5, "ab": 4.5, "ac": 7.6, "bc": 9, "abc": 9}.get
    assert built("abc", relevance) == ("ac", 5)
    assert built("abc", relevance, largest=1) == ("a", 3)
    assert built("abc", lambda facts: {"b": 6, "c": 7}.get(facts, 0)) == ("c", 3)
    assert built("abc", lambda facts: 1) == ("a", 7)
    assert built(["ab", "cd", "e"], len, max_facts=3)[0] == "abe"


def test_the_builder_leaves_a_size():
    assert leaving_probability([4] + [1] * 10) == 0.75
    assert leaving_probability([4] + [1] * 9) == leaving_probability([1] * 10 + [4]) == 0
    assert built("abcdefghijklmnopqrst", lambda facts: 0.5, most_visits=32)[1] == 20 + 3 * 32
    assert built("abcdefghijklmnopqrst", lambda facts: -1)[1] == 20 + 3 * 11


def adapted(weights, start=-4, max_facts=None, pairs=()):
    def judge(edit):
        evidence = start + sum(weights[fact] for fact in edit.removed)
        evidence += sum(9 for pair in pairs if set(pair) <= set(edit.removed))
        return Trial(edit, 0, evidence > 2, (), sigmoid(evidence), evidence)

    items = map(frozenset, [*weights, *pairs])
    found = drive(GrowingSearch(items, frozenset(), max_facts, lambda edit: True).run(), judge)
    best = found.trials[0]
    if best.accepted:
        best = drive(pruned(best, lambda edits: (yield edits)), judge)
    subsets = subsets_for_shares(frozenset(best.facts))
    evidence = {subset: judge(Edit(tuple(subset))).evidence for subset in subsets}
    return "".join(best.facts), best.accepted, found.obstacle, shares_of(frozenset(best.facts), evidence)


def test_the_adaptive_search_grows_prunes_shares_and_says_why_not():
    assert adapted({"a": 5, "b": 2.5, "c": 1, "d": -1}) == ("ab", True, None, pytest.approx({"a": 2 / 3, "b": 1 / 3}))
    assert adapted(dict.fromkeys("abcd", 0.1), pairs=["cd"])[:2] == ("cd", True)
    many = dict.fromkeys("abcdefghijklmnop", 0.7)
    assert len(adapted(many)[0]) == 9
    assert adapted(many, max_facts=3)[:3] == ("abc", False, "spread")
    assert adapted({"a": 0.5}, start=1)[1:3] == (False, "seed")


CITIES = """:rome :capitalOf :italy . :paris :locatedIn :france . :ann :bornIn :rome . :milan :twinOf :paris .
    :milan a :City . :rome a :City . :paris a :City . :italy a :Country . :france a :Country . :ann a :Person ."""


def proposed(text):
    logic = reasoner(text)
    row = logic.kg.row(("milan", "locatedIn", "italy"))
    return [
        short(logic.kg.triple(f)) for f in TripleBuilder(logic).propose(row, PreFilter(logic, "topology").costs(row))
    ]


def test_the_triple_builder():
    near = ["milan capitalOf italy", "milan twinOf rome", "rome twinOf milan", "ann bornIn milan"]
    assert proposed(CITIES) == [*near, "milan capitalOf france", "milan locatedIn france", "paris twinOf milan"]
    schema = ":twinOf a owl:SymmetricProperty . :bornIn a owl:FunctionalProperty ."
    schema += ":capitalOf a owl:InverseFunctionalProperty ."
    assert proposed(CITIES + schema) == [*near[1:3], "milan capitalOf france", "milan locatedIn france"]


def test_hypotheses_that_exclude_each_other_are_not_combined():
    logic = reasoner(CITIES + ":locatedIn a owl:FunctionalProperty .")
    italy, france, twin = map(
        logic.kg.fact, [("milan", "locatedIn", "italy"), ("milan", "locatedIn", "france"), ("milan", "twinOf", "rome")]
    )
    assert logic.compatible([italy, twin])
    assert not logic.compatible([italy, france])


def test_data_poisoning():
    network = MODELS["distmult"](4, 2, Settings(dim=2, rate=0.1))
    network.entities[:], network.relations[:] = torch.tensor([[1.0, 1], [1, 0], [2, 0], [0, 3]]), 1
    assert poisoning_values(network, Row(0, 0, 1), [(0, 0, 2), (0, 0, 3)], []) == pytest.approx([0.2, 0], abs=1e-6)
    assert poisoning_values(network, Row(0, 0, 1), [(0, 0, 2)], [3]) == pytest.approx([0.2], abs=1e-6)


def test_criage():
    queries = torch.tensor([[1.0], [2.0]])
    assert influence(torch.ones(1), queries, queries, torch.zeros(1)).tolist() == pytest.approx(
        [1 / 3, 4 / 9], abs=1e-3
    )


def test_sufficient_criage_values_the_copy_that_it_applies_even_of_a_direct_link():
    kg = graph(":s :r :o . :u :r :o . :c :q :u .")
    network = MODELS["distmult"](4, 4, Settings(dim=3))
    network.entities[:] = torch.randn(4, 3, generator=torch.Generator().manual_seed(0))
    network.relations[:] = 1
    row, link, c = kg.row(("s", "q", "o")), kg.fact(("s", "r", "o")), kg.entity("c")
    assert copy_for(c, link, row) == kg.fact(("c", "r", "o"))
    assert criage_values(kg, network, row, [link], [c]) == criage_values(kg, network, row, [copy_for(c, link, row)], [])


BANDS = """:nick :band :floyd . :floyd :label :capitol . :ringo :band :beatles ; :label :parlo .
    :beatles :label :parlo . :john :band :beatles ; :label :parlo . :keith :band :stones . :stones :label :decca ."""


@pytest.mark.parametrize(
    ("answer", "objects", "expected"),
    [
        ("capitol", ["parlo", "decca"], [(5, 2)]),
        ("decca", ["parlo"], []),
        ("capitol", ["decca"], []),
        ("capitol", None, [(5, 2)]),
    ],
)
def test_paths_and_their_supports(answer, objects, expected):
    kg = graph(BANDS)
    subjects, objects = (names and list(map(kg.entity, names)) for names in (["ringo", "john", "keith"], objects))
    found = supported_paths(
        kg.stated, kg.row(("nick", "label", answer)), [kg.relations.find("band")], subjects, objects
    )
    assert [(crosse_type(walk), len(supports)) for walk, supports in found] == expected


@pytest.mark.parametrize(
    ("kind", "form"),
    list(
        enumerate(
            ["S :r O .", "O :r S .", "X :r S ; :q O .", "X :r S . O :q X .", "S :r X . X :q O .", "S :r X . O :q X ."],
            1,
        )
    ),
)
def test_the_six_path_types(kind, form):
    kg = graph("".join(form.translate({ord(c): f":{c}{i}" for c in "SOX"}) for i in (1, 2)) + ":S2 :p :O2 .")
    ((walk, _),) = supported_paths(
        kg.stated, kg.row(("S1", "p", "O1")), [kg.relations.find("r")], [kg.entity("S2")], None
    )
    assert crosse_type(walk) == kind
    assert all(fact in kg.stated for fact in walk.facts)


def test_the_semantic_cosine():
    assert blend(np.array([1 / 3, 1.5]), np.array([0.6, 0.5])) == pytest.approx([0.5467, 0.7], abs=1e-4)


def test_neighbours_are_those_of_a_plain_search_and_clusters_keep_most(towns, model):
    logic, vectors = Reasoner(towns), model.network.entities
    oracles = {
        "euclidean": -torch.cdist(vectors, vectors),
        "cosine": torch.cosine_similarity(vectors[:9, None], vectors, dim=-1),
    }
    for (name, values), entity in itertools.product(oracles.items(), range(9)):
        expected = values[entity].topk(6).indices.tolist()[1:]
        assert [other for other, _ in Neighbours(logic, model.network, name).entities(entity, 5)] == expected
    exact, clustered = (Neighbours(logic, model.network, "cosine", clusters=count) for count in (1, 8))
    kept = [len(dict(exact.entities(e, 5)).keys() & dict(clustered.entities(e, 5)).keys()) / 5 for e in range(100, 200)]
    assert 0.5 < np.mean(kept) < 1
