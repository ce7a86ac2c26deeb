import numpy as np
import pytest
import torch
from pykeen.evaluation import RankBasedEvaluator
from pykeen.models import NodePiece
from pykeen.pipeline import pipeline
from pykeen.triples import TriplesFactory

import kelpie_sem
from kelpie_sem import KelpieError
from kelpie_sem.models.foreign.pykeen import PyKEENModel

pytestmark = pytest.mark.filterwarnings("ignore")


def factories(kg, inverse):
    train, test = (np.array([kg.triple(fact) for fact in facts]) for facts in (kg.facts, kg.test))
    ids = {"entity_to_id": {term: i for i, term in enumerate(kg.entities.terms[::-1])}}  # unlike ours
    training = TriplesFactory.from_labeled_triples(train, create_inverse_triples=inverse, **ids)
    return training, TriplesFactory.from_labeled_triples(test, relation_to_id=training.relation_to_id, **ids)


def trained(kg, name, inverse, epochs, **model):
    training, testing = factories(kg, inverse)
    return testing, pipeline(
        training=training,
        testing=testing,
        model=name,
        model_kwargs={"embedding_dim": 16, **model},
        optimizer_kwargs={"lr": 0.03},
        training_kwargs={"num_epochs": epochs, "batch_size": 256},
        random_seed=0,
        device="cpu",
        use_tqdm=False,
    )


@pytest.mark.parametrize(
    ("name", "inverse", "options", "has_twin"),
    [
        ("RotatE", False, {}, True),
        ("RotatE", True, {}, True),
        ("TransE", False, {}, True),
        ("TransE", False, {"scoring_fct_norm": 2}, True),
        ("TransE", True, {"scoring_fct_norm": 2, "power_norm": True}, False),
        ("ComplEx", False, {}, True),
        ("DistMult", True, {}, True),
        ("ConvE", True, {}, False),
        ("TransR", False, {}, False),
        ("SimplE", False, {}, False),
    ],
)
def test_our_ranks_are_pykeen_s_own(towns, name, inverse, options, has_twin, tmp_path):
    testing, result = trained(towns, name, inverse, epochs=3, **options)
    result.save_to_directory(tmp_path)
    evaluator = RankBasedEvaluator(clear_on_finalize=False)
    evaluator.evaluate(
        result.model, testing.mapped_triples, additional_filter_triples=[result.training.mapped_triples], use_tqdm=False
    )
    for model in (kelpie_sem.from_pykeen(towns, tmp_path, trust_pickle=True), kelpie_sem.from_pykeen(towns, result)):
        assert isinstance(model.network, PyKEENModel) != has_twin
        for side, theirs in (("object", "tail"), ("subject", "head")):
            ours = [each.rank for each in kelpie_sem.Predictor(towns, model).rank(testing.triples, side)]
            assert ours == np.concatenate(evaluator.ranks[theirs, "pessimistic"]).tolist()


def test_a_pykeen_model_is_explained_and_its_pickle_needs_trust(towns, towns_files, citizens, cli, tmp_path):
    _, result = trained(towns, "RotatE", False, epochs=40)
    model = kelpie_sem.from_pykeen(towns, result.model, result.training)
    found = kelpie_sem.Explainer(towns, model, method="k1").explain_all(citizens)
    assert np.mean([each.facts[0].triple.predicate.endswith("bornIn") for each in found if each.rank == 1]) > 0.8
    with pytest.raises(KelpieError, match="cannot be retrained"):
        kelpie_sem.Evaluator(towns, model).evaluate(found)
    with pytest.raises(KelpieError, match="trained on other facts"):
        kelpie_sem.from_pykeen(towns.with_facts(towns.facts[1:]), result)

    result.save_to_directory(tmp_path)
    assert cli("explain", *towns_files, "--model", tmp_path, "--trust-pickle", "--format", "json").json["explanations"]
    with pytest.MonkeyPatch.context() as patch:
        patch.delattr(torch, "load")
        assert "--trust-pickle" in cli("explain", *towns_files, "--model", tmp_path).error


def test_other_architectures_are_refused_by_name(towns):
    training, _ = factories(towns, inverse=True)
    with pytest.raises(KelpieError, match="NodePiece cannot be explained"):
        kelpie_sem.from_pykeen(towns, NodePiece(triples_factory=training, random_seed=0), training)
