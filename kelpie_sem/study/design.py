"""Reading a study file. Every key and value is checked before any work starts."""

import inspect
import re
import tomllib
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from pathlib import Path
from typing import Any, get_type_hints

from kelpie_sem.errors import KelpieError, check_choice, check_range, member_of, validated, within
from kelpie_sem.evaluation.evaluator import PROTOCOLS
from kelpie_sem.evaluation.lp_dixit.prompts import PROMPTS
from kelpie_sem.evaluation.parts import Part
from kelpie_sem.evaluation.repeats import MOST_REPEATS
from kelpie_sem.explain.options import Options
from kelpie_sem.explain.stored_options import read_options, without_ignored
from kelpie_sem.kg.readers.files import read_text
from kelpie_sem.kg.reading import Reading
from kelpie_sem.kg.roles import asks_for_subject
from kelpie_sem.modelling import train
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.settings import Settings
from kelpie_sem.models.training.defaults import Effort
from kelpie_sem.storage import real

FORMAT = 1

_MOST_PREDICTIONS = 10**6
_OF_REASONS = {"reasons", "through", "not_through"}
_OF_EVERY_METHOD = ("seed", "max_facts")  # the study's own


@dataclass(frozen=True)
class GraphFiles:
    """In the study file, paths are relative to it."""

    files: list[str]
    test: str
    valid: str | None = None
    truth: str | None = None
    encoding: str | None = None
    columns: list[str | int] | None = None
    skip_bad_lines: bool = False
    class_graph: bool = False
    label_property: str | None = None

    @property
    def reading(self) -> tuple[tuple[str, Any], ...]:
        """The keywords of `load` that are given."""
        given = {each.name: getattr(self, each.name, None) for each in fields(Reading)}
        return tuple(
            (name, tuple(value) if isinstance(value, list) else value) for name, value in given.items() if value
        )


@dataclass(frozen=True)
class Design:
    """The keys of a study file. A model or a method is named by its table, unless the table says otherwise."""

    graphs: dict[str, GraphFiles]
    methods: dict[str, Options]
    models: dict[str, dict[str, Any]]
    protocols: list[str]
    format: int = FORMAT
    predictions: int = 100
    max_facts: int | None = None
    side: str = "object"
    repeats: int = 1
    seed: int = 0
    judged: dict[str, Part] = field(default_factory=dict)  # for each method, from its key `judge`
    llm: str | None = None
    llm_url: str | None = None
    prompt: str = "few-shot-constrained"


def read_design(path: Path, forgives_options: bool = False) -> Design:
    """With `forgives_options`, one that does not apply to its method is ignored, and not refused."""
    try:
        given: dict[str, Any] = {"models": ["complex"], "protocols": ["retraining"], **tomllib.loads(read_text(path))}
    except tomllib.TOMLDecodeError as error:
        raise KelpieError(f"{path} is not valid TOML: {error}.") from None
    with within(path):
        if isinstance(given.get("format"), int) and given["format"] != FORMAT:
            raise KelpieError(f"it has format {given['format']}, and this kelpie-sem reads format {FORMAT}.")
        for key in ("models", "methods"):
            if isinstance(given.get(key), list):
                given[key] = {str(name): {} for name in given[key]}
        tables = dict[str, dict[str, Any]]
        _check_keys(given, Design, without=("judged",), types={"graphs": tables, "methods": tables})
        design = Design(**given)
        _check_values(design)

        graphs = {}
        for name, entry in given["graphs"].items():
            with within(f"[graphs.{name}]"):
                _check_keys(entry, GraphFiles)
                graphs[name] = _resolved(GraphFiles(**entry), path.parent, design)
        for name, entry in design.models.items():
            with within(f"[models.{name}]"):
                _check_keys(entry, train, without=("kg", "seed", "device", "cache"))
                check_choice("model", entry.setdefault("model", name), MODELS)
                member_of(Effort, "effort", entry.get("effort", Effort.NORMAL))
                Settings(**{key: entry[key] for key in ("dim", "epochs", "rate") if key in entry}).check()
        methods = {}
        for name, entry in given["methods"].items():
            with within(f"[methods.{name}]"):
                design.judged[name] = member_of(Part, "part to judge", entry.pop("judge", Part.EDIT))
                reads_reasons = "keep-only" in design.protocols or design.judged[name] is not Part.EDIT
                if not reads_reasons and _OF_REASONS.isdisjoint(entry):
                    entry["reasons"] = 0
                methods[name] = _options({"method": name} | entry, design, forgives_options)
    return replace(design, graphs=graphs, methods=methods)


def _options(entry: dict[str, Any], design: Design, forgives_options: bool) -> Options:
    for key in _OF_EVERY_METHOD:
        if key in entry:
            raise KelpieError(f"the key '{key}' is the same for every method, and belongs at the top of the file.")
        entry[key] = getattr(design, key)
    return read_options(without_ignored(entry) if forgives_options else entry)


def _check_keys(
    given: Mapping[str, Any], target: Callable[..., Any], without: tuple[str, ...] = (), types: Mapping[str, Any] = {}
) -> None:
    """Check the keys and the types of their values against the parameters of a class or a function."""
    parameters = {name: each for name, each in inspect.signature(target).parameters.items() if name not in without}
    hints = get_type_hints(target) | dict(types)
    for key, value in given.items():
        validated(hints[check_choice("key", key, parameters)], value, f"{key} = {value!r}", strict=True)
    for name, parameter in parameters.items():
        if parameter.default is parameter.empty and not given.get(name):
            raise KelpieError(f"the key '{name}' is needed, and may not be empty.")


def _check_values(design: Design) -> None:
    check_range(1, _MOST_PREDICTIONS, predictions=design.predictions)
    check_range(1, MOST_REPEATS, repeats=design.repeats)
    check_range(1, max_facts=design.max_facts)
    check_range(0, 2**32 - 1, seed=design.seed)
    check_choice("prompt", design.prompt, PROMPTS)
    asks_for_subject(design.side)
    for protocol in design.protocols:
        check_choice("protocol", protocol, PROTOCOLS)
    for name in (*design.graphs, *design.models, *design.methods):
        if not re.fullmatch(r"\w[\w .:+-]*", name):
            raise KelpieError(f"the name '{name}' may hold only letters, digits, spaces and _ . : + -")


def _resolved(graph: GraphFiles, folder: Path, design: Design) -> GraphFiles:
    def resolve(name: str) -> str:
        if not (folder / name).is_file():
            raise KelpieError(f"there is no file {folder / name}.")
        return str(real(folder / name))

    if "agreement" in design.protocols and not graph.truth:
        raise KelpieError("the protocol agreement needs the key 'truth'.")
    return replace(
        graph,
        files=list(map(resolve, graph.files)),
        test=resolve(graph.test),
        valid=None if graph.valid is None else resolve(graph.valid),
        truth=None if graph.truth is None else resolve(graph.truth),
    )
