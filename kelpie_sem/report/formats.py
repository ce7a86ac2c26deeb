"""Every format of every command's result, in one table."""

import pkgutil
from collections.abc import Callable, Iterator
from typing import Any

from kelpie_sem.errors import check_choice
from kelpie_sem.report.origin import Origin
lazy from kelpie_sem.models.trained import TrainedModel
lazy from kelpie_sem.semantics.reasoner import Reasoner

# A row names a function of this package that takes the result and its `Origin`. It is imported when it is used,
# since most formats need no torch, templates or networkx. It returns the document, or yields a long one in pieces.
FORMATS: dict[str, dict[str, str]] = {
    "explain": {
        "text": "text:explanations_text",
        "json": "documents:explanations_document",
        "csv": "tables:result_csv",
        "turtle": "rdf:records_turtle",
        "json-ld": "rdf:records_json_ld",
        "html": "html:explanations_page",
    },
    "evaluate": {
        "text": "evaluation_text:evaluation_text",
        "json": "documents:evaluation_document",
        "turtle": "rdf:records_turtle",
        "json-ld": "rdf:records_json_ld",
        "html": "html:evaluation_page",
    },
    "predict": {
        "text": "list_text:predictions_text",
        "json": "documents:predictions_document",
        "csv": "tables:result_csv",
        "turtle": "turtle:predictions_turtle",
        "html": "html:predictions_page",
    },
    "audit": {
        "text": "list_text:suspects_text",
        "json": "documents:suspects_document",
        "csv": "tables:result_csv",
        "turtle": "turtle:suspects_turtle",
        "html": "html:suspects_page",
    },
    "rules": {
        "text": "list_text:rules_text",
        "json": "documents:rules_document",
        "csv": "tables:result_csv",
        "turtle": "turtle:axioms_turtle",
        "html": "html:rules_page",
    },
    "review": {"turtle": "reviews:triples_turtle", "json": "reviews:triples_document"},
    "train": {"text": "model_text:training_text", "json": "documents:training_document"},
    "inspect": {"text": "graph_text:inspection_text", "json": "documents:inspection_document"},
    "ontology check": {"text": "graph_text:violations_text", "json": "documents:violations_document"},
    "ontology entails": {"text": "graph_text:entailments_text", "json": "documents:entailments_document"},
    "ontology similar": {"text": "graph_text:likenesses_text", "json": "documents:likenesses_document"},
    "ontology quotient": {
        "text": "quotients:quotient_text",
        "json": "quotients:quotient_document",
        "turtle": "quotients:quotient_turtle",
        "graphml": "quotients:quotient_graphml",
    },
    "query": {
        "text": "solutions:solutions_text",
        "csv": "solutions:solutions_csv",
        "json": "solutions:solutions_json",
        "turtle": "solutions:solutions_turtle",
        "json-ld": "solutions:solutions_json_ld",
    },
    "study": {"text": "listings:study_text", "json": "listings:study_document"},
    "cache": {"text": "listings:cache_text", "json": "listings:cache_document"},
}


def render(
    command: str, format: str, result: Any, *, reasoner: Reasoner | None = None, model: TrainedModel | None = None
) -> str:
    """Return what a command writes for a result, such as a list of explanations for "explain".

    `reasoner`, which has the graph, and `model` are those that the result came from.
    """
    return "".join(render_pieces(command, format, result, reasoner=reasoner, model=model))


def render_pieces(
    command: str, format: str, result: Any, *, reasoner: Reasoner | None = None, model: TrainedModel | None = None
) -> Iterator[str]:
    """As `render`, but a list of explanations or predictions is read as it is written, and is never held whole."""
    formats = FORMATS[check_choice("command", command, FORMATS)]
    name = formats[check_choice("format", format, formats)]
    write: Callable[[Any, Origin], str | Iterator[str]] = pkgutil.resolve_name(f"{__package__}.{name}")
    document = write(result, Origin(command, reasoner, model))
    return iter([document]) if isinstance(document, str) else document
