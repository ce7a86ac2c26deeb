"""How likely a prediction is to be true."""

from collections.abc import Sequence

import numpy as np

from kelpie_sem.kg.index import Ids, Row, as_array, reversed_rows
from kelpie_sem.models.scoring.evidence import Evidence
from kelpie_sem.models.scoring.probability import TYPICAL, Calibration
from kelpie_sem.models.scoring.ranking import hide_known, score_queries
from kelpie_sem.semantics.atoms import property_of
from kelpie_sem.semantics.reasoner import Reasoner

_BY_LOGIC = {"entailed": 1.0, "contradicted": 0.0, "stated": None}  # a model cannot judge what it was trained on


class Chances:
    """The ontology has the first word, and the model's calibration the rest."""

    def __init__(self, reasoner: Reasoner, calibration: Calibration | None, evidence: Evidence) -> None:
        self._reasoner = reasoner
        self._calibration = calibration or TYPICAL
        self._evidence = evidence
        self.are_known = calibration is not None
        kg, schema = reasoner.kg, reasoner.schema
        uppers = (schema.over(property_of(kg, role)) for role in range(kg.stated.role_count))
        self._is_functional = np.array([not schema.functional.keys().isdisjoint(own) for own in uppers])

    def of(self, rows: Sequence[Row]) -> list[float | None]:
        """Return None where it is unknown: for a stated fact, and for a model that was never validated."""
        statuses = [self._reasoner.status(row) for row in rows]
        open_rows = [row for row, status in zip(rows, statuses, strict=True) if status not in _BY_LOGIC]
        by_model: dict[Row, float] = {}
        if self.are_known:
            by_model = dict(zip(open_rows, self.by_model(as_array(open_rows)).tolist(), strict=True))
        return [_BY_LOGIC.get(status, by_model.get(row)) for row, status in zip(rows, statuses, strict=True)]

    def by_model(self, rows: Ids) -> np.ndarray:
        """Unless they `are_known`, these are by typical weights, and only good for putting links in order.

        Where the ontology allows one answer, a link is no likelier than it is that a likelier first answer is false.
        """
        chances = self._calibration.probabilities(self._evidence, rows)
        if not self._calibration.weights:  # a model that 0.1.0 saved keeps the probabilities that it gave
            return chances
        for asked in (rows, reversed_rows(rows)):
            positions, rivals = self._exclusive_rivals(asked)
            of_rivals = self._calibration.probabilities(self._evidence, rivals)
            own = chances[positions]
            chances[positions] = np.where(of_rivals > own, np.minimum(own, 1 - of_rivals), own)
        return chances

    def _exclusive_rivals(self, rows: Ids) -> tuple[Ids, Ids]:
        """Return the positions of the functional rows whose query has another first answer, and the rows of those."""
        network, stated = self._evidence.network, self._reasoner.kg.stated
        positions = np.flatnonzero(self._is_functional[rows[:, 1]])
        rivals = rows[positions]
        for part, scores in score_queries(network, rivals):
            hide_known(network, scores, rivals[part], stated)
            rivals[part, 2] = scores.argmax(1).cpu().numpy()
        differs = np.flatnonzero(rivals[:, 2] != rows[positions, 2])
        kept = [i for i in differs.tolist() if self._reasoner.status(Row(*rivals[i].tolist())) == "open"]
        return positions[kept], rivals[kept]
