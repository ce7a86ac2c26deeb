from dataclasses import replace

import numpy as np
import pytest
import torch
from helpers import engine_of, graph

import kelpie_sem
from kelpie_sem.kg.index import Row
from kelpie_sem.models.base import Model
from kelpie_sem.models.registry import MODELS
from kelpie_sem.relevance.backdrop import Backdrop
from kelpie_sem.relevance.confidence import HIGH, Features, log_odds_of_first
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.estimator import Mimicry
from kelpie_sem.relevance.post_training import totals
from kelpie_sem.relevance.question import Filter, Question
from kelpie_sem.relevance.standings import Effect, Standing, sigmoid


def plain_rows(kg, network, entity, edit):
    """Return the rows that training would have about the entity, with their weights: facts, axioms and types."""
    facts = set(kg.stated.facts_about(entity)) - set(edit.removed) | set(edit.added)
    weighted = [(Row.of(fact, reciprocal), 1) for fact in sorted(facts) for reciprocal in (False, True)]
    if axioms := network.axiom_weights:
        equated = network.guidance.equivalent_roles.tolist()
        weighted += [
            (row._replace(role=b), axioms.derived_fact) for row, _ in weighted for a, b in equated if a == row.role
        ]
        for (typed, kind), weight in zip(
            network.guidance.types.tolist(), network.guidance.type_weights.tolist(), strict=True
        ):
            if typed == entity:
                row = Row(entity, network.type_role, kind)
                weighted += [(row, weight), (row.reversed, weight)]
    rows, weights = zip(*weighted, strict=True)
    return torch.tensor(rows), torch.tensor(weights, dtype=torch.float)


def plain_mimic(kg, network, entity, edit, start):
    """Post-train one mimic as the paper describes it, with torch's own optimiser and a full softmax."""
    settings, mimic_id = network.settings, len(network.entities)
    rows, weights = plain_rows(kg, network, entity, edit)
    heads, answers = (torch.where(column == entity, mimic_id, column) for column in (rows[:, 0], rows[:, 2]))
    doubts = torch.zeros(len(rows), mimic_id + 1)
    if settings.reasoned_negatives:
        doubts[:, :-1] = network.guidance.doubt(rows[:, :1], rows[:, 1:2], torch.arange(mimic_id))
    mimic = start.clone().requires_grad_()
    optimiser = torch.optim.Adagrad([mimic], lr=settings.post_rate)
    for _ in range(settings.post_steps):
        table, relations = torch.cat([network.entities, mimic]), network.relations[rows[:, 1]]
        scores = network.match(network.query(table[heads], relations), table, relations)
        losses = (scores + doubts).logsumexp(1) - scores.gather(1, answers[:, None])[:, 0]
        penalties = network.penalty(table[heads]) + network.penalty(table[answers])
        optimiser.zero_grad()
        (weights @ (losses + settings.penalty * penalties)).backward()
        optimiser.step()
    return mimic.detach()


def plain_standing(kg, network, row, mimic):
    table, relation = network.entities.clone(), network.relations[[row.role]]
    table[row.entity] = mimic
    scores = network.match(network.query(mimic, relation), table, relation)[0].tolist()
    hidden = {row.answer, *kg.known.answers(row.entity, row.role).tolist()}
    rivals = [score for entity, score in enumerate(scores[: len(kg.entities)]) if entity not in hidden]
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
        requests.append((Question(row), [*chosen, Edit(added=added)][: 2 + i % 3 * edits]))
    return list(zip(*requests, strict=True))


@pytest.mark.parametrize("name", MODELS)
def test_the_exact_batch_equals_plain_post_training_one_at_a_time(towns, name):
    network = kelpie_sem.train(towns, name, dim=32, epochs=20).network
    engine, (questions, all_edits) = engine_of(towns, network, exact=True), some_requests(towns, 6)
    for question, edits, effects in zip(questions, all_edits, engine.effects(questions, all_edits), strict=True):
        row = question.row
        for edit, standing in [(Edit(), effects[0].before), *zip(edits, (e.after for e in effects), strict=True)]:
            mimic = plain_mimic(towns, network, row.entity, edit, engine.estimator.descent.start)
            rank, margin, odds = plain_standing(towns, network, row, mimic)
            assert (standing.margin, standing.odds) == pytest.approx((margin, odds), abs=0.02)
            assert standing.rank == pytest.approx(rank, rel=0.1)


@pytest.mark.parametrize(("name", "least"), [("complex", 0.97), ("distmult", 0.96), ("transowl", 0.97)])
def test_the_shortlist_agrees_with_the_exact_engine(towns, name, least):
    network, requests = kelpie_sem.train(towns, name, dim=32, epochs=20).network, some_requests(towns, 40)
    quick, exact = (
        np.array(
            [effect.after.margin for own in engine_of(towns, network, exact=flag).effects(*requests) for effect in own]
        )
        for flag in (False, True)
    )
    assert not np.array_equal(quick, exact)
    differs = (quick > 0) != (exact > 0)
    assert np.mean(~differs) >= least
    assert (np.abs(exact[differs]) < 0.15).all()  # only near ties change sides
    assert np.abs(quick - exact).mean() < 0.1


def test_a_result_does_not_depend_on_its_company(towns, model):
    engine, (questions, all_edits) = engine_of(towns, model.network), some_requests(towns, 12, edits=70)
    for question, edits, together in zip(questions, all_edits, engine.effects(questions, all_edits), strict=True):
        ((alone,),) = engine.effects([question], [edits[-1:]])
        assert alone.after.margin == pytest.approx(together[-1].after.margin, abs=0.05)


def test_the_fixed_filter_keeps_the_rivals_and_the_edited_one_does_not():
    kg = graph("".join(f":s{i} :p :a, :b, :c ; :q :x{i % 2} ." for i in range(12)) + ":s :p :a, :b ; :q :x0 .")
    engine = engine_of(kg, kelpie_sem.train(kg, dim=8, epochs=30).network)

    def under_each_filter(answer, edit):
        return [engine.effects([Question(kg.row(("s", "p", answer)), filter=each)], [[edit]])[0][0] for each in Filter]

    fixed, edited = under_each_filter("c", Edit((kg.fact(("s", "p", "a")),)))
    assert fixed.after.score == edited.after.score
    assert fixed.after.rival != kg.entity("a") == edited.after.rival

    fixed, edited = under_each_filter("x1", Edit(added=(kg.fact(("s", "p", "c")),)))
    assert edited.before.rank == fixed.before.rank + 1  # only the fixed filter hides the added answer before, too


def test_an_edit_of_the_answer_s_own_facts_is_estimated_for_every_method(towns, sharp_model, citizens):
    row = towns.row(citizens[0])
    edit = Edit(tuple(towns.stated.facts_about(row.answer)[1:]))
    for mimicry in (Mimicry(), Mimicry(both_ends=True)):
        ((effect,),) = engine_of(towns, sharp_model.network).effects([Question(row)], [[edit]], mimicry)
        assert effect.after.score < effect.before.score - 0.5


@pytest.mark.parametrize(
    ("name", "is_noise"), [("complex", True), ("transe", False), ("conve", False), ("turned", True)]
)
def test_whether_a_mimic_with_no_facts_scores_noise_is_measured(towns, citizens, monkeypatch, name, is_noise):
    class Turned(Model):
        """Linear in the head, as RESCAL is, without being one of our bilinear models."""

        def query(self, head, relation):
            return (head * relation).roll(1, -1)

    monkeypatch.setitem(MODELS, "turned", Turned)
    network = kelpie_sem.train(towns, name, dim=32, epochs=20).network
    row = towns.row(citizens[0])
    everything = Edit(tuple(towns.stated.facts_about(row.entity)))
    ((effect,),) = engine_of(towns, network).effects([Question(row)], [[everything]])
    assert (effect.after.is_blank, effect.after.is_noise) == (True, is_noise)


def effect(before, after, gain):
    return Effect(Standing(before, 0), Standing(after, gain), Standing(before, 0))


@pytest.mark.parametrize("weights", ["published", "adaptive"])
def test_confidence_grows_with_the_effect_and_is_low_for_a_hub(model, weights):
    def confidence(margin, answer_facts):
        before, after = (Standing(1, 0, each, odds=each - 1) for each in (1, margin))
        backdrop = Backdrop(Row(0, 0, 1), {}, [], popularity=0 if answer_facts > 1000 else -2)
        features = Features.of(Effect(before, after, before, answer_facts), Edit(), backdrop, scale=1)
        return sigmoid(-log_odds_of_first(features, replace(model, confidence={}), weights))

    assert confidence(1, 10) < 0.5 < confidence(-0.2, 10) < HIGH < confidence(-4, 10)
    assert confidence(-4, 5000) < 0.5


def test_worked_relevances():
    assert effect(1, 7, -0.8).worsening == pytest.approx(6.6900, abs=1e-4)
    improvements = [effect(*each).improvement for each in [(11, 1, 2), (21, 16, 1), (20, 1, 1), (20, 10, 1), (2, 1, 1)]]
    assert improvements == pytest.approx([0.9892, 0.2729, 0.9866, 0.5366, 0.8655], abs=1e-4)


def test_a_hub_s_sampled_totals_are_near_the_exact_ones(towns, model, monkeypatch):
    hub = int(towns.stated.degrees.argmax())
    rows = towns.stated.rows_about(hub)
    asked = rows[:, [2, 1]] ^ [0, 1], rows[:, 0], np.full(len(rows), len(rows))
    exact = totals.Totals(model.network, exact=True).of(*asked)
    for name, value in (("_MOST_SCORES", 0), ("_LONGEST", 60), ("_SAMPLED", 60)):
        monkeypatch.setattr(totals, name, value)
    errors = (totals.Totals(model.network, exact=False).of(*asked) - exact).abs()
    assert 0 < errors.mean() < 0.2
