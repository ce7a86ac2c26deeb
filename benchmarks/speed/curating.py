"""New links, the rules, the audit, and supposed facts."""

from graphs import GRAPHS

from .harness import WORK, cli, row, unit
from .inputs import saved_model


def lists() -> None:
    for graph in ("demo", "mondial"):
        for command in ("predict", "rules"):
            row(f"{command} {graph}", "command", cli(command, *GRAPHS[graph].files, "--model", saved_model(graph)))
    asked, p = (*GRAPHS["fb15k237"].arguments(), "--model", saved_model("fb15k237")), unit("P", "fb15k237")
    row("1,000 new links with reasons, fb15k237", "command", cli("predict", *asked, "--top", 1000), p)
    row("rules, fb15k237", "command", cli("rules", *asked), p)
    new = WORK / "supposed.tsv"
    new.write_text("new\t/people/person/profession\t/m/02hrh1q\nnew\t/people/person/nationality\t/m/09c7w0\n")
    query = "--query", "new", "/people/person/languages"
    row("an answer for a supposed entity, fb15k237", "command", cli("predict", *asked, "--suppose", new, *query), p)
    row("audit, fb15k237, empty cache", "command", cli("audit", *asked, cold=True), unit("T", "fb15k237"))
