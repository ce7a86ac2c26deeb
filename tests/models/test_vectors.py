"""The models here are trained and ranked by plain formulas, with nothing of the package."""

from dataclasses import replace

import numpy as np
import pytest
import torch

import kelpie_sem
from kelpie_sem import KelpieError, from_vectors


def halves(vectors):
    return torch.complex(*vectors.chunk(2, -1))


def turned(head, angles):
    return halves(head) * torch.polar(torch.ones_like(angles), angles)


SCORES = {
    "complex": lambda h, r, t: (halves(h) * halves(r) * halves(t).conj()).real.sum(-1),
    "distmult": lambda h, r, t: (h * r * t).sum(-1),
    "transe-l1": lambda h, r, t: -(h + r - t).abs().sum(-1),
    "transe-l2": lambda h, r, t: -(h + r - t).norm(dim=-1),
    "rotate": lambda h, r, t: -(turned(h, r) - halves(t)).abs().sum(-1),
}


@pytest.fixture(scope="module")
def small():
    facts = [(f"p{i}", "bornIn", f"t{i % 8}") for i in range(64)] + [(f"t{i}", "in", f"c{i % 4}") for i in range(8)]
    facts += [(f"p{i}", "citizenOf", f"c{i % 4}") for i in range(8, 64)]
    return kelpie_sem.load(facts, test=[(f"p{i}", "citizenOf", f"c{i % 4}") for i in range(8)])


def trained(kg, scoring, facts=None):
    random = torch.Generator().manual_seed(0)
    entities = (0.3 * torch.randn(len(kg.entities), 16, generator=random)).requires_grad_()
    relations = torch.randn(len(kg.relations), 8 if scoring == "rotate" else 16, generator=random).requires_grad_()
    optimiser, score = torch.optim.Adam([entities, relations], 0.05), SCORES[scoring]
    s, p, o = torch.from_numpy(kg.facts if facts is None else facts).T
    for _ in range(120):
        of_objects = score(entities[s, None], relations[p, None], entities)
        of_subjects = score(entities, relations[p, None], entities[o, None])
        loss = torch.nn.functional.cross_entropy(torch.cat([of_objects, of_subjects]), torch.cat([o, s]))
        optimiser.zero_grad()
        (loss + 0.01 * entities.square().mean()).backward()
        optimiser.step()
    return entities.detach(), relations.detach()


def ranks_by_formula(kg, scoring, entities, relations, triples):
    for s, p, o in map(kg.fact, triples):
        for scores, answer, known in (
            (SCORES[scoring](entities[s], relations[p], entities), o, kg.known.answers(s, 2 * p)),
            (SCORES[scoring](entities, relations[p], entities[o]), s, kg.known.answers(o, 2 * p + 1)),
        ):
            yield 1 + int((np.delete(scores.numpy(), [*known, answer]) >= float(scores[answer])).sum())


def ranks_of(kg, model, triples):
    by_side = [kelpie_sem.Predictor(kg, model).rank(triples, side) for side in ("object", "subject")]
    return [each.rank for pair in zip(*by_side, strict=True) for each in pair]


ASKED = [
    (f"p{i}", relation, f"{end}{i * 3 % 4}")
    for i in range(8)
    for relation, end in (("citizenOf", "c"), ("bornIn", "t"))
]


@pytest.mark.parametrize("scoring", SCORES)
def test_ranks_equal_the_source_s_in_any_order_of_the_rows(small, scoring):
    entities, relations = trained(small, scoring)
    order = np.random.default_rng(0).permutation(len(entities))
    names = np.array(small.entities.terms)[order]
    model = from_vectors(small, entities[order], relations, names, small.relations.terms, scoring)
    assert ranks_of(small, model, ASKED) == list(ranks_by_formula(small, scoring, entities, relations, ASKED))


def test_each_layout_of_complex_numbers_is_recognised(small):
    entities, relations = trained(small, "complex")
    wanted = list(ranks_by_formula(small, "complex", entities, relations, ASKED))
    for layout in (halves, lambda vectors: torch.view_as_real(halves(vectors)).flatten(1)):
        model = from_vectors(
            small, layout(entities), layout(relations), small.entities.terms, small.relations.terms, "complex"
        )
        assert ranks_of(small, model, ASKED) == wanted


def test_a_wrong_scoring_or_order_is_caught(small):
    entities, relations = trained(small, "transe-l2")
    names = small.entities.terms, small.relations.terms
    with pytest.raises(KelpieError, match="With --scoring transe-l"):
        from_vectors(small, entities, relations, *names, "distmult")
    with pytest.raises(KelpieError, match="do not give back the graph's facts"):
        from_vectors(small, entities.flip(0), relations, *names, "transe-l2")
    with pytest.raises(KelpieError, match="no vector for 1 entity"):
        from_vectors(small, entities[1:], relations, names[0][1:], names[1], "transe-l2")
    with pytest.raises(KelpieError, match="a row of real or complex numbers for each"):
        from_vectors(small, entities.T, relations, *names, "transe-l2")


def test_the_command_explains_vectors_from_a_file(small, cli, write, tmp_path):
    entities, relations = trained(small, "complex")
    arrays = {"entities": entities, "relations": relations, "relation_names": small.relations.terms}
    np.savez(tmp_path / "m.npz", entity_names=small.entities.terms, **arrays)
    path = write("kg.tsv", "".join("\t".join(small.triple(fact)) + "\n" for fact in small.facts))
    asked = "explain", path, "--model", tmp_path / "m.npz", "--triple", "p1", "citizenOf", "c1"
    assert "because p1 → bornIn → t1" in cli(*asked, "--scoring", "complex").out
    assert "--scoring" in cli(*asked).error
    np.savez(tmp_path / "m.npz", entity_names=np.array(small.entities.terms, dtype=object), **arrays)
    assert "dtype=str" in cli(*asked, "--scoring", "complex").error


def test_a_function_retrains_vectors_for_a_verification(small):
    names = small.entities.terms, small.relations.terms
    model = from_vectors(small, *trained(small, "distmult"), *names, "distmult")
    sizes = []

    def retrain(triples, seed):
        sizes.append(len(triples))
        return *trained(small, "distmult", np.array(list(map(small.fact, triples)))), *names

    explanation = kelpie_sem.Explainer(small, model, method="k1").explain(("p9", "bornIn", "t1"))
    (checked,) = kelpie_sem.Evaluator(small, model, retrain=retrain).verify([explanation])
    assert (sorted(sizes), len(checked.verification.edited)) == ([len(small.facts) - 1, len(small.facts)], 1)


def test_retrained_vectors_in_a_wrong_order_are_still_refused(small):
    names = small.entities.terms, small.relations.terms
    entities, relations = trained(small, "transe-l2")
    model = from_vectors(small, entities, relations, *names, "transe-l2")
    retraining = kelpie_sem.Retraining(
        small, model, retrain=lambda _facts, _seed: (entities.flip(0), relations, *names)
    )
    with pytest.raises(KelpieError, match="do not give back the graph's facts"):
        retraining.unedited()


def test_with_low_fidelity_the_graph_s_reasons_are_given_unchecked(towns, model, citizens):
    explanation = kelpie_sem.Explainer(towns, replace(model, fidelity=0.1), method="k1").explain(citizens[0])
    assert (explanation.because[0].kind, explanation.enough.confidence) == ("path", None)
    assert "not checked" in str(explanation)
    assert "leave out --model" in explanation.notes[0]
