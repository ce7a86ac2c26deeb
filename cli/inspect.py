"""kelpie-sem inspect"""

from typing import Annotated

from typer import Option

import kelpie_sem

from .flags import GraphFlags, ReasonerFlags, TextOrJson
from .output import Output


def inspect(
    graph: GraphFlags,
    *,
    types: Annotated[bool, Option("--types", help="List each entity's classes.")] = False,
    reasoning: ReasonerFlags,
    form: TextOrJson = "text",
    output: Output,
) -> None:
    """Show what was read, inferred and left out."""
    output.claim("inspect")
    reasoner = reasoning.on(graph.load())
    output.write(form, kelpie_sem.inspect(reasoner, types), reasoner=reasoner)
