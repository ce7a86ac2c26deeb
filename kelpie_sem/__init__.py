"""Why does an embedding model predict this link?

    kg = kelpie_sem.load("kg.ttl")
    model = kelpie_sem.train(kg, "complex", seed=0)
    explainer = kelpie_sem.Explainer(kg, model, method="kelpie++")
    print(explainer.explain(("ex:Ada", "ex:nationality", "ex:UK")))

Each name is imported on first use, so that what needs no model does not wait for torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

from kelpie_sem.errors import KelpieError
from kelpie_sem.version import VERSION

if TYPE_CHECKING:
    from kelpie_sem.evaluation.evaluator import Evaluator as Evaluator
    from kelpie_sem.evaluation.measures import Evaluation as Evaluation
    from kelpie_sem.explain.codec import read_explanations as read_explanations
    from kelpie_sem.explain.explainer import Explainer as Explainer
    from kelpie_sem.explain.explanation import Explanation as Explanation
    from kelpie_sem.explain.options import Options as Options
    from kelpie_sem.kg.graph import KnowledgeGraph as KnowledgeGraph
    from kelpie_sem.kg.graph import Triple as Triple
    from kelpie_sem.kg.graph import load as load
    from kelpie_sem.kg.triple_lists import read_triples as read_triples
    from kelpie_sem.modelling import from_pykeen as from_pykeen
    from kelpie_sem.modelling import train as train
    from kelpie_sem.models.saving import load_model as load_model
    from kelpie_sem.models.scoring.similarity import Similarity as Similarity
    from kelpie_sem.models.trained import TrainedModel as TrainedModel
    from kelpie_sem.predict.predictor import Prediction as Prediction
    from kelpie_sem.predict.predictor import Predictor as Predictor
    from kelpie_sem.records.records import Records as Records
    from kelpie_sem.records.store import RecordStore as RecordStore
    from kelpie_sem.report.documents import explanations_json as explanations_json
    from kelpie_sem.report.html import evaluation_html as evaluation_html
    from kelpie_sem.report.html import explanations_html as explanations_html
    from kelpie_sem.semantics.inspection import inspect as inspect
    from kelpie_sem.semantics.quotient import quotient_graph as quotient_graph
    from kelpie_sem.semantics.reasoner import Reasoner as Reasoner
    from kelpie_sem.study.run import run_study as run_study

_HOMES = {
    "Evaluation": "evaluation.measures",
    "Evaluator": "evaluation.evaluator",
    "Explainer": "explain.explainer",
    "Explanation": "explain.explanation",
    "KnowledgeGraph": "kg.graph",
    "Options": "explain.options",
    "Prediction": "predict.predictor",
    "Predictor": "predict.predictor",
    "Reasoner": "semantics.reasoner",
    "RecordStore": "records.store",
    "Records": "records.records",
    "Similarity": "models.scoring.similarity",
    "TrainedModel": "models.trained",
    "Triple": "kg.graph",
    "evaluation_html": "report.html",
    "explanations_html": "report.html",
    "explanations_json": "report.documents",
    "from_pykeen": "modelling",
    "inspect": "semantics.inspection",
    "load": "kg.graph",
    "load_model": "models.saving",
    "quotient_graph": "semantics.quotient",
    "read_explanations": "explain.codec",
    "read_triples": "kg.triple_lists",
    "run_study": "study.run",
    "train": "modelling",
}

__version__ = VERSION
__all__ = ["KelpieError"]
__all__ += _HOMES


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f".{_HOMES[name]}", __name__), name)


def __dir__() -> list[str]:
    return sorted(__all__)
