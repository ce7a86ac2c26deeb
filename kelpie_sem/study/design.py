"""Reading a study file. Every key and value is checked before any work starts."""

import inspect
import re
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, get_type_hints

from pydantic import TypeAdapter, ValidationError

from kelpie_sem.errors import KelpieError, check_at_least, check_choice
from kelpie_sem.evaluation.evaluator import PROTOCOLS
from kelpie_sem.evaluation.lp_dixit.prompts import PROMPTS
from kelpie_sem.explain.options import Options
from kelpie_sem.kg.graph import is_reciprocal
from kelpie_sem.kg.readers.files import read_text
from kelpie_sem.modelling import train
from kelpie_sem.models.registry import MODELS

FORMAT = 1

_SHARED_OPTIONS = ("seed", "max_facts")  # every method gets the study's own


@dataclass(frozen=True)
class GraphFiles:
    """Paths are relative to the study file."""

    files: list[str]
    test: str
    valid: str | None = None
    truth: str | None = None
    encoding: str = "utf-8"


@dataclass(frozen=True)
class Design:
    """The keys of a study file. A model or a method is named by its table, unless the table says otherwise."""

    graphs: dict[str, dict[str, Any]]
    methods: dict[str, dict[str, Any]]
    models: dict[str, dict[str, Any]]
    protocols: list[str]
    format: int = FORMAT
    predictions: int = 100
    max_facts: int | None = None
    side: str = "object"
    repeats: int = 1
    seed: int = 0
    llm: str | None = None
    llm_url: str | None = None
    prompt: str = "few-shot-constrained"


def read_design(path: Path) -> Design:
    try:
        given = {"models": ["complex"], "protocols": ["retraining"]} | tomllib.loads(read_text(path))
    except tomllib.TOMLDecodeError as error:
        raise KelpieError(f"{path} is not valid TOML: {error}.") from None
    with _within(str(path)):
        if isinstance(given.get("format"), int) and given["format"] != FORMAT:
            raise KelpieError(f"it has format {given['format']}, and this kelpie-sem reads format {FORMAT}.")
        for key in ("models", "methods"):
            if isinstance(given.get(key), list):
                given[key] = {str(name): {} for name in given[key]}
        design = Design(**_checked(given, Design))
        _check_values(design)
        for name, entry in design.graphs.items():
            with _within(f"[graphs.{name}]"):
                design.graphs[name] = _resolved(GraphFiles(**_checked(entry, GraphFiles)), path.parent, design)
        for name, entry in design.models.items():
            with _within(f"[models.{name}]"):
                _checked(entry, train, without=("kg", "seed", "device", "cache"))
                check_choice("model", entry.setdefault("model", name), MODELS)
                check_at_least(1, dim=entry.get("dim"), epochs=entry.get("epochs"))
        for name, entry in design.methods.items():
            with _within(f"[methods.{name}]"):
                _checked(entry, Options, without=_SHARED_OPTIONS)
                entry |= {"method": entry.get("method", name), "seed": design.seed, "max_facts": design.max_facts}
                Options(**entry)
    return design


@contextmanager
def _within(place: str) -> Iterator[None]:
    try:
        yield
    except KelpieError as error:
        raise KelpieError(f"{place}: {error}") from None


def _checked(given: Mapping[str, Any], target: Callable[..., Any], without: tuple[str, ...] = ()) -> dict[str, Any]:
    """Check the keys and the types of their values against the parameters of a class or a function."""
    parameters = {name: each for name, each in inspect.signature(target).parameters.items() if name not in without}
    hints = get_type_hints(target)
    for key, value in given.items():
        try:
            TypeAdapter(hints[check_choice("key", key, parameters)]).validate_python(value, strict=True)
        except ValidationError as error:
            raise KelpieError(f"{key} = {value!r} is wrong: {error.errors()[0]['msg'].lower()}.") from None
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and not given.get(name):
            raise KelpieError(f"the key '{name}' is needed, and may not be empty.")
    return dict(given)


def _check_values(design: Design) -> None:
    check_at_least(1, predictions=design.predictions, repeats=design.repeats, max_facts=design.max_facts)
    check_at_least(0, seed=design.seed)
    check_choice("prompt", design.prompt, PROMPTS)
    is_reciprocal(design.side)
    for protocol in design.protocols:
        check_choice("protocol", protocol, PROTOCOLS)
    for name in (*design.graphs, *design.models, *design.methods):
        if not re.fullmatch(r"\w[\w .+-]*", name):
            raise KelpieError(f"the name '{name}' may hold only letters, digits, spaces and _ . + -")


def _resolved(graph: GraphFiles, folder: Path, design: Design) -> dict[str, Any]:
    def resolve(name: str | None) -> str | None:
        if name is not None and not (folder / name).is_file():
            raise KelpieError(f"there is no file {folder / name}.")
        return name and str((folder / name).resolve())

    if "agreement" in design.protocols and not graph.truth:
        raise KelpieError("the protocol agreement needs the key 'truth'.")
    held_out = {name: resolve(getattr(graph, name)) for name in ("test", "valid", "truth")}
    return {"files": list(map(resolve, graph.files)), **held_out, "encoding": graph.encoding}
