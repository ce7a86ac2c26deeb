"""kelpie-sem train"""

from typing import Annotated

from typer import Option

import kelpie_sem

from .flags import MOST_SECONDS, Device, Effort, FitConfidence, Folder, GraphFlags, Seed, TextOrJson
from .output import Output
from .terminal import say

_MODELS = "complex, transe, conve, distmult, crosse, transr, transowl, transrowl, transrowl-r"


def train(
    graph: GraphFlags,
    folder: Folder,
    model: Annotated[str, Option(metavar="NAME", help=f"{_MODELS}.")] = "complex",
    effort: Effort = None,
    dim: Annotated[int | None, Option(metavar="N", help="Coordinates of a vector.")] = None,
    epochs: Annotated[int | None, Option(metavar="N", help="Train so long, and do not stop early.")] = None,
    rate: Annotated[float | None, Option(metavar="X", help="The learning rate.")] = None,
    reasoned_negatives: Annotated[bool | None, Option(help="Weight negatives by what the ontology rules out.")] = None,
    tune: Annotated[bool, Option("--tune", help="First search for better settings, with Optuna.")] = False,
    tune_seconds: Annotated[
        int | None, Option(metavar="N", min=1, max=MOST_SECONDS, help="The time budget of --tune; 120.")
    ] = None,
    fit_confidence: FitConfidence = None,
    seed: Seed = 0,
    device: Device = "auto",
    form: TextOrJson = "text",
) -> None:
    """Train a model, save it and print its quality."""
    if tune_seconds and not tune:
        raise kelpie_sem.KelpieError("--tune-seconds is the time budget of --tune. Add that, or leave it out.")
    output = Output()
    output.claim("train")
    kelpie_sem.TrainedModel.check_folder(folder)
    kg = graph.load()
    trained = kelpie_sem.train(
        kg,
        model,
        effort=effort or "normal",
        dim=dim,
        epochs=epochs,
        rate=rate,
        reasoned_negatives=reasoned_negatives,
        tune=(tune_seconds or 120) if tune else 0,
        fit_confidence=fit_confidence,
        seed=seed,
        device=device,
    )
    trained.save(folder)
    say(f"Saved the model in {folder}.")
    output.write(form, trained.test(kg), model=trained)
