"""How likely a prediction is to be true."""

from collections.abc import Sequence

from kelpie_sem.kg.index import Row, as_array
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.semantics.reasoner import Reasoner

_BY_LOGIC = {"entailed": 1.0, "contradicted": 0.0, "stated": None}  # a model cannot judge what it was trained on


def probabilities(reasoner: Reasoner, model: TrainedModel, rows: Sequence[Row]) -> list[float | None]:
    """Return None where that is unknown: for a stated fact, and for a model that was never validated."""
    by_model = [None] * len(rows)
    if model.calibration:
        by_model = model.calibration.probabilities(model.network, as_array(rows), reasoner.kg.known).tolist()
    return [_BY_LOGIC.get(reasoner.judge(row).status, own) for row, own in zip(rows, by_model, strict=True)]
