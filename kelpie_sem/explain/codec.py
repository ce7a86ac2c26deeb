"""Explanations as JSON, and back. docs/formats.md describes the keys."""

import json
import os
from dataclasses import replace
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from kelpie_sem.errors import KelpieError, check_choice, member_of, validated, within
from kelpie_sem.explain.explanation import EditKind, Explanation, Verdict
from kelpie_sem.kg.readers.files import read_text
from kelpie_sem.models.identity import ModelIdentity
from kelpie_sem.relevance.question import Mode

FORMAT = 1

# Another tool may mean other things by our further keys, so only these are read from its files.
_OF_ANY_TOOL = {
    *("prediction", "side", "rather_than", "rank", "method", "mode", "facts", "conversions"),
    *("verdict", "relevance", "relevance_calls", "confidence", "notes"),
}
_IMPLIED_EDITS = {Mode.NECESSARY: EditKind.REMOVE, Mode.SUFFICIENT: EditKind.COPY}
_ADVICE = "Write it with explain --format json."


def to_json(explanation: Explanation) -> dict[str, Any]:
    """The model is left to the document, which names it once."""
    entry = to_jsonable_python(explanation, exclude={"model", "entailment"})
    entry["entailment"] = explanation.entailment and explanation.entailment.as_json()
    for candidate in (entry, *entry["alternatives"]):
        candidate["facts"] = [
            {key: value for key, value in change.items() if value not in ([], None)} for change in candidate["facts"]
        ]
    return dict(entry)


def read_explanations(path: str | os.PathLike[str]) -> list[Explanation]:
    """Read what `explain --format json` writes. Another tool's file needs only `prediction`, `mode` and
    `facts` for each explanation, and `conversions` for a sufficient one.
    """
    document = _read_document(Path(path))
    model = None
    if str(document.get("generator")).startswith("kelpie-sem ") and "model" in document:
        with within(path):
            model = validated(ModelIdentity, document["model"], "model")
    explanations = []
    for number, entry in enumerate(document["explanations"], 1):
        with within(f"{path}, explanation {number}"):
            explanations.append(replace(from_json(entry), model=model))
    return explanations


def _read_document(path: Path) -> dict[str, Any]:
    try:
        document = json.loads(read_text(path), parse_constant=lambda _not_a_number: None)
    except json.JSONDecodeError as error:
        raise KelpieError(f"{path}, line {error.lineno}: not valid JSON ({error.msg}). {_ADVICE}") from None
    except RecursionError:
        raise KelpieError(f"{path} nests too deeply to be a file of explanations.") from None
    if not isinstance(document, dict) or not isinstance(document.get("explanations"), list):
        raise KelpieError(f'{path} has no list of "explanations". {_ADVICE}')
    if str(document.get("format", FORMAT)) not in {str(FORMAT), f"{FORMAT}.0"}:
        raise KelpieError(f"{path} has format {document['format']}; this kelpie-sem reads format {FORMAT}. Upgrade it.")
    return document


def from_json(entry: Any) -> Explanation:
    if not isinstance(entry, dict) or not isinstance(entry.get("facts", []), list):
        raise KelpieError('it must be an object whose "facts" are a list.')
    needed = ["prediction", "mode", "facts"]
    if entry.get("mode") == Mode.SUFFICIENT and entry.get("facts"):
        needed.append("conversions")
    if missing := [key for key in needed if entry.get(key) is None]:
        raise KelpieError(f"it lacks the key '{missing[0]}'.")

    is_ours = "labels" in entry and "options" in entry
    given = {key: value for key, value in entry.items() if value is not None and (is_ours or key in _OF_ANY_TOOL)}
    if not is_ours and given.get("verdict") not in list(Verdict):
        given.pop("verdict", None)
    mode = member_of(Mode, "mode", given["mode"])
    implied = {"edit": _IMPLIED_EDITS[mode]} if mode in _IMPLIED_EDITS else {}
    given["facts"] = [implied | (fact if isinstance(fact, dict) else {"triple": fact}) for fact in given["facts"]]
    if isinstance(logic := given.get("entailment"), dict):
        given["entailment"] = {"triple": given["prediction"], "proof": logic, **logic}

    explanation: Explanation = validated(Explanation, given)
    kinds = [EditKind.COPY, EditKind.ADD] if mode is Mode.SUFFICIENT else [EditKind.REMOVE, EditKind.ADD, EditKind.PATH]
    for change in explanation.facts:
        check_choice("edit", change.edit, kinds)
    return explanation
