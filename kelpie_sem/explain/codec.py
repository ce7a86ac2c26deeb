"""Explanations as JSON, and back. docs/formats.md describes the keys."""

import json
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

from ..errors import KelpieError, check_choice
from ..kg.files import read_text
from ..kg.graph import Triple
from ..semantics.proof import Entailment, Proof
from .explanation import Alternative, Analogy, Change, Explanation, Group, Outcome, Verification
from .explanation import Path as SupportedPath
from .methods import MODES

FORMAT = 1

_PLAIN = (
    "side",
    "rank",
    "score",
    "method",
    "verdict",
    "relevance",
    "relevance_calls",
    "subject_facts",
    "options",
    "confidence",
    "reason",
    "rather_than",
)
_EDITS = {"necessary": "remove", "sufficient": "copy"}  # where the mode leaves no doubt


def entailment_to_json(entailment: Entailment | None) -> dict[str, Any] | None:
    return {"status": entailment.status, **vars(entailment.proof)} if entailment else None


def to_json(explanation: Explanation) -> dict[str, Any]:
    e = explanation
    return {
        "prediction": e.prediction,
        "mode": e.mode,
        **{key: getattr(e, key) for key in _PLAIN},
        "facts": _changes_to_json(e.facts),
        "groups": [group._asdict() for group in e.groups],
        "before": e.before and e.before._asdict(),
        "after": e.after and e.after._asdict(),
        "conversions": e.conversions,
        "converted": e.converted,
        "alternatives": [other._asdict() | {"facts": _changes_to_json(other.facts)} for other in e.alternatives],
        "paths": [path._asdict() | {"analogies": [case._asdict() for case in path.analogies]} for path in e.paths],
        "entailment": entailment_to_json(e.entailment),
        "verification": e.verification and e.verification._asdict(),
        "also_known": e.also_known,
        "notes": e.notes,
        "labels": dict(e.labels),
    }


def read_explanations(path: str | os.PathLike[str]) -> list[Explanation]:
    """Read what `explain --format json` writes. Another tool's file needs only `prediction`, `mode` and
    `facts` for each explanation, and `conversions` for a sufficient one.
    """
    try:
        document = json.loads(read_text(Path(path)))
    except json.JSONDecodeError as error:
        raise KelpieError(
            f"{path}, line {error.lineno}: not valid JSON ({error.msg}). Write it with explain --format json."
        ) from None
    except RecursionError:
        raise KelpieError(f"{path} nests too deeply to be a file of explanations.") from None
    if not isinstance(document, dict) or not isinstance(document.get("explanations"), list):
        raise KelpieError(f'{path} has no list of "explanations". Write it with explain --format json.')
    if str(document.get("format", FORMAT)) not in {str(FORMAT), f"{FORMAT}.0"}:
        raise KelpieError(f"{path} has format {document['format']}; this kelpie-sem reads format {FORMAT}. Upgrade it.")
    explanations = []
    for number, entry in enumerate(document["explanations"], 1):
        try:
            explanations.append(from_json(entry))
        except (KelpieError, KeyError, TypeError, ValueError, AttributeError) as error:
            cause = f"it lacks the key {error}" if isinstance(error, KeyError) else str(error).rstrip(".")
            raise KelpieError(f"{path}, explanation {number}: {cause}.") from None
    return explanations


def from_json(entry: Mapping[str, Any]) -> Explanation:
    mode, prediction = check_choice("mode", entry["mode"], MODES), _triple(entry["prediction"])
    facts = _changes(entry["facts"], mode)
    if mode == "sufficient" and facts and "conversions" not in entry:
        raise KeyError("conversions")
    given = {key: entry[key] for key in _PLAIN if entry.get(key) is not None}
    check_choice("side", given.get("side", "object"), ("object", "subject"))
    logic, checked = entry.get("entailment"), entry.get("verification")
    return Explanation(
        prediction,
        mode,
        facts,
        **given,
        groups=tuple(
            Group(**group | {"classes": tuple(group["classes"]), "facts": _triples(group["facts"])})
            for group in entry.get("groups") or ()
        ),
        before=entry.get("before") and Outcome(**entry["before"]),
        after=entry.get("after") and Outcome(**entry["after"]),
        conversions=_texts(entry.get("conversions")),
        converted=_texts(entry.get("converted")),
        alternatives=tuple(
            Alternative(**other | {"facts": _changes(other["facts"], mode)})
            for other in entry.get("alternatives") or ()
        ),
        paths=tuple(map(_path, entry.get("paths") or ())),
        entailment=logic
        and Entailment(prediction, logic["status"], Proof(_triples(logic["facts"]), _triples(logic["axioms"]))),
        verification=checked and Verification(tuple(checked["unedited"]), tuple(checked["edited"]), checked["holds"]),
        also_known=_texts(entry.get("also_known")),
        notes=_texts(entry.get("notes")),
        labels=dict(entry.get("labels") or {}),
    )


def _changes_to_json(changes: Sequence[Change]) -> list[dict[str, Any]]:
    return [{key: value for key, value in change._asdict().items() if value not in ((), None)} for change in changes]


def _changes(entries: Sequence[Any], mode: str) -> tuple[Change, ...]:
    changes = []
    for entry in entries:
        fields = entry if isinstance(entry, dict) else {"triple": entry}
        edit = fields["edit"] if "edit" in fields or mode not in _EDITS else _EDITS[mode]
        check_choice("edit", edit, ("copy", "add") if mode == "sufficient" else ("remove", "add", "path"))
        changes.append(Change(_triple(fields["triple"]), edit, _texts(fields.get("marks")), fields.get("share")))
    return tuple(changes)


def _path(entry: Mapping[str, Any]) -> SupportedPath:
    analogies = tuple(Analogy(_triple(case["fact"]), _triples(case["path"])) for case in entry["analogies"])
    return SupportedPath(entry["kind"], _triples(entry["facts"]), entry["support"], analogies)


def _texts(value: Any) -> tuple[str, ...]:
    if value is not None and not (isinstance(value, list | tuple) and all(isinstance(text, str) for text in value)):
        raise ValueError(f"expected a list of strings, not {json.dumps(value)}")
    return tuple(value or ())


def _triple(value: Any) -> Triple:
    if len(terms := _texts(value)) != 3:
        raise ValueError(f"a triple is [subject, predicate, object], not {json.dumps(value)}")
    return Triple(*terms)


def _triples(values: Sequence[Any]) -> tuple[Triple, ...]:
    return tuple(map(_triple, values))
