"""Options that come from a file or the command line, where any value may be of the wrong type."""

from collections.abc import Mapping
from typing import Any, get_type_hints

from kelpie_sem.errors import check_choice, validated, within
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.explain.methods.base import options_of
from kelpie_sem.explain.methods.registry import METHODS, method_named
from kelpie_sem.explain.options import Options, shared_names
from kelpie_sem.semantics.reasoner import REASONERS


def read_options(stored: Mapping[str, Any]) -> Options:
    """Return the options, with each value checked against its declared type. Text such as "3" is converted."""
    method = validated(str, stored.get("method", Options.method), "method")
    kind = method_named(method)
    hints = get_type_hints(Options) | get_type_hints(kind)
    declared = {*shared_names(), *options_of(kind)}
    given = {
        name: validated(hints[name], value, name) if name in declared and value is not None else value
        for name, value in stored.items()
        if name != "method"
    }
    return Options(method, **given)


def options_behind(explanation: Explanation) -> tuple[Options, str]:
    """Return the options that an explanation was made with, and its reasoner. Another tool's gets the defaults."""
    stored = dict(explanation.options or {})
    with within("The options of the explanations"):
        reasoner = check_choice("reasoner", stored.pop("reasoner", "builtin"), REASONERS)
        return read_options(without_ignored(stored)), reasoner


def without_ignored(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Leave out the options of other methods. Release 0.1.0 took them, ignored them, and stored them."""
    kind = method_named(validated(str, stored.get("method", Options.method), "method"))
    of_others = {name for other in METHODS.values() for name in options_of(other)} - set(options_of(kind))
    if "sufficient" not in kind.modes:
        of_others.add("conversions")
    return {name: value for name, value in stored.items() if name not in of_others}
