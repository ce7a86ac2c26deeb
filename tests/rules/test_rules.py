import itertools

import numpy as np
import pytest
from helpers import graph, short
from hypothesis import given, settings
from hypothesis import strategies as st

from kelpie_sem.kg.index import FactIndex, Row
from kelpie_sem.rules.counting import CAREFUL, Counter, Effort
from kelpie_sem.rules.miner import Miner
from kelpie_sem.rules.restrictions import Restrictions
from kelpie_sem.rules.rule import Rule
from kelpie_sem.rules.walks import walks_between

ENTITIES, RELATIONS = 7, 2
entities, roles = st.integers(0, ENTITIES - 1), st.integers(0, 2 * RELATIONS - 1)
graphs = st.sets(st.tuples(entities, st.integers(0, RELATIONS - 1), entities), min_size=12, max_size=45)


def indexed(facts):
    rows = {Row.of(fact, reciprocal) for fact in facts for reciprocal in (False, True)}
    return FactIndex(np.array(sorted(facts)), ENTITIES, RELATIONS), rows


def plain_walks(rows, body):
    every = itertools.permutations(range(ENTITIES), len(body) + 1)
    return [stops for stops in every if all((stops[i], role, stops[i + 1]) in rows for i, role in enumerate(body))]


@settings(max_examples=150)
@given(graphs, roles, st.lists(roles, min_size=1, max_size=3))
def test_the_counts_of_links_and_paths_are_those_of_brute_force(facts, role, body):
    index, rows = indexed(facts)
    askers = {row.entity for row in rows if row.role == role}
    cases = {(stops[0], stops[-1]) for stops in plain_walks(rows, body) if stops[0] in askers}
    hits = {(x, y) for x, y in cases if (x, role, y) in rows}
    with_no_body = [(x, role, y) in rows for _, y in cases for x in askers]
    counts = Counter(index).chain(Rule(role, tuple(body)), CAREFUL)
    assert (counts.hits, counts.cases, counts.sampled) == (len(hits), len(cases), False)
    assert counts.base_rate == pytest.approx(np.mean(with_no_body) if cases else 0)
    assert set(map(tuple, counts.examples.tolist())) == hits


@settings(max_examples=100)
@given(graphs, st.builds(Row, entities, roles, entities))
def test_the_counts_of_peers_and_the_walks_are_those_of_brute_force(facts, row):
    index, rows = indexed(facts)
    others = {each.entity for each in rows if each.role == row.role} - {row.entity}
    own = index.rows_about(row.entity)
    for (_, role, constant), hits, cases, sampled in zip(own.tolist(), *Counter(index).peers(row, own), strict=True):
        peers = [x for x in others if (x, role, constant) in rows]
        assert (hits, cases, sampled) == (sum((x, row.role, row.answer) in rows for x in peers), len(peers), False)
    for steps in (1, 2, 3):
        expected = {
            (stops, body)
            for body in itertools.product(range(2 * RELATIONS), repeat=steps)
            for stops in plain_walks(rows, body)
            if (stops[0], stops[-1]) == (row.entity, row.answer) and body != (row.role,)
        }
        walks = walks_between(index, row, steps, Restrictions())
        assert sorted(zip(map(tuple, walks.stops.tolist()), map(tuple, walks.roles.tolist()), strict=True)) == sorted(
            expected
        )


def test_every_proposal_s_counts_are_those_of_sparql(towns, citizens):
    import pyoxigraph

    store = pyoxigraph.Store()
    store.load(towns.to_rdflib().serialize(format="nt"), pyoxigraph.RdfFormat.N_TRIPLES)

    def step(start, role, end):
        return f"{start} {'^' * (role % 2)}<{towns.relations[role // 2]}> {end} ."

    def number(variables, *patterns):
        query = f"SELECT (COUNT(*) AS ?n) {{ SELECT DISTINCT {variables} {{ {' '.join(patterns)} }} }}"
        return int(next(store.query(query))["n"].value)

    miner, kinds = Miner(towns.stated), set()
    rows = [towns.row(triple, side) for triple in citizens[:2] for side in ("object", "subject")]
    without_towns = Restrictions(excluded_relations=(towns.relations.find("townOf"),))
    for row, restrictions in itertools.product(rows, (Restrictions(), without_towns)):
        for proposal in map(miner.recounted, miner.proposals(row, restrictions)):
            rule = proposal.rule
            if rule.constant is None:
                stops = ["?x", *(f"?m{i}" for i in range(len(rule.body) - 1)), "?y"]
                body = [step(stops[i], role, stops[i + 1]) for i, role in enumerate(rule.body)]
                body += [f"FILTER ({a} != {b})" for a, b in itertools.combinations(stops, 2)]
            else:
                left_out = row.answer if rule.is_mirrored else row.entity
                body = [
                    f"BIND (<{towns.entities[rule.answer]}> AS ?y)",
                    step("?x", *rule.body, f"<{towns.entities[rule.constant]}>"),
                ]
                body.append(f"FILTER (?x != <{towns.entities[left_out]}>)")
            if not proposal.counts.sampled:
                kinds.add((rule.kind, len(rule.body), rule.is_mirrored))
                assert proposal.counts.cases == number(
                    "?x ?y", *body, f"FILTER EXISTS {{ {step('?x', rule.role, '[]')} }}"
                )
                assert proposal.counts.hits == number("?x ?y", *body, step("?x", rule.role, "?y"))
            assert all(fact in towns.stated for fact in proposal.grounding(0).facts)
    assert kinds >= {("path", 2, False), ("path", 3, False), ("peers", 1, False), ("peers", 1, True)}


def test_a_sample_is_marked_and_gives_about_the_same_share(towns):
    born_in, citizen_of = (2 * towns.relations.find(name) for name in ("bornIn", "citizenOf"))
    rule, counter = Rule(born_in, (citizen_of, citizen_of + 1, born_in)), Counter(towns.stated)
    exact, sample = counter.chain(rule, CAREFUL), counter.chain(rule, Effort(starts=100, walks=4000))
    assert (exact.sampled, sample.sampled) == (False, True)
    assert sample.cases < exact.cases / 4
    assert sample.hits / sample.cases == pytest.approx(exact.hits / exact.cases, abs=0.04)


def test_a_rule_that_is_no_better_than_its_base_rate_is_not_proposed():
    kg = graph(
        "".join(f":s{i} :likes :x{i % 3} ." + (f":s{i} :on :earth ; :in :y{i % 3} ." if i else "") for i in range(60))
    )
    miner = Miner(kg.stated)
    assert miner.proposals(kg.row(("s0", "on", "earth"))) == []
    (best,) = (each for each in miner.proposals(kg.row(("s0", "in", "y0"))) if each.rule.kind == "peers")
    assert [short(kg.triple(fact)) for fact in best.grounding(0).facts] == ["s0 likes x0"]
    assert (best.counts.hits, best.counts.cases, best.counts.base_rate) == (19, 19, pytest.approx(19 / 59))
