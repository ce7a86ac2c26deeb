"""kelpie-sem ontology check | entails | similar | quotient"""

from typing import Annotated, Literal

import typer
from typer import Option

import kelpie_sem

from . import flags
from .commands import add_command, only_one, refuse_beside
from .flags import GraphFlags, ModelFlags, ReasonerFlags, TextOrJson
from .output import Output


def check(graph: GraphFlags, *, form: TextOrJson = "text", output: Output) -> None:
    """List what breaks the ontology, with proofs."""
    output.claim("ontology check")
    reasoner = kelpie_sem.Reasoner(graph.load())
    output.write(form, reasoner.check(), reasoner=reasoner)


def entails(
    graph: GraphFlags,
    *,
    triple: flags.OneTriple = None,
    triples: flags.TriplesFile = None,
    reasoning: ReasonerFlags,
    form: TextOrJson = "text",
    output: Output,
) -> None:
    """Tell whether the ontology entails or contradicts a triple, with the proof."""
    if not triple and not triples:
        raise kelpie_sem.KelpieError("Say what to judge, with --triple S P O or --triples FILE.")
    output.claim("ontology entails")
    reasoner = reasoning.on(graph.load())
    found = [*map(reasoner.entails, triple or ()), *reasoner.entails_all(graph.read_triples(triples))]
    output.write(form, found, reasoner=reasoner)


def similar(
    graph: GraphFlags,
    *,
    pair: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="Compare two entities or two relations.")
    ] = None,
    to: Annotated[str | None, Option(metavar="TERM", help="List those most like this entity or relation.")] = None,
    top: Annotated[int | None, Option(metavar="N", min=1, help="How many to list; 10 by default.")] = None,
    semantic_score: flags.SemanticScore = None,
    models: ModelFlags,
    form: TextOrJson = "text",
    output: Output,
) -> None:
    """Give the semantic score and the semantic cosine of entities or relations."""
    only_one(pair=pair, to=to)
    if not pair and not to:
        raise kelpie_sem.KelpieError("Say what to compare, with --pair A B or --to TERM.")
    if pair:
        refuse_beside("pair", top=top)
    output.claim("ontology similar")
    kg = graph.load_for(models)
    names = pair or [str(to)]
    for name in names:  # a wrong name is refused before any training
        kg.terms_with(name).find(name)
    reasoner = kelpie_sem.Reasoner(kg)
    similarity = kelpie_sem.Similarity(reasoner, models.open(kg), semantic_score or "exact")
    found = [similarity.between(*pair)] if pair else similarity.nearest(names[0], top or 10)
    output.write(form, found, reasoner=reasoner)


def quotient(
    graph: GraphFlags,
    *,
    kind: Annotated[
        Literal["simulation", "bisimulation", "depth-1"], Option("--quotient", help="The summary.")
    ] = "simulation",
    around: Annotated[str | None, Option(metavar="ENTITY", help="Summarise this entity's facts alone.")] = None,
    reasoning: ReasonerFlags,
    form: Annotated[Literal["text", "json", "turtle", "graphml"], flags.FORMAT] = "text",
    output: Output,
) -> None:
    """Summarise the graph, or one neighbourhood, by merging entities of the same classes."""
    output.claim("ontology quotient")
    output.write(form, kelpie_sem.quotient_graph(reasoning.on(graph.load_with_facts()), kind, around))


app = typer.Typer(
    help="Put the ontology to work: check, entails, similar, quotient.", no_args_is_help=True, rich_markup_mode=None
)
for command in (check, entails, similar, quotient):
    add_command(app, command)
