"""The `kelpie-sem` command. The library's names load when they are first used, so --help answers at once."""

import gc
import os
import sys
from typing import Annotated

import typer

from kelpie_sem import KelpieError, __version__
from kelpie_sem.memory import exhaustion_as_error

from . import cache, ontology, terminal
from .commands import add_command
from .curate import audit, review, rules
from .evaluate import evaluate
from .explain import explain
from .inspect import inspect
from .predict import predict
from .query import query
from .serve import serve
from .study import study
from .train import train

app = typer.Typer(
    help="Why does an embedding model predict this link in your RDF/OWL knowledge graph?",
    no_args_is_help=True,
    add_completion=False,
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 110},
)
for command in (explain, predict, audit, rules, review, serve, train, inspect, evaluate, query, study):
    add_command(app, command)
app.add_typer(ontology.app, name="ontology")
app.add_typer(cache.app, name="cache")


def _show_version(wanted: bool) -> None:
    if wanted:
        print(f"kelpie-sem {__version__}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[bool, typer.Option("--version", callback=_show_version, help="Show the version.")] = False,
) -> None:
    pass


def run(arguments: list[str] | None = None) -> None:
    """Run one command and exit: with 0 for an answer, and 2 for wrong input or usage."""
    with terminal.notes_and_progress():
        try:
            with exhaustion_as_error():
                app(arguments, prog_name="kelpie-sem")
        except (KelpieError, OSError) as error:
            terminal.say(f"Error: {error}")
            sys.exit(2)


def main() -> None:
    # Importing torch and reading a graph make millions of objects and no garbage; collecting often is wasted.
    gc.set_threshold(500_000)
    # By default torch's idle threads spin so long that a second busy program slows a run thirtyfold.
    os.environ.setdefault("GOMP_SPINCOUNT", "1000")
    if sys.stderr is None:  # it was closed; Python would then print notes into the result
        sys.stderr = open(os.devnull, "w", encoding="utf-8")  # noqa: PTH123, SIM115
    try:
        run()
    finally:
        gc.freeze()
