"""kelpie-sem train"""

from pathlib import Path
from typing import Annotated

from typer import Option

import kelpie_sem

from .output import Output
from .shared import Device, Encoding, Files, Seed, Test, TextOrJson, Valid
from .terminal import say


def train(
    files: Files,
    folder: Annotated[Path, Option("--output", "-o", metavar="DIR", help="Save the model in this folder.")],
    model: Annotated[
        str,
        Option(
            metavar="NAME", help="complex, transe, conve, distmult, crosse, transr, transowl, transrowl, transrowl-r."
        ),
    ] = "complex",
    dim: Annotated[int | None, Option(metavar="N", help="Coordinates of a vector.")] = None,
    epochs: Annotated[int | None, Option(metavar="N", help="Train so long, and do not stop early.")] = None,
    rate: Annotated[float | None, Option(metavar="X", help="The learning rate.")] = None,
    reasoned_negatives: Annotated[bool | None, Option(help="Weight negatives by what the ontology rules out.")] = None,
    tune: Annotated[bool, Option("--tune", help="First search for better settings, with Optuna.")] = False,
    tune_seconds: Annotated[int, Option(metavar="N", min=1, help="The time budget of --tune.")] = 120,
    valid: Valid = None,
    test: Test = None,
    encoding: Encoding = "utf-8",
    seed: Seed = 0,
    device: Device = "auto",
    form: TextOrJson = "text",
) -> None:
    """Train a model, save it and print its quality."""
    from kelpie_sem.models.saving import check_writable
    from kelpie_sem.report.documents import training_json
    from kelpie_sem.report.text import training_text

    check_writable(folder)
    kg = kelpie_sem.load(*files, valid=valid, test=test, encoding=encoding)
    trained = kelpie_sem.train(
        kg,
        model,
        dim=dim,
        epochs=epochs,
        rate=rate,
        reasoned_negatives=reasoned_negatives,
        tune=tune_seconds if tune else 0,
        seed=seed,
        device=device,
    )
    trained.save(folder)
    say(f"Saved the model in {folder}.")
    output = Output("train", None)
    if form == "json":
        output.write(training_json(trained, trained.test(kg)))
    else:
        output.text(training_text(trained, trained.test(kg)))
