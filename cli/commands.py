"""Turning a function into a command: groups of shared flags, and no flag that is silently dropped."""

import dataclasses
import functools
import inspect
from collections import Counter
from collections.abc import Callable
from contextlib import AbstractContextManager, ExitStack
from typing import Any

import typer
from typer.core import TyperCommand

from kelpie_sem import KelpieError


class _Command(TyperCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        _, _, given = self.make_parser(ctx).parse_args(list(args))
        for parameter, times in Counter(given).items():
            if times > 1 and not parameter.multiple and not getattr(parameter, "is_flag", False):
                raise KelpieError(f"{parameter.opts[0]} is given {times} times, and only one can count. Give it once.")
        return super().parse_args(ctx, args)


def add_command(app: typer.Typer, function: Callable[..., None], name: str | None = None) -> None:
    """A parameter whose type is a dataclass stands for its fields, each of which is a flag.

    A group that is a context manager is entered for the length of the command.
    """
    declared = inspect.signature(function).parameters.values()
    groups: dict[str, Any] = {
        each.name: each.annotation for each in declared if dataclasses.is_dataclass(each.annotation)
    }
    flags: list[inspect.Parameter] = []
    for each in declared:
        flags += inspect.signature(groups[each.name]).parameters.values() if each.name in groups else [each]

    @functools.wraps(function)
    def command(**values: Any) -> None:
        with ExitStack() as stack:
            for group, kind in groups.items():
                values[group] = kind(**{field.name: values.pop(field.name) for field in dataclasses.fields(kind)})
                if isinstance(values[group], AbstractContextManager):
                    stack.enter_context(values[group])
            function(**values)

    command.__signature__ = inspect.Signature([each.replace(kind=each.KEYWORD_ONLY) for each in flags])  # type: ignore[attr-defined]
    command.__annotations__ = {each.name: each.annotation for each in flags}
    needs_arguments = any(each.default is each.empty for each in flags)
    app.command(name, cls=_Command, no_args_is_help=needs_arguments)(command)


def only_one(**given: object) -> None:
    """Refuse flags that are alternatives to one another."""
    flags = [f"--{name.replace('_', '-')}" for name, value in given.items() if value]
    if len(flags) > 1:
        raise KelpieError(f"Give only one of {' and '.join(flags)}.")


def refuse_beside(flag: str, **given: object) -> None:
    """Refuse flags that would have no effect beside this one."""
    for name, value in given.items():
        if value is not None and value is not False:
            raise KelpieError(f"--{name.replace('_', '-')} does not apply beside --{flag}. Leave one of them out.")


def pairs(flag: str, given: list[str], example: str) -> dict[str, str]:
    """Read the values of a repeatable NAME=VALUE flag."""
    found: dict[str, str] = {}
    for pair in given:
        name, equals, value = pair.partition("=")
        if not equals:
            raise KelpieError(f"{flag} takes a name and a value, as in {flag} {example}.")
        if found.setdefault(name, value) != value:
            raise KelpieError(f"{flag} gives two values for {name}, and only one can count.")
    return found
