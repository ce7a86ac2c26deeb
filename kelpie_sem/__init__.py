"""Why does an embedding model predict this link?

    kg = kelpie_sem.load("kg.ttl")
    model = kelpie_sem.train(kg, "complex", seed=0)
    explainer = kelpie_sem.Explainer(kg, model, method="kelpie++")
    print(explainer.explain(("ex:Ada", "ex:nationality", "ex:UK")))

Each name is imported on first use, so that what needs no model does not wait for torch.
"""

from kelpie_sem.errors import KelpieError as KelpieError
from kelpie_sem.version import VERSION
lazy from kelpie_sem.cache import Cache as Cache
lazy from kelpie_sem.curation.auditing import audit as audit
lazy from kelpie_sem.curation.learnt import LearntRule as LearntRule
lazy from kelpie_sem.curation.survey import learnt_rules as learnt_rules
lazy from kelpie_sem.curation.suspect import Suspect as Suspect
lazy from kelpie_sem.evaluation.evaluator import PROTOCOLS as PROTOCOLS
lazy from kelpie_sem.evaluation.evaluator import Evaluator as Evaluator
lazy from kelpie_sem.evaluation.explained_model import explained_model as explained_model
lazy from kelpie_sem.evaluation.measures import Evaluation as Evaluation
lazy from kelpie_sem.explain.codec import read_explanations as read_explanations
lazy from kelpie_sem.explain.context import Context as Context
lazy from kelpie_sem.explain.explainer import Explainer as Explainer
lazy from kelpie_sem.explain.explanation import EditKind as EditKind
lazy from kelpie_sem.explain.explanation import Explanation as Explanation
lazy from kelpie_sem.explain.explanation import Verdict as Verdict
lazy from kelpie_sem.explain.methods.base import Found as Found
lazy from kelpie_sem.explain.methods.base import Method as Method
lazy from kelpie_sem.explain.methods.registry import METHODS as METHODS
lazy from kelpie_sem.explain.options import Options as Options
lazy from kelpie_sem.explain.stored_options import read_options as read_options
lazy from kelpie_sem.explain.trials import Trial as Trial
lazy from kelpie_sem.explorer.server import Explorer as Explorer
lazy from kelpie_sem.kg.extension import extended as extended
lazy from kelpie_sem.kg.graph import KnowledgeGraph as KnowledgeGraph
lazy from kelpie_sem.kg.loading import load as load
lazy from kelpie_sem.kg.terms import Triple as Triple
lazy from kelpie_sem.kg.triple_lists import read_rejected as read_rejected
lazy from kelpie_sem.kg.triple_lists import read_review as read_review
lazy from kelpie_sem.kg.triple_lists import read_triples as read_triples
lazy from kelpie_sem.modelling import from_pykeen as from_pykeen
lazy from kelpie_sem.modelling import from_vectors as from_vectors
lazy from kelpie_sem.modelling import is_model_path as is_model_path
lazy from kelpie_sem.modelling import open_model as open_model
lazy from kelpie_sem.modelling import train as train
lazy from kelpie_sem.modelling import with_fitted_confidence as with_fitted_confidence
lazy from kelpie_sem.models.foreign.splitting import split_as_in as split_as_in
lazy from kelpie_sem.models.loading import load_model as load_model
lazy from kelpie_sem.models.scoring.similarity import Similarity as Similarity
lazy from kelpie_sem.models.trained import TrainedModel as TrainedModel
lazy from kelpie_sem.predict.prediction import Prediction as Prediction
lazy from kelpie_sem.predict.predictor import Predictor as Predictor
lazy from kelpie_sem.records.ontology import named_queries as named_queries
lazy from kelpie_sem.records.records import Records as Records
lazy from kelpie_sem.records.store import RecordStore as RecordStore
lazy from kelpie_sem.relevance.edits import Edit as Edit
lazy from kelpie_sem.relevance.estimator import Estimate as Estimate
lazy from kelpie_sem.relevance.estimator import Estimator as Estimator
lazy from kelpie_sem.relevance.post_training.estimator import PostTraining as PostTraining
lazy from kelpie_sem.relevance.question import Filter as Filter
lazy from kelpie_sem.relevance.question import Mode as Mode
lazy from kelpie_sem.relevance.question import Question as Question
lazy from kelpie_sem.relevance.retraining import Retraining as Retraining
lazy from kelpie_sem.report.documents import explanations_json as explanations_json
lazy from kelpie_sem.report.formats import render as render
lazy from kelpie_sem.report.formats import render_pieces as render_pieces
lazy from kelpie_sem.report.html import evaluation_html as evaluation_html
lazy from kelpie_sem.report.html import explanations_html as explanations_html
lazy from kelpie_sem.semantics.inspection import inspect as inspect
lazy from kelpie_sem.semantics.quotient import quotient_graph as quotient_graph
lazy from kelpie_sem.semantics.reasoner import Reasoner as Reasoner
lazy from kelpie_sem.study.run import run_study as run_study
lazy from kelpie_sem.study.streaming import stream as stream
lazy from kelpie_sem.supposing import suppose as suppose

__all__ = [name for name in globals() if not name.startswith("_") and name not in ("VERSION", "errors", "version")]
__version__ = VERSION
