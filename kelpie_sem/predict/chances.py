"""How likely a prediction is to be true."""

from collections.abc import Sequence

import numpy as np

from kelpie_sem.kg.index import Ids, Row, as_array
from kelpie_sem.models.scoring.evidence import Evidence
from kelpie_sem.models.scoring.probability import TYPICAL
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.semantics.reasoner import Reasoner

_BY_LOGIC = {"entailed": 1.0, "contradicted": 0.0, "stated": None}  # a model cannot judge what it was trained on


class Chances:
    """The ontology has the first word, and the model's calibration the rest."""

    def __init__(self, reasoner: Reasoner, model: TrainedModel, evidence: Evidence) -> None:
        self._reasoner = reasoner
        self._calibration = model.calibration
        self._evidence = evidence
        self.are_known = bool(model.calibration)

    def by_model(self, rows: Ids) -> np.ndarray:
        """Unless they `are_known`, these are by typical weights, and only good for putting links in order."""
        return (self._calibration or TYPICAL).probabilities(self._evidence, rows)

    def of(self, rows: Sequence[Row]) -> list[float | None]:
        """Return None where it is unknown: for a stated fact, and for a model that was never validated."""
        statuses = [self._reasoner.status(row) for row in rows]
        open_rows = [row for row, status in zip(rows, statuses, strict=True) if status not in _BY_LOGIC]
        by_model: dict[Row, float] = {}
        if self.are_known:
            by_model = dict(zip(open_rows, self.by_model(as_array(open_rows)).tolist(), strict=True))
        return [_BY_LOGIC.get(status, by_model.get(row)) for row, status in zip(rows, statuses, strict=True)]
