import numpy as np
import pytest
import torch
from helpers import graph

import kelpie_sem
from kelpie_sem.kg.index import Row
from kelpie_sem.relevance.confidence import HIGH, log_odds_of_first
from kelpie_sem.relevance.edits import Edit, Effect, Request, Standing, sigmoid
from kelpie_sem.relevance.engine import RelevanceEngine


def plain_mimic(kg, network, entity, edit, start):
    """Post-train one mimic as the paper describes it, with torch's own optimiser and a full softmax."""
    settings, mimic_id = network.settings, len(network.entities)
    facts = set(kg.stated.facts_about(entity)) - set(edit.removed) | set(edit.added)
    rows = [Row.of(fact, reciprocal) for fact in sorted(facts) for reciprocal in (False, True)]
    heads, roles, answers = torch.tensor(
        [[mimic_id if i != 1 and x == entity else x for i, x in enumerate(row)] for row in rows]
    ).T
    mimic = start.clone().requires_grad_()
    optimiser = torch.optim.Adagrad([mimic], lr=settings.post_rate)
    for _ in range(settings.post_steps):
        table, relations = torch.cat([network.entities, mimic]), network.relations[roles]
        scores = network.match(network.query(table[heads], relations), table, relations)
        penalty = network.penalty(table[heads]) + network.penalty(table[answers])
        optimiser.zero_grad()
        (torch.nn.functional.cross_entropy(scores, answers) + settings.penalty * penalty.mean()).backward()
        optimiser.step()
    return mimic.detach()


def plain_standing(kg, network, row, mimic):
    table, relation = network.entities.clone(), network.relations[[row.role]]
    table[row.entity] = mimic
    scores = network.match(network.query(mimic, relation), table, relation)[0].tolist()
    hidden = {row.answer, *kg.known.answers(row.entity, row.role).tolist()}
    rivals = [score for entity, score in enumerate(scores) if entity not in hidden]
    target = scores[row.answer]
    return 1 + sum(score >= target for score in rivals), target - max(rivals), target - np.logaddexp.reduce(rivals)


def some_requests(kg, number, edits=3):
    """Leaves and hubs, either side, with removals, additions and self-loops."""
    random, requests = np.random.default_rng(0), []
    for i, fact in enumerate(kg.test[:number].tolist()):
        row = Row.of(fact, reciprocal=i % 3 == 0)
        own = kg.stated.facts_about(row.entity)
        chosen = [Edit(tuple(own[j] for j in random.permutation(len(own))[: 1 + k % 2])) for k in range(edits)]
        added = ((row.entity, 3, row.entity), (5, 0, row.entity))
        requests.append(Request(row, [*chosen, Edit(added=added)][: 2 + i % 3 * edits]))
    return requests


@pytest.mark.parametrize("name", ["complex", "transe", "crosse"])
def test_the_exact_batch_equals_plain_post_training_one_at_a_time(towns, name):
    network = kelpie_sem.train(towns, name, dim=32, epochs=20).network
    engine, requests = RelevanceEngine(towns, network, exact=True), some_requests(towns, 6)
    for (row, edits, *_), effects in zip(requests, engine.effects(requests), strict=True):
        for edit, standing in [(Edit(), effects[0].before), *zip(edits, (e.after for e in effects), strict=True)]:
            mimic = plain_mimic(towns, network, row.entity, edit, engine.post_trainer.start)
            rank, margin, odds = plain_standing(towns, network, row, mimic)
            assert (standing.margin, standing.odds) == pytest.approx((margin, odds), abs=0.02)
            assert standing.rank == pytest.approx(rank, rel=0.1)


@pytest.mark.parametrize(("name", "least"), [("complex", 0.97), ("distmult", 0.96), ("transowl", 0.97)])
def test_the_shortlist_agrees_with_the_exact_engine(towns, name, least):
    network, requests = kelpie_sem.train(towns, name, dim=32, epochs=20).network, some_requests(towns, 40)
    quick, exact = (
        np.array(
            [
                effect.after.margin
                for own in RelevanceEngine(towns, network, exact=flag).effects(requests)
                for effect in own
            ]
        )
        for flag in (False, True)
    )
    assert not np.array_equal(quick, exact)
    differs = (quick > 0) != (exact > 0)
    assert np.mean(~differs) >= least
    assert (np.abs(exact[differs]) < 0.15).all()  # only near ties change sides
    assert np.abs(quick - exact).mean() < 0.1


def test_a_result_does_not_depend_on_its_company(towns, model):
    engine, requests = RelevanceEngine(towns, model.network), some_requests(towns, 12, edits=70)
    for request, together in zip(requests, engine.effects(requests), strict=True):
        ((alone,),) = engine.effects([request._replace(edits=request.edits[-1:])])
        assert alone.after.margin == pytest.approx(together[-1].after.margin, abs=0.05)


def test_the_fixed_filter_keeps_the_rivals_and_the_edited_one_does_not():
    kg = graph("".join(f":s{i} :p :a, :b, :c ; :q :x{i % 2} ." for i in range(12)) + ":s :p :a, :b ; :q :x0 .")
    network = kelpie_sem.train(kg, dim=8, epochs=30).network
    request = Request(kg.row(("s", "p", "c")), [Edit((kg.fact(("s", "p", "a")),))])
    fixed, edited = (RelevanceEngine(kg, network, filter=name).effects([request])[0][0] for name in ("fixed", "edited"))
    assert fixed.after.score == edited.after.score
    assert fixed.after.rival != kg.entity("a") == edited.after.rival

    request = Request(kg.row(("s", "p", "x1")), [Edit(added=(kg.fact(("s", "p", "c")),))])
    fixed, edited = (RelevanceEngine(kg, network, filter=name).effects([request])[0][0] for name in ("fixed", "edited"))
    assert edited.before.rank == fixed.before.rank + 1  # only the fixed filter hides the added answer before, too


def test_the_answer_s_own_facts_count_when_both_ends_have_mimics(towns, model, citizens):
    row = towns.row(citizens[0])
    edit = Edit(tuple(towns.stated.facts_about(row.answer)[1:]))
    one, both = RelevanceEngine(towns, model.network).effects(
        [Request(row, [edit], both_ends=flag) for flag in (False, True)]
    )
    assert one[0].after == one[0].before
    assert both[0].after.score < both[0].before.score - 0.5


def effect(before, after, gain):
    return Effect(Standing(before, 0, 0, None), Standing(after, gain, 0, None), Standing(before, 0, 0, None))


@pytest.mark.parametrize("adaptive", [False, True])
def test_confidence_grows_with_the_effect_and_is_low_for_a_hub(adaptive):
    def confidence(margin, answer_facts):
        before, after = (Standing(1, 0, each, None, odds=each - 1) for each in (1, margin))
        return sigmoid(-log_odds_of_first(Effect(before, after, before, answer_facts), 1, adaptive))

    assert confidence(1, 10) < 0.5 < confidence(-0.2, 10) < HIGH < confidence(-4, 10)
    assert confidence(-4, 5000) < 0.5


def test_worked_relevances():
    assert effect(1, 7, -0.8).worsening == pytest.approx(6.6900, abs=1e-4)
    improvements = [effect(*each).improvement for each in [(11, 1, 2), (21, 16, 1), (20, 1, 1), (20, 10, 1), (2, 1, 1)]]
    assert improvements == pytest.approx([0.9892, 0.2729, 0.9866, 0.5366, 0.8655], abs=1e-4)
