"""The work that the explorer has done in other processes. A reasoner cannot be sent there, and so goes by name."""

from typing import NamedTuple

from kelpie_sem.curation.auditing import audit
from kelpie_sem.curation.learnt import LearntRules
from kelpie_sem.curation.survey import learnt_rules
from kelpie_sem.curation.suspect import Suspects
from kelpie_sem.explain.explanation import Outcome
from kelpie_sem.explain.outcomes import outcome_of
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Row
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.predict.prediction import Predictions
from kelpie_sem.predict.predictor import Predictor
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.relevance.question import Question
from kelpie_sem.relevance.retraining import Retrain, Retraining
from kelpie_sem.semantics.reasoner import Reasoner

LISTED = 200


class Retrained(NamedTuple):
    control: Outcome  # under the new seed, with no edit
    edited: Outcome


class SlowWork(NamedTuple):
    kg: KnowledgeGraph
    model: TrainedModel
    reasoner: str

    def predict(self, relation: str | None) -> Predictions:
        return Predictor(self.kg, self.model, reasoner=self._reasoner()).new_links(LISTED, relation=relation)

    def audit(self, relation: str | None) -> Suspects:
        return audit(self.kg, self.model, LISTED, relation=relation, reasoner=self._reasoner())

    def rules(self, relation: str | None) -> LearntRules:
        return learnt_rules(self.kg, self.model, relation, reasoner=self._reasoner())

    def retrained(self, row: Row, edit: Edit, retrain: Retrain | None) -> Retrained:
        """A user's function may not be fit to send to a process, so the other work goes without it."""
        retraining = Retraining(self.kg, self.model, seed=self.model.settings.seed + 1, retrain=retrain)
        ((effect,),) = RelevanceEngine(self.kg, self.model.network, retraining).effects([Question(row)], [[edit]])
        return Retrained(outcome_of(self.kg, effect.before), outcome_of(self.kg, effect.after))

    def _reasoner(self) -> Reasoner:
        return Reasoner(self.kg, self.reasoner)
