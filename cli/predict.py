"""kelpie-sem predict"""

from typing import Annotated

from typer import Option

import kelpie_sem

from . import flags
from .commands import only_one
from .output import Output


def predict(
    graph: flags.GraphFlags,
    *,
    query: flags.Query = None,
    top: flags.Top = 10,
    among: Annotated[str | None, Option(metavar="CLASS", help="Answer with entities of this class only.")] = None,
    triples: flags.TriplesFile = None,
    side: flags.Side = "object",
    models: flags.ModelFlags,
    reasoning: flags.ReasonerFlags,
    form: flags.TextOrJson = "text",
    output: Output,
) -> None:
    """List the best new answers to a query, or rank given triples."""
    only_one(query=query, triples=triples)
    only_one(among=among, triples=triples)
    if not query and not triples:
        raise kelpie_sem.KelpieError("Say what to predict, with --query S P or --triples FILE.")
    output.claim("predict")
    kg = graph.load_with_facts()
    reasoner = reasoning.on(kg)
    asked = graph.read_triples(triples)
    if query:  # a wrong name is refused before any training
        kg.query(*query)
    if among:
        reasoner.class_terms.find(among)

    predictor = kelpie_sem.Predictor(kg, models.open(kg), reasoner=reasoner)
    found = predictor.top(*query, top, among=among, side=side) if query else predictor.rank(asked, side)
    output.write(form, found, model=predictor.model)
