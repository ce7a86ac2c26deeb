"""All that the explorer's requests share. Nothing in it belongs to one tab: what a tab looks at is in its address."""

import os
from collections.abc import Sequence
from functools import cache, lru_cache

from kelpie_sem.explain.explainer import Explainer
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.explorer import addresses
from kelpie_sem.explorer.decisions import Decisions
from kelpie_sem.explorer.jobs import Jobs
from kelpie_sem.explorer.lookup import Lookup
from kelpie_sem.explorer.slow_work import SlowWork
from kelpie_sem.explorer.stores import Stores
from kelpie_sem.kg.index import Row
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.predict.prediction import Predictions
from kelpie_sem.predict.predictor import Predictor
from kelpie_sem.relevance.retraining import Retrain
from kelpie_sem.report import what_if_sentences
from kelpie_sem.report.templating import Templates
from kelpie_sem.semantics.reasoner import Reasoner
from kelpie_sem.version import signature

_NEW_LINKS = 6  # of one entity


class Workspace:
    def __init__(
        self,
        reasoner: Reasoner,
        model: TrainedModel,
        decisions: Decisions,
        records: Sequence[str | os.PathLike[str]],
        retrain: Retrain | None,
        query_seconds: float,
    ) -> None:
        self.kg = kg = reasoner.kg
        self.reasoner, self.model, self.decisions = reasoner, model, decisions
        self.label = reasoner.label
        self.explainer = Explainer(kg, model, reasoner=reasoner)
        self.predictor = Predictor(kg, model, reasoner=reasoner)
        self.lookup = Lookup(kg)
        self.jobs = Jobs()
        self.slow = SlowWork(kg, model, reasoner.name)
        self.retrain = retrain
        self.can_retrain = retrain is not None or not model.is_foreign
        self.stores = Stores(kg, model, records, query_seconds)
        self.relations = sorted(self.label.all(kg.relations.terms).items(), key=lambda item: item[1].casefold())
        self.new_links = lru_cache(maxsize=256)(self._new_links)
        self._explainers = cache(lambda method: self.explainer.with_options(method=method))
        self._explanations: dict[tuple[Row, str, str | None], Explanation] = {}
        self.templates = Templates(addresses.entity, ["explorer/explorer.js"], served=True)
        self.templates.share(
            work=self,
            at=addresses,
            what_ifs=what_if_sentences,
            signature=signature("serve"),
            graph=kg.name,
            model=model,
        )

    def explanation(self, row: Row, method: str, rather_than: str | None) -> Explanation:
        if (key := (row, method, rather_than)) not in self._explanations:
            explainer = self.explainer if method == self.explainer.options.method else self._explainers(method)
            if rather_than:
                explainer = explainer.with_options(rather_than=rather_than)
            (made,) = explainer.explain_rows([row])
            if self._explanations.setdefault(key, made) is made:
                self.stores.explanations.append(made)
        return self._explanations[key]

    def explained(self, row: Row) -> Explanation | None:
        """Return the row's default explanation, if it has been made."""
        return self._explanations.get((row, self.explainer.options.method, None))

    def _new_links(self, entity: str) -> Predictions:
        return self.predictor.new_links(_NEW_LINKS, about=entity)
