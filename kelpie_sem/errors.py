"""The errors that a user can put right."""

import difflib
import importlib
from collections.abc import Collection
from typing import Any


class KelpieError(Exception):
    """Wrong input or usage. The message names the cause and the next step; any other exception is a bug."""


def check_choice(what: str, name: str, choices: Collection[str]) -> str:
    """Return `name` if it is one of `choices`, else raise an error that lists them."""
    if name in choices:
        return name
    close = difflib.get_close_matches(name, list(choices), n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    raise KelpieError(f"There is no {what} '{name}'.{hint} Choose from: {', '.join(choices)}.")


def check_at_least(least: int, **numbers: int | None) -> None:
    """Refuse each of the named numbers that is given and is too small."""
    for name, number in numbers.items():
        if number is not None and number < least:
            raise KelpieError(f"{name} must be at least {least}, not {number}.")


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise KelpieError(
            f"{purpose} needs {error.name}, which is not installed. "
            f'In the kelpie-sem folder, run: pip install ".[{extra}]"'
        ) from None
