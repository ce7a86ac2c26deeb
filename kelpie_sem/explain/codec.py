"""Explanations as JSON, and back. docs/formats.md describes the keys."""

import json
import os
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from kelpie_sem.errors import KelpieError, check_choice
from kelpie_sem.explain.explanation import Change, Explanation
from kelpie_sem.explain.options import MODES
from kelpie_sem.kg.graph import is_reciprocal
from kelpie_sem.kg.readers.files import read_text
from kelpie_sem.semantics.proof import Entailment

if TYPE_CHECKING:
    from pydantic import TypeAdapter

FORMAT = 1

_SHARED = {"prediction", "mode", "facts", "conversions", "side", "rather_than", "rank", "method", "verdict", "notes"}
_SHARED |= {"relevance", "relevance_calls", "confidence"}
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
        document = json.loads(read_text(Path(path)), parse_constant=lambda _not_a_number: None)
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
        except KelpieError as error:
            raise KelpieError(f"{path}, explanation {number}: {error}") from None
    return explanations


def from_json(entry: Any) -> Explanation:
    from pydantic import ValidationError

    if not isinstance(entry, dict) or not isinstance(entry.get("facts", []), list):
        raise KelpieError('it must be an object whose "facts" are a list.')
    needed = [
        "prediction",
        "mode",
        "facts",
        *["conversions"] * bool(entry.get("mode") == "sufficient" and entry.get("facts")),
    ]
    if missing := [key for key in needed if entry.get(key) is None]:
        raise KelpieError(f"it lacks the key '{missing[0]}'.")
    is_ours = "labels" in entry and "options" in entry  # another tool may mean other things by the further keys
    given = {key: value for key, value in entry.items() if value is not None and (is_ours or key in _SHARED)}
    mode = check_choice("mode", str(given["mode"]), MODES)
    implied = {"edit": _EDITS[mode]} if mode in _EDITS else {}
    given["facts"] = [implied | (fact if isinstance(fact, dict) else {"triple": fact}) for fact in given["facts"]]
    if isinstance(logic := given.get("entailment"), dict):
        given["entailment"] = {"triple": given["prediction"], "proof": logic, **logic}
    try:
        explanation = _adapter().validate_python(given)
    except ValidationError as error:
        problem = error.errors()[0]
        raise KelpieError(f"{'.'.join(map(str, problem['loc']))} is wrong: {problem['msg'].lower()}.") from None
    is_reciprocal(explanation.side)
    for change in explanation.facts:
        check_choice("edit", change.edit, ("copy", "add") if mode == "sufficient" else ("remove", "add", "path"))
    return explanation


@cache
def _adapter() -> "TypeAdapter[Explanation]":
    from pydantic import TypeAdapter

    return TypeAdapter(Explanation)


def _changes_to_json(changes: Sequence[Change]) -> list[dict[str, Any]]:
    return [{key: value for key, value in change._asdict().items() if value not in ((), None)} for change in changes]
