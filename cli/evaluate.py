"""kelpie-sem evaluate"""

from pathlib import Path
from typing import Annotated, Literal

from typer import Option

import kelpie_sem
from kelpie_sem.errors import check_choice

from .commands import only_one
from .flags import AnyFormat, GraphFlags, ModelFlags, ReasonerFlags, RetrainFlags
from .output import Output

_PROTOCOLS = (
    "retraining (the default), keep-only, minimality, stability, clarity, cost, support, entailment, agreement, "
    "lp-dixit"
)
_DIMENSIONS = "effect, sufficiency, stability, usefulness, clarity, agreement, cost"


def evaluate(
    graph: GraphFlags,
    *,
    explanations: Annotated[
        Path | None, Option(metavar="FILE", help="JSON from explain, or from another tool.")
    ] = None,
    protocol: Annotated[list[str] | None, Option(metavar="NAME", help=f"{_PROTOCOLS}. Repeatable.")] = None,
    dimension: Annotated[list[str] | None, Option(metavar="NAME", help=f"Run the protocols of: {_DIMENSIONS}.")] = None,
    judge: Annotated[
        Literal["edit", "reasons", "first-reason"], Option(help="Which facts of each explanation the protocols judge.")
    ] = "edit",
    repeats: Annotated[int, Option(metavar="N", min=1, max=1000, help="Retrain with so many seeds.")] = 1,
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
    models: ModelFlags,
    retraining: RetrainFlags,
    reasoning: ReasonerFlags,
    form: AnyFormat = "text",
    output: Output,
) -> None:
    """Judge explanations, by retraining and by other protocols."""
    only_one(explanations=explanations, validate_verifier=validate_verifier)
    only_one(protocol=protocol, validate_verifier=validate_verifier)
    only_one(dimension=dimension, validate_verifier=validate_verifier)
    if not explanations and not validate_verifier:
        raise kelpie_sem.KelpieError("Give the explanations to judge, with --explanations FILE.")
    output.claim("evaluate")
    judged = kelpie_sem.read_explanations(explanations) if explanations else []
    protocols = [check_choice("protocol", name, kelpie_sem.PROTOCOLS) for name in protocol or ()]
    at_hand = {"paths": any(each.paths for each in judged), "truth": truth}
    for name in dimension or ():
        protocols += kelpie_sem.RecordStore().protocols_for(name, [need for need in at_hand if at_hand[need]])

    kg = graph.load_for(models)
    reasoner = reasoning.on(kg)
    model = kelpie_sem.explained_model(
        kg,
        judged,
        models.model,
        effort=models.effort,
        seed=models.seed,
        device=models.device,
        trust_pickle=models.trust_pickle,
        scoring=models.scoring,
    )
    evaluator = kelpie_sem.Evaluator(
        kg,
        model,
        reasoner=reasoner,
        repeats=repeats,
        seed=models.seed,
        retrain=retraining.function,
        truth=truth,
        llm=llm,
        llm_url=llm_url,
        prompt=prompt,
    )
    if validate_verifier:
        evaluation = evaluator.validate_verifier(validate_verifier)
    else:
        evaluation = evaluator.evaluate(judged, *protocols, judge=judge)
    output.write(form, evaluation, reasoner=reasoner, model=model)
