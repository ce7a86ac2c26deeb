"""kelpie-sem explain"""

from typing import Annotated, Literal

from typer import Option

import kelpie_sem
from kelpie_sem.explain.options import METHODS, MODES, POOLS, PREFILTERS, SIMILARITIES, SUPPORTS

from . import shared
from .output import Output


def explain(
    files: shared.Files,
    triple: Annotated[shared.Triples, Option(metavar="S P O", help="Explain this prediction. Repeatable.")] = None,
    triples: shared.TriplesFile = None,
    query: shared.Query = None,
    sample: Annotated[int | None, Option(metavar="N", min=1, help="Explain N test facts that suit the mode.")] = None,
    rather_than: Annotated[str | None, Option(metavar="O", help="Ask why this answer, and not that one.")] = None,
    verify: Annotated[bool, Option("--verify", help="Really retrain, with each edit and without.")] = False,
    side: shared.Side = "object",
    model: shared.ModelChoice = "complex",
    trust_pickle: shared.TrustPickle = False,
    method: Annotated[str, Option(metavar="NAME", help=", ".join(METHODS) + ".")] = "kelpie++",
    mode: Annotated[str | None, Option(metavar="NAME", help=", ".join(MODES) + ". Each method has a default.")] = None,
    prefilter: Annotated[str | None, Option(metavar="NAME", help=", ".join(PREFILTERS) + ".")] = None,
    quotient: Annotated[str | None, Option(metavar="NAME", help="simulation, bisimulation, depth-1, none.")] = None,
    semantic_score: shared.SemanticScore = "exact",
    max_facts: Annotated[int | None, Option(metavar="N", help="Cite no more facts, however they are grouped.")] = None,
    keep: Annotated[int | None, Option(metavar="N", help="Facts that the Pre-Filter keeps.")] = None,
    threshold: Annotated[float | None, Option(metavar="X", help="The relevance that ends the search.")] = None,
    conversions: Annotated[int, Option(metavar="N", help="Conversion entities, in the sufficient mode.")] = 10,
    alternatives: Annotated[int | None, Option(metavar="N", help="List the N next-best candidates.")] = None,
    exclude_fact: Annotated[shared.Triples, Option(metavar="S P O", help="Never cite this fact. Repeatable.")] = None,
    exclude_relation: Annotated[list[str] | None, Option(metavar="P", help="Never cite this relation.")] = None,
    direct_links: Annotated[bool, Option(help="Allow facts that link the prediction's two ends.")] = True,
    pool: Annotated[str, Option(metavar="NAME", help=f"For random: {', '.join(POOLS)}.")] = "facts",
    similarity: Annotated[str | None, Option(metavar="NAME", help=f"For paths: {', '.join(SIMILARITIES)}.")] = None,
    support: Annotated[str, Option(metavar="NAME", help=f"For paths: {', '.join(SUPPORTS)}.")] = "same-object",
    clusters: Annotated[int, Option(metavar="K", help="For paths: seek similar entities in 1 of K clusters.")] = 1,
    post_steps: Annotated[int | None, Option(metavar="N", help="Steps of one post-training.")] = None,
    exact: Annotated[bool, Option("--exact", help="Score all entities in each step, not a shortlist.")] = False,
    filter: Annotated[Literal["fixed", "edited"], Option(help="Whether known answers follow the edit.")] = "fixed",
    valid: shared.Valid = None,
    test: shared.Test = None,
    encoding: shared.Encoding = "utf-8",
    reasoner: shared.ReasonerChoice = "builtin",
    reasoner_seconds: shared.ReasonerSeconds = 300,
    seed: shared.Seed = 0,
    device: shared.Device = "auto",
    form: shared.AnyFormat = "text",
    path: shared.OutputFile = None,
) -> None:
    """Explain predictions. By default, the five new ones that the model is surest of."""
    from kelpie_sem.models.registry import MODELS
    from kelpie_sem.report.documents import explanations_json
    from kelpie_sem.report.text import explanations_text

    shared.only_one(**{"triple" if triple else "triples": triple or triples}, query=query, sample=sample)
    if rather_than is not None and not (triple or triples or query):
        raise kelpie_sem.KelpieError("--rather-than needs a prediction to contrast it with: give --query or --triple.")
    if sample and not test:
        raise kelpie_sem.KelpieError("--sample draws from test facts. Give them with --test FILE.")
    options = kelpie_sem.Options(
        method=method,
        mode=mode,
        prefilter=prefilter,
        quotient=quotient,
        semantic_score=semantic_score,
        keep=keep,
        max_facts=max_facts,
        threshold=threshold,
        conversions=conversions,
        alternatives=alternatives,
        exclude_facts=exclude_fact or (),
        exclude_relations=exclude_relation or (),
        direct_links=direct_links,
        rather_than=rather_than,
        pool=pool,
        similarity=similarity,
        support=support,
        clusters=clusters,
        post_steps=post_steps,
        exact=exact,
        filter=filter,
        seed=seed,
    )
    if model in MODELS:
        options.check_model(model, MODELS[model].dot_product)
    output = Output("explain", path)

    kg = kelpie_sem.load(*files, valid=valid, test=test, encoding=encoding)
    kg.require_facts()
    for named in (*(triple or ()), *options.exclude_facts):  # a wrong name is refused before any training
        kg.fact(named)
    for relation in options.exclude_relations:
        kg.relations.find(relation)
    if query:
        kg.query(*query)
    if rather_than is not None:
        kg.entity(rather_than)
    asked = [*(triple or ()), *(kelpie_sem.read_triples(triples, encoding) if triples else ())]
    logic = kelpie_sem.Reasoner(kg, reasoner, reasoner_seconds)

    explainer = kelpie_sem.Explainer(
        kg, shared.open_model(kg, model, seed, device, trust_pickle), reasoner=logic, **vars(options)
    )
    if query:
        explanations = [explainer.explain_query(*query, side)]
    elif asked or sample:
        explanations = explainer.explain_all(explainer.sample(sample, side) if sample else asked, side)
    else:
        explanations = explainer.explain_top(side=side)
    if verify:
        explanations = kelpie_sem.Evaluator(kg, explainer.model, seed=seed).verify(explanations)
    if form == "json":
        output.write(explanations_json(explanations, explainer.model))
    elif form == "text":
        output.text(explanations_text(explanations, explainer.model))
    elif form == "html":
        from kelpie_sem.report.html import explanations_html

        output.write(explanations_html(explanations, explainer))
    else:
        records = kelpie_sem.Records(kg, explainer.model)
        records.add_explanations(explanations)
        output.records(records, form)
