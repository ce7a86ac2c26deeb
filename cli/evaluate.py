"""kelpie-sem evaluate"""

from pathlib import Path
from typing import Annotated

from typer import Option

import kelpie_sem

from . import shared
from .output import Output

_PROTOCOLS = "retraining (the default), minimality, stability, clarity, cost, support, agreement, lp-dixit"
_DIMENSIONS = "effect, stability, usefulness, clarity, agreement, cost"


def evaluate(
    files: shared.Files,
    explanations: Annotated[
        Path | None, Option(metavar="FILE", help="JSON from explain, or from another tool.")
    ] = None,
    model: shared.ModelChoice = "complex",
    trust_pickle: shared.TrustPickle = False,
    protocol: Annotated[list[str] | None, Option(metavar="NAME", help=f"{_PROTOCOLS}. Repeatable.")] = None,
    dimension: Annotated[list[str] | None, Option(metavar="NAME", help=f"Run the protocols of: {_DIMENSIONS}.")] = None,
    repeats: Annotated[int, Option(metavar="N", min=1, help="Retrain with so many seeds.")] = 1,
    truth: Annotated[Path | None, Option(metavar="FILE", help="Ground-truth explanations, as JSON lines.")] = None,
    llm: Annotated[str | None, Option(metavar="NAME", help="LP-DIXIT's language model.")] = None,
    llm_url: Annotated[
        str | None, Option(metavar="URL", help="An OpenAI-compatible server to send prompts to.")
    ] = None,
    prompt: Annotated[
        str, Option(metavar="NAME", help="zero-shot or few-shot, with -constrained or not.")
    ] = "few-shot-constrained",
    validate_verifier: Annotated[
        int | None, Option(metavar="N", min=1, help="Judge LP-DIXIT itself, on N scored explanations of --truth.")
    ] = None,
    valid: shared.Valid = None,
    test: shared.Test = None,
    encoding: shared.Encoding = "utf-8",
    seed: shared.Seed = 0,
    device: shared.Device = "auto",
    form: shared.AnyFormat = "text",
    path: shared.OutputFile = None,
) -> None:
    """Judge explanations, by retraining and by other protocols."""
    from kelpie_sem.errors import check_choice
    from kelpie_sem.evaluation.claims import claims_of, is_unanswered
    from kelpie_sem.evaluation.evaluator import PROTOCOLS
    from kelpie_sem.report.documents import document, model_json
    from kelpie_sem.report.evaluation_text import evaluation_content

    shared.only_one(**{"explanations": explanations, "validate-verifier": validate_verifier})
    if not explanations and not validate_verifier:
        raise kelpie_sem.KelpieError("Give the explanations to judge, with --explanations FILE.")
    output = Output("evaluate", path)
    judged = kelpie_sem.read_explanations(explanations) if explanations else []
    protocols = [check_choice("protocol", name, PROTOCOLS) for name in protocol or ()]
    available = {"paths"} if any(each.paths for each in judged) else set()
    for name in dimension or ():
        protocols += kelpie_sem.RecordStore().protocols_for(name, available | ({"truth"} if truth else set()))
    kg = kelpie_sem.load(*files, valid=valid, test=test, encoding=encoding)
    claims_of(kg, [each for each in judged if not is_unanswered(each)])  # refused before any training

    trained = shared.open_model(kg, model, seed, device, trust_pickle)
    evaluator = kelpie_sem.Evaluator(
        kg, trained, repeats=repeats, seed=seed, truth=truth, llm=llm, llm_url=llm_url, prompt=prompt
    )
    evaluation = (
        evaluator.validate_verifier(validate_verifier) if validate_verifier else evaluator.evaluate(judged, *protocols)
    )
    if form == "text":
        output.text(str(evaluation))
    elif form == "json":
        output.write(document("evaluate", {"model": model_json(trained), **evaluation_content(evaluation)}))
    elif form == "html":
        from kelpie_sem.report.html import evaluation_html

        output.write(evaluation_html(evaluation, trained))
    else:
        records = kelpie_sem.Records(kg, trained)
        records.add_evaluation(evaluation)
        output.records(records, form)
