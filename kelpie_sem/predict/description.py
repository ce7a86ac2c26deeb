"""From links that are given by ids to predictions: their ranks, probabilities, proofs and reasons."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from kelpie_sem.errors import check_range
from kelpie_sem.kg.index import Row, as_array
from kelpie_sem.kg.roles import Side
from kelpie_sem.models.scoring.evidence import Evidence
from kelpie_sem.models.scoring.ranking import rank_rows
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.predict.chances import Chances
from kelpie_sem.predict.pending import AT_ONCE, Answerer, Unanswerable
from kelpie_sem.predict.prediction import Prediction
from kelpie_sem.progress import Advance
from kelpie_sem.reasons.finder import MOST_REASONS, ReasonFinder, Reasons
from kelpie_sem.reasons.reason import Sufficiency
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.relevance.post_training.estimator import PostTraining
from kelpie_sem.relevance.question import Question
from kelpie_sem.rules.restrictions import Restrictions
from kelpie_sem.semantics.reasoner import Reasoner


class Link(NamedTuple):
    row: Row
    is_weighed: bool = False  # whether choosing it has settled its probability
    probability: float | None = None


class Describer(Answerer[Link, Prediction]):
    """Ranks are against the entities `among`, or else against all."""

    item_type = Prediction
    part_size = 8 * AT_ONCE

    def __init__(
        self,
        reasoner: Reasoner,
        model: TrainedModel,
        reasons: int,
        among: NDArray[np.bool_] | None,
        evidence: Evidence | None = None,
    ) -> None:
        check_range(0, MOST_REASONS, reasons=reasons)
        self.reasoner = reasoner
        self.model = model
        self.keywords = {"reasons": reasons, "among": among}
        self.doing = "Finding the reasons" if reasons else "Weighing the evidence"
        self._reasons = reasons
        self._among = among
        self._evidence = evidence or Evidence(reasoner.kg, model.network)
        self._chances = Chances(reasoner, model.calibration, self._evidence)

    def weighed(self, links: list[Link]) -> list[Link]:
        further = iter(self._chances.of([link.row for link in links if not link.is_weighed]))
        return [link if link.is_weighed else Link(link.row, True, next(further)) for link in links]

    def identity(self) -> object:
        return [self._reasons, None if self._among is None else np.flatnonzero(self._among).tolist()]

    def _unanswered(self, unknown: Unanswerable) -> Prediction:
        return Prediction(unknown.triple, note=unknown.reason, side=unknown.side)

    def _answer_together(self, asked: list[Link], advance: Advance) -> list[Prediction]:
        rows = [link.row for link in asked]
        ranks, scores = rank_rows(self.model.network, as_array(rows), self.reasoner.kg.known, among=self._among)
        columns = self.weighed(asked), ranks.tolist(), scores.tolist(), self._verdicts(rows)
        predictions = list(map(self._prediction, *columns, strict=True))
        if self._reasons:
            found = self._reasons_for(rows)
            predictions = [
                replace(each, because=because, is_popular=enough.verdict is Sufficiency.POPULAR)
                for each, (because, enough) in zip(predictions, found, strict=True)
            ]
        advance(len(rows))
        return [replace(each, labels=self.reasoner.label.all(each.terms())) for each in predictions]

    def _reasons_for(self, rows: list[Row]) -> list[Reasons]:
        kg, network = self.reasoner.kg, self.model.network
        engine = RelevanceEngine(kg, network, PostTraining(kg, network))  # a new one, so that no earlier batch matters
        finder = ReasonFinder(self.reasoner, self.model, engine, self._evidence.miner, self._reasons)
        return finder.find(list(map(Question, rows)), [Restrictions()] * len(rows))

    def _verdicts(self, rows: list[Row]) -> list[bool | None]:
        if calibration := self.model.calibration:
            return list(calibration.classify(self.model.network, as_array(row.fact for row in rows)).tolist())
        return [None] * len(rows)

    def _prediction(self, link: Link, rank: int, score: float, plausible: bool | None) -> Prediction:
        entailment = self.reasoner.judge(link.row)
        note, side = self.model.caveat, Side.of(link.row.role)
        return Prediction(entailment.triple, score, rank, link.probability, plausible, entailment, note, side=side)
