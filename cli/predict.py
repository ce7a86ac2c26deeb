"""kelpie-sem predict"""

from typing import Annotated

from typer import Option

import kelpie_sem

from . import flags
from .commands import only_one, refuse_beside
from .output import Output


def predict(
    graph: flags.GraphFlags,
    *,
    query: flags.Query = None,
    triples: flags.TriplesFile = None,
    top: Annotated[int | None, Option(metavar="N", min=1, help="How many to list; 10 by default.")] = None,
    narrowing: flags.NarrowingFlags,
    obvious: Annotated[
        bool, Option("--obvious", help="List the links that restate a fact or are entailed, instead.")
    ] = False,
    reasons: Annotated[
        int | None, Option(metavar="N", min=0, help="At most so many reasons; 1, and none for --triples.")
    ] = None,
    side: flags.Side = "object",
    supposing: flags.SupposeFlags,
    models: flags.ModelFlags,
    reasoning: flags.ReasonerFlags,
    scheduler: flags.Scheduler = None,
    form: flags.ListFormat = "text",
    output: Output,
) -> None:
    """List the links that the graph most probably lacks, or the best new answers to a query, or rank given triples."""
    only_one(query=query, triples=triples)
    if query or triples:
        refuse_beside(
            "query" if query else "triples", relation=narrowing.relation, about=narrowing.about, obvious=obvious
        )
    if triples:
        refuse_beside("triples", top=top, min_probability=narrowing.min_probability, rejected=narrowing.rejected)
    output.claim("predict")
    trained_on = graph.load_for(models)
    kg = supposing.graph(trained_on, graph)
    reasoner = reasoning.on(kg)
    asked = graph.read_triples(triples)
    if query:  # a wrong name is refused before any training
        kg.query(*query)
    narrowed = narrowing.keywords(reasoner, graph)

    model = supposing.learnt_by(models.open(trained_on), trained_on, kg)
    predictor = kelpie_sem.Predictor(kg, model, reasoner=reasoner)
    if reasons is not None:
        narrowed["reasons"] = reasons
    if triples:
        pending = predictor.select_rank(asked, side, **narrowed)
    elif query:
        pending = predictor.select_top(*query, top or 10, side=side, **narrowed)
    else:
        pending = predictor.select_new_links(top or 10, side=side, obvious=obvious, **narrowed)
    with kelpie_sem.stream(pending, scheduler=scheduler) as found:
        output.write(form, found, reasoner=reasoner, model=model)
