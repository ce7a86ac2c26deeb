"""Results as JSON documents."""

import json
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from kelpie_sem.explain.codec import FORMAT, entailment_to_json, to_json
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.version import signature

if TYPE_CHECKING:
    from kelpie_sem.models.trained import TrainedModel
    from kelpie_sem.predict.predictor import Prediction


def document(command: str, content: Mapping[str, Any]) -> str:
    """Return a versioned document with each key, and each entry of a list or a table, on a line of its own."""

    def compact(value: Any) -> str:
        return json.dumps(value, ensure_ascii=False, allow_nan=False)

    def spread(value: Any) -> str:
        if isinstance(value, list) and value:
            return "[\n  " + ",\n  ".join(map(compact, value)) + "\n ]"
        if isinstance(value, dict) and value:
            return "{\n  " + ",\n  ".join(f"{compact(key)}: {compact(item)}" for key, item in value.items()) + "\n }"
        return compact(value)

    whole = {"format": FORMAT, "generator": signature(command), **content}
    return "{\n " + ",\n ".join(f"{compact(key)}: {spread(value)}" for key, value in whole.items()) + "\n}"


def model_json(model: "TrainedModel") -> dict[str, Any]:
    return {
        "graph": model.trained_on.fingerprint,
        "settings": asdict(model.settings),
        "valid": model.valid,
        "held_out": model.held_out,
        "fidelity": model.fidelity,
    }


def explanations_json(explanations: Sequence[Explanation], model: "TrainedModel") -> str:
    """Return what `explain --format json` writes."""
    return document("explain", {"model": model_json(model), "explanations": list(map(to_json, explanations))})


def predictions_json(predictions: Sequence["Prediction"], model: "TrainedModel") -> str:
    entries = [
        {
            "triple": each.triple,
            "score": each.score,
            "rank": each.rank,
            "probability": each.probability,
            "plausible": each.plausible,
        }
        | ({"note": each.note} if each.note else {"entailment": entailment_to_json(each.entailment)})
        for each in predictions
    ]
    return document("predict", {"model": model_json(model), "predictions": entries})


def training_json(model: "TrainedModel", test: Mapping[str, Any] | None) -> str:
    return document("train", {"epochs": model.settings.epochs, **model_json(model), "test": test})
