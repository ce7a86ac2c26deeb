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
    from kelpie_sem.cache import Cache as Cache
    from kelpie_sem.curation.auditing import audit as audit
    from kelpie_sem.curation.learnt import LearntRule as LearntRule
    from kelpie_sem.curation.survey import learnt_rules as learnt_rules
    from kelpie_sem.curation.suspect import Suspect as Suspect
    from kelpie_sem.evaluation.evaluator import PROTOCOLS as PROTOCOLS
    from kelpie_sem.evaluation.evaluator import Evaluator as Evaluator
    from kelpie_sem.evaluation.explained_model import explained_model as explained_model
    from kelpie_sem.evaluation.measures import Evaluation as Evaluation
    from kelpie_sem.explain.codec import read_explanations as read_explanations
    from kelpie_sem.explain.context import Context as Context
    from kelpie_sem.explain.explainer import Explainer as Explainer
    from kelpie_sem.explain.explanation import EditKind as EditKind
    from kelpie_sem.explain.explanation import Explanation as Explanation
    from kelpie_sem.explain.explanation import Verdict as Verdict
    from kelpie_sem.explain.methods.base import Found as Found
    from kelpie_sem.explain.methods.base import Method as Method
    from kelpie_sem.explain.methods.registry import METHODS as METHODS
    from kelpie_sem.explain.options import Options as Options
    from kelpie_sem.explain.stored_options import read_options as read_options
    from kelpie_sem.explain.trials import Trial as Trial
    from kelpie_sem.explorer.server import Explorer as Explorer
    from kelpie_sem.kg.extension import extended as extended
    from kelpie_sem.kg.graph import KnowledgeGraph as KnowledgeGraph
    from kelpie_sem.kg.loading import load as load
    from kelpie_sem.kg.terms import Triple as Triple
    from kelpie_sem.kg.triple_lists import read_rejected as read_rejected
    from kelpie_sem.kg.triple_lists import read_review as read_review
    from kelpie_sem.kg.triple_lists import read_triples as read_triples
    from kelpie_sem.modelling import from_pykeen as from_pykeen
    from kelpie_sem.modelling import from_vectors as from_vectors
    from kelpie_sem.modelling import is_model_path as is_model_path
    from kelpie_sem.modelling import open_model as open_model
    from kelpie_sem.modelling import train as train
    from kelpie_sem.modelling import with_fitted_confidence as with_fitted_confidence
    from kelpie_sem.models.foreign.splitting import split_as_in as split_as_in
    from kelpie_sem.models.loading import load_model as load_model
    from kelpie_sem.models.scoring.similarity import Similarity as Similarity
    from kelpie_sem.models.trained import TrainedModel as TrainedModel
    from kelpie_sem.predict.prediction import Prediction as Prediction
    from kelpie_sem.predict.predictor import Predictor as Predictor
    from kelpie_sem.records.ontology import named_queries as named_queries
    from kelpie_sem.records.records import Records as Records
    from kelpie_sem.records.store import RecordStore as RecordStore
    from kelpie_sem.relevance.edits import Edit as Edit
    from kelpie_sem.relevance.estimator import Estimate as Estimate
    from kelpie_sem.relevance.estimator import Estimator as Estimator
    from kelpie_sem.relevance.post_training.estimator import PostTraining as PostTraining
    from kelpie_sem.relevance.question import Filter as Filter
    from kelpie_sem.relevance.question import Mode as Mode
    from kelpie_sem.relevance.question import Question as Question
    from kelpie_sem.relevance.retraining import Retraining as Retraining
    from kelpie_sem.report.documents import explanations_json as explanations_json
    from kelpie_sem.report.formats import render as render
    from kelpie_sem.report.formats import render_pieces as render_pieces
    from kelpie_sem.report.html import evaluation_html as evaluation_html
    from kelpie_sem.report.html import explanations_html as explanations_html
    from kelpie_sem.semantics.inspection import inspect as inspect
    from kelpie_sem.semantics.quotient import quotient_graph as quotient_graph
    from kelpie_sem.semantics.reasoner import Reasoner as Reasoner
    from kelpie_sem.study.run import run_study as run_study
    from kelpie_sem.study.streaming import stream as stream
    from kelpie_sem.supposing import suppose as suppose

_HOMES = {
    "Cache": "cache",
    "Context": "explain.context",
    "Edit": "relevance.edits",
    "EditKind": "explain.explanation",
    "Estimate": "relevance.estimator",
    "Estimator": "relevance.estimator",
    "Evaluation": "evaluation.measures",
    "Evaluator": "evaluation.evaluator",
    "Explainer": "explain.explainer",
    "Explanation": "explain.explanation",
    "Explorer": "explorer.server",
    "Filter": "relevance.question",
    "Found": "explain.methods.base",
    "KnowledgeGraph": "kg.graph",
    "LearntRule": "curation.learnt",
    "METHODS": "explain.methods.registry",
    "Method": "explain.methods.base",
    "Mode": "relevance.question",
    "Options": "explain.options",
    "PROTOCOLS": "evaluation.evaluator",
    "PostTraining": "relevance.post_training.estimator",
    "Prediction": "predict.prediction",
    "Predictor": "predict.predictor",
    "Question": "relevance.question",
    "Reasoner": "semantics.reasoner",
    "RecordStore": "records.store",
    "Records": "records.records",
    "Retraining": "relevance.retraining",
    "Similarity": "models.scoring.similarity",
    "Suspect": "curation.suspect",
    "TrainedModel": "models.trained",
    "Trial": "explain.trials",
    "Triple": "kg.terms",
    "Verdict": "explain.explanation",
    "audit": "curation.auditing",
    "evaluation_html": "report.html",
    "explained_model": "evaluation.explained_model",
    "explanations_html": "report.html",
    "explanations_json": "report.documents",
    "extended": "kg.extension",
    "from_pykeen": "modelling",
    "from_vectors": "modelling",
    "inspect": "semantics.inspection",
    "is_model_path": "modelling",
    "learnt_rules": "curation.survey",
    "load": "kg.loading",
    "load_model": "models.loading",
    "named_queries": "records.ontology",
    "open_model": "modelling",
    "quotient_graph": "semantics.quotient",
    "read_explanations": "explain.codec",
    "read_options": "explain.stored_options",
    "read_rejected": "kg.triple_lists",
    "read_review": "kg.triple_lists",
    "read_triples": "kg.triple_lists",
    "render": "report.formats",
    "render_pieces": "report.formats",
    "run_study": "study.run",
    "split_as_in": "models.foreign.splitting",
    "stream": "study.streaming",
    "suppose": "supposing",
    "train": "modelling",
    "with_fitted_confidence": "modelling",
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
