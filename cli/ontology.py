"""kelpie-sem ontology check | entails | similar | quotient"""

from typing import Annotated, Literal

import typer
from typer import Option

import kelpie_sem

from . import shared
from .output import Output

app = typer.Typer(
    help="Put the ontology to work: check, entails, similar, quotient.", no_args_is_help=True, rich_markup_mode=None
)


@app.command(no_args_is_help=True)
def check(
    files: shared.Files,
    valid: shared.Valid = None,
    test: shared.Test = None,
    encoding: shared.Encoding = "utf-8",
    form: shared.TextOrJson = "text",
    path: shared.OutputFile = None,
) -> None:
    """List what breaks a disjoint, functional, asymmetric or irreflexive axiom, with proofs."""
    from kelpie_sem.report.documents import document
    from kelpie_sem.report.graph_text import violations_text

    output = Output("ontology check", path)
    reasoner = kelpie_sem.Reasoner(kelpie_sem.load(*files, valid=valid, test=test, encoding=encoding))
    violations = reasoner.check()
    if form == "json":
        entries = [{"kind": each.kind, "individual": each.individual, **vars(each.proof)} for each in violations]
        output.write(document("ontology check", {"violations": entries}))
    else:
        output.text(violations_text(violations, reasoner))


@app.command(no_args_is_help=True)
def entails(
    files: shared.Files,
    triple: Annotated[shared.Triples, Option(metavar="S P O", help="Judge this triple. Repeatable.")] = None,
    triples: shared.TriplesFile = None,
    reasoner: shared.ReasonerChoice = "builtin",
    reasoner_seconds: shared.ReasonerSeconds = 300,
    valid: shared.Valid = None,
    test: shared.Test = None,
    encoding: shared.Encoding = "utf-8",
    form: shared.TextOrJson = "text",
    path: shared.OutputFile = None,
) -> None:
    """Tell whether the ontology entails or contradicts a triple, with the proof."""
    from kelpie_sem.explain.codec import entailment_to_json
    from kelpie_sem.report.documents import document
    from kelpie_sem.report.graph_text import entailments_text

    if not triple and not triples:
        raise kelpie_sem.KelpieError("Say what to judge, with --triple S P O or --triples FILE.")
    output = Output("ontology entails", path)
    logic = kelpie_sem.Reasoner(
        kelpie_sem.load(*files, valid=valid, test=test, encoding=encoding), reasoner, reasoner_seconds
    )
    found = [
        *map(logic.entails, triple or ()),
        *logic.entails_all(kelpie_sem.read_triples(triples, encoding) if triples else ()),
    ]
    if form == "json":
        entries = [{"triple": each.triple, **(entailment_to_json(each) or {})} for each in found]
        output.write(document("ontology entails", {"entailments": entries}))
    else:
        output.text(entailments_text(found, logic))


@app.command(no_args_is_help=True)
def similar(
    files: shared.Files,
    pair: Annotated[
        tuple[str, str] | None, Option(metavar="A B", help="Compare two entities or two relations.")
    ] = None,
    to: Annotated[str | None, Option(metavar="TERM", help="List those most like this entity or relation.")] = None,
    top: Annotated[int, Option(metavar="N", min=1, help="How many to list.")] = 10,
    semantic_score: shared.SemanticScore = "exact",
    model: shared.ModelChoice = "complex",
    trust_pickle: shared.TrustPickle = False,
    valid: shared.Valid = None,
    test: shared.Test = None,
    encoding: shared.Encoding = "utf-8",
    seed: shared.Seed = 0,
    device: shared.Device = "auto",
    form: shared.TextOrJson = "text",
    path: shared.OutputFile = None,
) -> None:
    """Give the semantic score and the semantic cosine of entities or relations."""
    from kelpie_sem.report.documents import document
    from kelpie_sem.report.graph_text import likenesses_text

    shared.only_one(pair=pair, to=to)
    if not (names := pair or ([to] if to else [])):
        raise kelpie_sem.KelpieError("Say what to compare, with --pair A B or --to TERM.")
    output = Output("ontology similar", path)
    kg = kelpie_sem.load(*files, valid=valid, test=test, encoding=encoding)
    for name in names:  # a wrong name is refused before any training
        kg.terms_with(name).find(name)
    logic = kelpie_sem.Reasoner(kg)
    similarity = kelpie_sem.Similarity(logic, shared.open_model(kg, model, seed, device, trust_pickle), semantic_score)
    found = [similarity.between(*pair)] if pair else similarity.nearest(names[0], top)
    if form == "json":
        output.write(document("ontology similar", {"similarities": list(map(vars, found))}))
    else:
        output.text(likenesses_text(found, logic))


@app.command(no_args_is_help=True)
def quotient(
    files: shared.Files,
    kind: Annotated[
        Literal["simulation", "bisimulation", "depth-1"], Option("--quotient", help="The summary.")
    ] = "simulation",
    around: Annotated[str | None, Option(metavar="ENTITY", help="Summarise this entity's facts alone.")] = None,
    reasoner: shared.ReasonerChoice = "builtin",
    reasoner_seconds: shared.ReasonerSeconds = 300,
    valid: shared.Valid = None,
    test: shared.Test = None,
    encoding: shared.Encoding = "utf-8",
    form: Annotated[
        Literal["text", "json", "turtle", "graphml"], Option("--format", help="The form of the result.")
    ] = "text",
    path: shared.OutputFile = None,
) -> None:
    """Summarise the graph, or one neighbourhood, by merging entities of the same classes."""
    from kelpie_sem.report import quotient_files
    from kelpie_sem.report.documents import document

    output = Output(quotient_files.COMMAND, path)
    kg = kelpie_sem.load(*files, valid=valid, test=test, encoding=encoding)
    kg.require_facts()
    graph = kelpie_sem.quotient_graph(kelpie_sem.Reasoner(kg, reasoner, reasoner_seconds), kind, around)
    if form == "text":
        output.text(quotient_files.quotient_text(graph))
    elif form == "json":
        output.write(document(quotient_files.COMMAND, quotient_files.quotient_content(graph)))
    else:
        output.write(
            quotient_files.quotient_turtle(graph) if form == "turtle" else quotient_files.quotient_graphml(graph)
        )
