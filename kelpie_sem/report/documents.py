"""Results as JSON documents. docs/formats.md describes the keys."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from pydantic_core import to_jsonable_python

from kelpie_sem.report.origin import Origin
from kelpie_sem.semantics.inspection import Inspection
from kelpie_sem.semantics.proof import Entailment, Violation
lazy from kelpie_sem.curation.learnt import LearntRules
lazy from kelpie_sem.curation.suspect import Suspects
lazy from kelpie_sem.evaluation.measures import Evaluation
lazy from kelpie_sem.explain.codec import to_json
lazy from kelpie_sem.explain.explanation import Explanation, explained_by
lazy from kelpie_sem.models.scoring.similarity import Likeness
lazy from kelpie_sem.models.trained import TrainedModel
lazy from kelpie_sem.predict.prediction import Prediction, left_out_of
lazy from kelpie_sem.report.list_sentences import doubts


def explanations_json(explanations: Sequence[Explanation], model: TrainedModel) -> str:
    """Return what `explain --format json` writes."""
    return "".join(explanations_document(explanations, Origin("explain", model=model)))


def explanations_document(explanations: Sequence[Explanation], origin: Origin) -> Iterator[str]:
    entries = map(to_json, explained_by(origin.model.identity, explanations))
    return origin.json_pieces({"model": _model(origin.model), "explanations": entries})


def evaluation_document(evaluation: Evaluation, origin: Origin) -> str:
    """Each value is nested under its protocol, its control or "net", and its filter."""
    content: dict[str, Any] = {"explanations": len(evaluation.explanations), "settings": evaluation.settings}
    for protocol, measures in evaluation.measures.items():
        for measure in measures:
            condition = {"explanation": [], "net": ["net"]}.get(measure.condition, ["controls", measure.condition])
            place = content
            for key in filter(None, [protocol, *condition, measure.filter]):
                place = place.setdefault(key, {})
            place[measure.metric] = measure.value
            if measure.interval:
                place[f"{measure.metric}_interval"] = measure.interval
    return origin.json({"model": _model(origin.model), **content})


def predictions_document(predictions: Sequence[Prediction], origin: Origin) -> Iterator[str]:
    labels: dict[str, str] = {}  # they come last, by when the entries have filled them in

    def entry(each: Prediction) -> dict[str, Any]:
        labels.update(each.labels)
        fields = to_jsonable_python(each, exclude={"labels", "entailment", *(() if each.note else ["note"])})
        return fields | ({"entailment": each.entailment.as_json()} if each.entailment else {})

    lists = {"predictions": map(entry, predictions), "left_out": left_out_of(predictions), "labels": labels}
    return origin.json_pieces({"model": _model(origin.model), **lists})


def suspects_document(suspects: Suspects, origin: Origin) -> str:
    entries = [
        to_jsonable_python(each, exclude={"labels", "violation"})
        | {"violation": each.violation and _violation(each.violation), "doubts": list(doubts(each))}
        for each in suspects
    ]
    labels = {term: label for each in suspects for term, label in each.labels.items()}
    return origin.json(
        {"judged": suspects.judged, "violations": suspects.violations, "suspects": entries, "labels": labels}
    )


def rules_document(found: LearntRules, origin: Origin) -> str:
    parts = {"rules": list(found), "relations": found.habits, "axioms": found.axioms, "labels": found.labels}
    return origin.json({"model": _model(origin.model), **to_jsonable_python(parts)})


def training_document(test: Mapping[str, Any] | None, origin: Origin) -> str:
    return origin.json({"epochs": origin.model.settings.epochs, **_model(origin.model), "test": test})


def inspection_document(found: Inspection, origin: Origin) -> str:
    return origin.json({key: value for key, value in vars(found).items() if value is not None})


def violations_document(violations: Sequence[Violation], origin: Origin) -> str:
    return origin.json({"violations": list(map(_violation, violations))})


def entailments_document(entailments: Sequence[Entailment], origin: Origin) -> str:
    return origin.json({"entailments": [{"triple": each.triple, **each.as_json()} for each in entailments]})


def likenesses_document(found: Sequence[Likeness], origin: Origin) -> str:
    return origin.json({"similarities": list(map(vars, found))})


def _violation(violation: Violation) -> dict[str, Any]:
    return {"kind": violation.kind, "individual": violation.individual, **vars(violation.proof)}


def _model(model: TrainedModel) -> dict[str, Any]:
    identity = {key: value for key, value in vars(model.identity).items() if value is not None}
    return {**identity, "valid": model.valid, "held_out": model.held_out, "fidelity": model.fidelity}
