"""kelpie-sem serve"""

import signal
import webbrowser
from pathlib import Path
from typing import Annotated

from typer import Option

import kelpie_sem
from kelpie_sem.storage import real, reserved

from . import flags
from .terminal import say


def serve(
    graph: flags.GraphFlags,
    *,
    port: Annotated[int, Option(metavar="N", min=0, max=65535, help="The port on this machine; 0 for any.")] = 0,
    browser: Annotated[bool, Option(help="Open the explorer in a browser.")] = True,
    decisions: Annotated[
        Path | None,
        Option(metavar="FILE", help="The CSV of accepted and rejected links; NAME-decisions.csv by default."),
    ] = None,
    records: Annotated[list[Path] | None, Option(metavar="FILE", help="Records for SPARQL to see. Repeatable.")] = None,
    query_seconds: flags.QuerySeconds = 30,
    supposing: flags.SupposeFlags,
    fit_confidence: flags.FitConfidence = None,
    models: flags.ModelFlags,
    retraining: flags.RetrainFlags,
    reasoning: flags.ReasonerFlags,
) -> None:
    """Open the explorer, with a SPARQL endpoint. The first line of output is its address."""
    decisions = decisions or _usual_place(graph.files)
    with kelpie_sem.Explorer(decisions, port=port, records=records or (), query_seconds=query_seconds) as explorer:
        with reserved(decisions):
            trained_on = graph.load_for(models)
            kg = supposing.graph(trained_on, graph)
        model = supposing.learnt_by(models.open(trained_on, fit_confidence, retraining.function), trained_on, kg)
        explorer.start(kg, model, reasoner=reasoning.on(kg), retrain=retraining.function)
        signal.signal(signal.SIGTERM, signal.default_int_handler)
        print(explorer.url, flush=True)
        say(f"Decisions are saved in {decisions}. Ctrl-C stops the explorer.")
        if browser:
            webbrowser.open(explorer.url)
        explorer.wait()


def _usual_place(files: list[Path]) -> Path:
    """It is in the working folder, unless that is an input: the next run would then read it as part of the graph."""
    folder = Path(".." if real(Path()) in map(real, files) else ".")
    return folder / f"{real(files[0]).name.partition('.')[0]}-decisions.csv"
