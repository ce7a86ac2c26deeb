"""kelpie-sem explain"""

from dataclasses import dataclass
from typing import Annotated, Literal

from typer import Option

import kelpie_sem
lazy from kelpie_sem import Options

from . import flags
from .commands import only_one, pairs, refuse_beside
from .output import Output

_METHODS = "kelpie++, kelpie, k1, imagine, adaptive, data-poisoning, criage, random, crosse, semantic-crosse, abductive"


@dataclass
class OptionFlags:
    """The keywords of `Options`. One that is None is not given."""

    method: Annotated[str, Option(metavar="NAME", help=f"{_METHODS}; or your own, as module:Class.")] = "kelpie++"
    mode: Annotated[
        str | None,
        Option(metavar="NAME", help="necessary, sufficient, improve, worsen, entail. Each method has a default."),
    ] = None
    rather_than: Annotated[str | None, Option(metavar="O", help="Ask why this answer, and not that one.")] = None
    reasons: Annotated[int, Option(metavar="N", help="At most so many reasons; 0 for none.")] = 3
    through: Annotated[
        list[str] | None, Option(metavar="CLASS", help="Reasons are paths that pass an entity of this class.")
    ] = None
    not_through: Annotated[list[str] | None, Option(metavar="CLASS", help="Reasons pass no entity of this class.")] = (
        None
    )
    max_facts: Annotated[int | None, Option(metavar="N", help="Cite no more facts, however they are grouped.")] = None
    alternatives: Annotated[int | None, Option(metavar="N", help="List the N next-best candidates.")] = None
    exclude_facts: Annotated[
        flags.Triples, Option("--exclude-fact", metavar="S P O", help="Never cite this fact. Repeatable.")
    ] = None
    exclude_relations: Annotated[
        list[str] | None, Option("--exclude-relation", metavar="P", help="Never cite this relation.")
    ] = None
    direct_links: Annotated[bool, Option(help="Allow facts that link the prediction's two ends.")] = True
    as_published: Annotated[bool, Option("--as-published", help="Keep the paper's choice and its verdict.")] = False
    conversions: Annotated[int | None, Option(metavar="N", help="Conversion entities of the sufficient mode; 10.")] = (
        None
    )
    prefilter: Annotated[str | None, Option(metavar="NAME", help="semantic, topology, type, rules, none.")] = None
    semantic_score: flags.SemanticScore = None
    keep: Annotated[int | None, Option(metavar="N", help="Facts that the Pre-Filter keeps.")] = None
    quotient: Annotated[str | None, Option(metavar="NAME", help="simulation, bisimulation, depth-1, none.")] = None
    threshold: Annotated[float | None, Option(metavar="X", help="The relevance that ends Kelpie's search.")] = None
    pool: Annotated[str | None, Option(metavar="NAME", help="For random: facts, graph, subject, object, relation.")] = (
        None
    )
    similarity: Annotated[str | None, Option(metavar="NAME", help="For paths: euclidean, cosine, semantic.")] = None
    support: Annotated[str | None, Option(metavar="NAME", help="For paths: same-object, strict, free.")] = None
    clusters: Annotated[
        int | None, Option(metavar="K", help="For paths: seek similar entities in 1 of K clusters.")
    ] = None
    option: Annotated[
        list[str] | None, Option(metavar="NAME=VALUE", help="An option of your own method. Repeatable.")
    ] = None
    post_steps: Annotated[int | None, Option(metavar="N", help="Steps of one post-training.")] = None
    exact: Annotated[bool, Option("--exact", help="Score all entities in each step, not a shortlist.")] = False
    filter: Annotated[Literal["fixed", "edited"], Option(help="Whether known answers follow the edit.")] = "fixed"

    def options(self, seed: int) -> Options:
        given = {name: value for name, value in vars(self).items() if name != "option"}
        options = kelpie_sem.Options(**given, seed=seed)
        if not self.option:
            return options
        return kelpie_sem.read_options(options.changed | pairs("--option", self.option, "most=3"))


def explain(
    graph: flags.GraphFlags,
    *,
    triple: flags.OneTriple = None,
    triples: flags.TriplesFile = None,
    query: flags.Query = None,
    sample: Annotated[int | None, Option(metavar="N", min=1, help="Explain N test facts that suit the mode.")] = None,
    top: Annotated[
        int | None, Option(metavar="N", min=1, help="Explain the N best new links, or answers to --query.")
    ] = None,
    narrowing: flags.NarrowingFlags,
    side: flags.Side = "object",
    supposing: flags.SupposeFlags,
    verify: Annotated[bool, Option("--verify", help="Really retrain, with each edit and without.")] = False,
    fit_confidence: flags.FitConfidence = None,
    how: OptionFlags,
    models: flags.ModelFlags,
    retraining: flags.RetrainFlags,
    reasoning: flags.ReasonerFlags,
    scheduler: flags.Scheduler = None,
    form: Annotated[Literal["text", "json", "csv", "turtle", "json-ld", "html"], flags.FORMAT] = "text",
    output: Output,
) -> None:
    """Explain predictions. By default, five of the links that the graph most probably lacks."""
    only_one(triple=triple, query=query, sample=sample)
    only_one(triples=triples, query=query, sample=sample)
    _refuse_idle_flags(top, narrowing, triple=triple, triples=triples, query=query, sample=sample)
    if how.rather_than is not None and not (triple or triples or query):
        raise kelpie_sem.KelpieError("--rather-than needs a prediction to contrast it with: give --query or --triple.")
    options = how.options(models.seed)
    options.check_model(models.choice)
    if verify and options.chosen_mode == "entail":
        raise kelpie_sem.KelpieError("A hypothesis comes with its proof, and needs no retraining. Leave out --verify.")
    output.claim("explain")

    trained_on = graph.load_for(models)
    kg = supposing.graph(trained_on, graph)
    if sample and not len(kg.test):
        raise kelpie_sem.KelpieError("--sample draws from test facts, and there are none. Give them with --test FILE.")
    for named in triple or ():  # a wrong name is refused before any training
        kg.fact(named)
    if query:
        kg.query(*query)
    asked = [*(triple or ()), *graph.read_triples(triples)]
    reasoner = reasoning.on(kg)
    options.check_terms(reasoner)
    narrowed = narrowing.keywords(reasoner, graph)

    model = supposing.learnt_by(models.open(trained_on, fit_confidence, retraining.function), trained_on, kg)
    explainer = kelpie_sem.Explainer(kg, model, reasoner=reasoner, **vars(options))
    if query:
        pending = explainer.select_answers(*query, top or 1, side, **narrowed)
    elif asked or sample:
        pending = explainer.select_all(explainer.sample(sample, side, **narrowed) if sample else asked, side)
    else:
        pending = explainer.select_top(top or 5, side, **narrowed)
    with kelpie_sem.stream(pending, scheduler=scheduler) as explanations:
        if verify:
            retrain = retraining.function
            evaluator = kelpie_sem.Evaluator(kg, model, reasoner=reasoner, seed=models.seed, retrain=retrain)
            explanations = evaluator.verify(list(explanations))
        output.write(form, explanations, reasoner=reasoner, model=model)


def _refuse_idle_flags(top: int | None, narrowing: flags.NarrowingFlags, **ways: object) -> None:
    """Each way to name the predictions can be narrowed by some flags alone."""
    fitting = {"query": {"top", "among", "rejected"}, "sample": {"relation"}}
    given = {"top": top, **vars(narrowing)}
    for way in filter(ways.get, ways):
        refuse_beside(way, **{name: value for name, value in given.items() if name not in fitting.get(way, ())})
