"""kelpie-sem predict"""

from typing import Annotated

from typer import Option

import kelpie_sem

from . import shared
from .output import Output


def predict(
    files: shared.Files,
    query: shared.Query = None,
    top: Annotated[int, Option(metavar="N", min=1, help="How many answers to the query.")] = 10,
    among: Annotated[str | None, Option(metavar="CLASS", help="Answer with entities of this class only.")] = None,
    triples: shared.TriplesFile = None,
    side: shared.Side = "object",
    model: shared.ModelChoice = "complex",
    trust_pickle: shared.TrustPickle = False,
    valid: shared.Valid = None,
    test: shared.Test = None,
    encoding: shared.Encoding = "utf-8",
    reasoner: shared.ReasonerChoice = "builtin",
    reasoner_seconds: shared.ReasonerSeconds = 300,
    seed: shared.Seed = 0,
    device: shared.Device = "auto",
    form: shared.TextOrJson = "text",
    path: shared.OutputFile = None,
) -> None:
    """List the best new answers to a query, or rank given triples."""
    from kelpie_sem.report.documents import predictions_json
    from kelpie_sem.report.text import predictions_text

    shared.only_one(query=query, triples=triples)
    shared.only_one(among=among, triples=triples)
    if not query and not triples:
        raise kelpie_sem.KelpieError("Say what to predict, with --query S P or --triples FILE.")
    output = Output("predict", path)
    kg = kelpie_sem.load(*files, valid=valid, test=test, encoding=encoding)
    kg.require_facts()
    logic = kelpie_sem.Reasoner(kg, reasoner, reasoner_seconds)
    asked = kelpie_sem.read_triples(triples, encoding) if triples else []
    if query:  # a wrong name is refused before any training
        kg.query(*query)
    if among:
        logic.class_terms.find(among)

    predictor = kelpie_sem.Predictor(kg, shared.open_model(kg, model, seed, device, trust_pickle), reasoner=logic)
    found = predictor.top(*query, top, among=among, side=side) if query else predictor.rank(asked, side)
    if form == "json":
        output.write(predictions_json(found, predictor.model))
    else:
        output.text(predictions_text(found, predictor.model))
