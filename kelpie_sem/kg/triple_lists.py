"""Reading a list of triples to ask about, or to leave out."""

import os
from pathlib import Path
from typing import Any

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.readers.review import DECISION, IDS, Review
from kelpie_sem.kg.readers.syntaxes import read_file
from kelpie_sem.kg.reading import Reading
from kelpie_sem.kg.sorting import sort_statements
from kelpie_sem.kg.statements import Statements
from kelpie_sem.kg.terms import Triple


def read_triples(path: str | os.PathLike[str], encoding: str | None = None, **reading: Any) -> list[Triple]:
    """Return the facts of a table or an RDF file in their order, repeats included.

    Of a list that is up for review, they are the accepted links, and then the undecided ones.
    """
    statements = read_file(Path(path), Reading(encoding, **reading, is_whole_graph=False))
    triples = [
        *_facts(statements, reading.get("class_graph", False)),
        *(statements.review.undecided if statements.review else ()),
    ]
    if not triples:
        raise KelpieError(f"{path} has no triple that links two named entities.")
    return triples


def read_rejected(path: str | os.PathLike[str], encoding: str | None = None) -> list[Triple]:
    """Return the links that a reviewed list rejects, or all those of any other file."""
    statements = read_file(Path(path), Reading(encoding, is_whole_graph=False))
    return statements.review.rejected if statements.review else _facts(statements, class_graph=True)


def read_review(path: str | os.PathLike[str], encoding: str | None = None) -> Review:
    """Read the CSV of `predict` or `audit`, after a person has written yes and no into it."""
    if review := read_file(Path(path), Reading(encoding, is_whole_graph=False)).review:
        return review
    raise KelpieError(
        f"{path} is no reviewed list. That is a table with the columns {', '.join(IDS)} and {DECISION}, "
        "as predict and audit write it with --format csv."
    )


def _facts(statements: Statements, class_graph: bool) -> list[Triple]:
    facts = set(sort_statements(statements, class_graph).facts.triples())
    links = [*statements.links, *(link for rows in statements.rows for link in rows.triples())]
    return [Triple(*link) for link in links if link in facts]
