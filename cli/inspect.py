"""kelpie-sem inspect"""

from typing import Annotated

from typer import Option

import kelpie_sem

from . import shared
from .output import Output


def inspect(
    files: shared.Files,
    types: Annotated[bool, Option("--types", help="List each entity's classes.")] = False,
    reasoner: shared.ReasonerChoice = "builtin",
    reasoner_seconds: shared.ReasonerSeconds = 300,
    valid: shared.Valid = None,
    test: shared.Test = None,
    encoding: shared.Encoding = "utf-8",
    form: shared.TextOrJson = "text",
    path: shared.OutputFile = None,
) -> None:
    """Show what was read, inferred and left out."""
    from kelpie_sem.report.documents import document
    from kelpie_sem.report.graph_text import inspection_text

    output = Output("inspect", path)
    logic = kelpie_sem.Reasoner(
        kelpie_sem.load(*files, valid=valid, test=test, encoding=encoding), reasoner, reasoner_seconds
    )
    found = kelpie_sem.inspect(logic, types)
    if form == "json":
        output.write(document("inspect", {key: value for key, value in vars(found).items() if types or key != "types"}))
    else:
        output.text(inspection_text(found, logic))
