"""kelpie-sem audit, rules and review"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option

import kelpie_sem

from . import flags
from .output import Output
from .terminal import say


def audit(
    graph: flags.GraphFlags,
    *,
    top: flags.Top = 10,
    relation: flags.Relation = None,
    models: flags.ModelFlags,
    reasoning: flags.ReasonerFlags,
    form: flags.ListFormat = "text",
    output: Output,
) -> None:
    """List the stated facts that are most likely wrong."""
    output.claim("audit")
    kg = graph.load_for(models)
    reasoner = reasoning.on(kg)
    found = kelpie_sem.audit(
        kg,
        models.open(kg) if models.scoring or kelpie_sem.is_model_path(models.choice) else models.choice,
        top,
        relation=relation,
        reasoner=reasoner,
        effort=models.effort or "normal",
        seed=models.seed,
        device=models.device,
    )
    output.write(form, found, reasoner=reasoner)


def rules(
    graph: flags.GraphFlags,
    *,
    relation: flags.Relation = None,
    sample: Annotated[
        int | None, Option(metavar="N", min=1, help="Facts to try of each relation; 6 to 200, by their number.")
    ] = None,
    models: flags.ModelFlags,
    reasoning: flags.ReasonerFlags,
    form: flags.ListFormat = "text",
    output: Output,
) -> None:
    """Show the rules that the model follows, with its leaks and biases."""
    output.claim("rules")
    kg = graph.load_for(models)
    if relation is not None:  # a wrong name is refused before any training
        kg.relations.find(relation)
    reasoner, model = reasoning.on(kg), models.open(kg)
    found = kelpie_sem.learnt_rules(kg, model, relation, sample=sample, reasoner=reasoner, seed=models.seed)
    output.write(form, found, reasoner=reasoner, model=model)


def review(
    file: Annotated[Path, Argument(metavar="FILE", help="The CSV of predict or audit, with yes or no as 'correct'.")],
    *,
    rejected: Annotated[bool, Option("--rejected", help="Write the rejected links, not the accepted ones.")] = False,
    encoding: flags.Encoding = None,
    form: Annotated[Literal["turtle", "json"], flags.FORMAT] = "turtle",
    output: Output,
) -> None:
    """Turn a reviewed list into the triples to merge, or to delete."""
    output.claim("review")
    found = kelpie_sem.read_review(file, encoding)
    say(f"{len(found.accepted):,} accepted, {len(found.rejected):,} rejected, {len(found.undecided):,} undecided.")
    output.write(form, found.rejected if rejected else found.accepted)
