"""The methods by name: ours, those of installed packages, and any class by `module:Class`."""

import sys
from functools import cache
lazy from importlib.metadata import entry_points

from kelpie_sem.errors import KelpieError, check_choice, import_named
from kelpie_sem.explain.methods.abductive import Abductive
from kelpie_sem.explain.methods.adaptive import Adaptive
from kelpie_sem.explain.methods.base import Method
from kelpie_sem.explain.methods.chance import Random
from kelpie_sem.explain.methods.gradients import Criage, DataPoisoning
from kelpie_sem.explain.methods.kelpie import K1, Imagine, Kelpie, KelpiePlusPlus
from kelpie_sem.explain.methods.paths import CrossEPaths, SemanticCrossEPaths

ENTRY_POINTS = "kelpie_sem.methods"

METHODS: dict[str, type[Method]] = {
    "kelpie++": KelpiePlusPlus,
    "kelpie": Kelpie,
    "k1": K1,
    "imagine": Imagine,
    "adaptive": Adaptive,
    "data-poisoning": DataPoisoning,
    "criage": Criage,
    "random": Random,
    "crosse": CrossEPaths,
    "semantic-crosse": SemanticCrossEPaths,
    "abductive": Abductive,
}

_GIVEN: dict[str, type[Method]] = {}  # classes that were passed in, which may not be importable


def name_of(method: object) -> str:
    """Return the name under which results record a method that is given by name, as a class or as an object."""
    if isinstance(method, str):
        return method
    kind = method if isinstance(method, type) else type(method)
    if not issubclass(kind, Method):
        raise KelpieError(f"method must be a name or a subclass of kelpie_sem.Method, not a {kind.__name__}.")
    reference = f"{kind.__module__}:{kind.__qualname__}"
    _GIVEN[reference] = kind
    return next((name for name, known in METHODS.items() if known is kind), reference)


def method_named(name: str) -> type[Method]:
    if kind := METHODS.get(name) or _GIVEN.get(name):
        return kind
    if ":" not in name:
        name = _installed()[check_choice("method", name, [*METHODS, *_installed()])]
    # The name may come from a file, and importing some modules runs a program.
    modules = name.partition(":")[0].split(".")
    is_program = modules[0] in sys.stdlib_module_names or "__main__" in modules[1:]
    found = None if is_program else import_named(name)
    if not isinstance(found, type) or not issubclass(found, Method):
        raise KelpieError(f"{name} is not a subclass of kelpie_sem.Method.")
    return found


@cache
def _installed() -> dict[str, str]:
    return {point.name: point.value for point in entry_points(group=ENTRY_POINTS)}
