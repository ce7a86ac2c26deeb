"""kelpie-sem cache list | clear"""

import typer

import kelpie_sem
from kelpie_sem.wording import count

from .commands import add_command
from .flags import TextOrJson
from .output import Output
from .terminal import say


def show(output: Output, form: TextOrJson = "text") -> None:
    """List what the cache holds, the most recently used first."""
    output.claim("cache")
    output.write(form, kelpie_sem.Cache())


def clear() -> None:
    """Empty the cache. All in it is made again when it is needed."""
    cache = kelpie_sem.Cache()
    dropped = cache.clear()
    megabytes = sum(entry.size for entry in dropped) / 1e6
    say(f"Removed {count(len(dropped), 'entry')} ({megabytes:,.1f} MB) from {cache.folder}.")


app = typer.Typer(
    help="List or clear the cache of models, graphs, unfinished lists and replies.",
    no_args_is_help=True,
    rich_markup_mode=None,
)
add_command(app, show, "list")
add_command(app, clear)
