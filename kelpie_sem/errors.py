"""The errors that a user can put right."""

import functools
import importlib
import numbers
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from enum import StrEnum
from typing import Any
lazy import difflib
lazy import pkgutil

lazy from pydantic import TypeAdapter, ValidationError

LARGEST_SEED = 2**62


class KelpieError(Exception):
    """Wrong input or usage. The message names the cause and the next step; any other exception is a bug."""


def check_choice(what: str, name: str, choices: Collection[str]) -> str:
    """Return `name` if it is one of `choices`, else raise an error that lists them."""
    if isinstance(name, str) and name in choices:
        return name

    close = difflib.get_close_matches(str(name), list(choices), n=1)
    hint = f" Did you mean {close[0]}?" if close else ""
    raise KelpieError(f"There is no {what} '{name}'.{hint} Choose from: {', '.join(choices)}.")


def member_of[Choice: StrEnum](kind: type[Choice], what: str, name: str) -> Choice:
    """Return the member of a string enum that has this value."""
    return kind(check_choice(what, name, list(kind)))


def check_range(least: int, most: int = 10**9, **given: int | None) -> None:
    """Refuse each of the named numbers that is given, and is no whole number in the range."""
    for name, number in given.items():
        if number is None:
            continue
        if not isinstance(number, numbers.Integral):
            raise KelpieError(f"{name} must be a whole number, not {number!r}.")
        if number < least:
            raise KelpieError(f"{name} must be at least {least}, not {number}.")
        if number > most:
            raise KelpieError(f"{name} must be at most {most:,}, not {number:,}.")


def check_type(what: str, value: object, kind: type | tuple[type, ...], wanted: str) -> None:
    """Refuse an argument of another type. `wanted` says, in the user's terms, what it should be."""
    if not isinstance(value, kind):
        raise KelpieError(f"{what} must be {wanted}, not a value of type {type(value).__name__}.")


@contextmanager
def within(place: object) -> Iterator[None]:
    """Say where the errors of this block arose."""
    try:
        yield
    except KelpieError as error:
        raise KelpieError(f"{place}: {error}") from None


def validated(kind: Any, value: object, name: str = "", *, strict: bool = False) -> Any:
    """Return data from a file as the given type, or name the part of it that is wrong."""
    try:
        return _adapter(kind).validate_python(value, strict=strict)
    except ValidationError as error:
        problem = error.errors()[0]
        place = ".".join(str(part) for part in (name, *problem["loc"]) if part != "")
        raise KelpieError(f"{place or 'it'} is wrong: {problem['msg'].lower()}.") from None


@functools.cache
def _adapter(kind: Any) -> Any:
    return TypeAdapter(kind)


def import_extra(module: str, extra: str, purpose: str) -> Any:
    """Import an optional dependency, or say how to install it."""
    try:
        return importlib.import_module(module)
    except ModuleNotFoundError as error:
        raise KelpieError(
            f"{purpose} needs {error.name}, which is not installed. "
            f'In the kelpie-sem folder, run: pip install ".[{extra}]"'
        ) from None


def import_named(reference: str) -> Any:
    """Return what `module:name` refers to in the user's own code."""
    try:
        return pkgutil.resolve_name(reference)
    except (ImportError, AttributeError, ValueError, SyntaxError) as error:
        raise KelpieError(
            f"Cannot import {reference}: {error}. Give module:name, with the module installed or on PYTHONPATH."
        ) from None
