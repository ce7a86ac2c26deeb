"""Why does an embedding model predict this link?

    kg = kelpie_sem.load("kg.ttl")
    model = kelpie_sem.train(kg, "complex", seed=0)
    explainer = kelpie_sem.Explainer(kg, model, method="kelpie++")
    print(explainer.explain(("ex:Ada", "ex:nationality", "ex:UK")))

Each name is imported on first use, so that what needs no model does not wait for torch.
"""

import importlib
from typing import TYPE_CHECKING, Any

from .errors import KelpieError
from .version import VERSION

if TYPE_CHECKING:
    from .evaluation.evaluator import Evaluator as Evaluator
    from .evaluation.measures import Evaluation as Evaluation
    from .explain.codec import read_explanations as read_explanations
    from .explain.explainer import Explainer as Explainer
    from .explain.explanation import Explanation as Explanation
    from .explain.methods import Options as Options
    from .kg.graph import KnowledgeGraph as KnowledgeGraph
    from .kg.graph import Triple as Triple
    from .kg.graph import load as load
    from .kg.triple_lists import read_triples as read_triples
    from .models.store import load_model as load_model
    from .models.trained import TrainedModel as TrainedModel
    from .prediction import Prediction as Prediction
    from .prediction import Predictor as Predictor
    from .records.records import Records as Records
    from .records.store import RecordStore as RecordStore
    from .report.documents import explanations_json as explanations_json
    from .report.html import evaluation_html as evaluation_html
    from .report.html import explanations_html as explanations_html
    from .semantics.inspection import inspect as inspect
    from .semantics.quotient import quotient_graph as quotient_graph
    from .semantics.reasoner import Reasoner as Reasoner
    from .similarity import Similarity as Similarity
    from .study.run import run_study as run_study
    from .training import from_pykeen as from_pykeen
    from .training import train as train

_HOMES = {
    "Evaluation": "evaluation.measures",
    "Evaluator": "evaluation.evaluator",
    "Explainer": "explain.explainer",
    "Explanation": "explain.explanation",
    "KnowledgeGraph": "kg.graph",
    "Options": "explain.methods",
    "Prediction": "prediction",
    "Predictor": "prediction",
    "Reasoner": "semantics.reasoner",
    "RecordStore": "records.store",
    "Records": "records.records",
    "Similarity": "similarity",
    "TrainedModel": "models.trained",
    "Triple": "kg.graph",
    "evaluation_html": "report.html",
    "explanations_html": "report.html",
    "explanations_json": "report.documents",
    "from_pykeen": "training",
    "inspect": "semantics.inspection",
    "load": "kg.graph",
    "load_model": "models.store",
    "quotient_graph": "semantics.quotient",
    "read_explanations": "explain.codec",
    "read_triples": "kg.triple_lists",
    "run_study": "study.run",
    "train": "training",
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
