"""Reading a list of triples to ask about, or to leave out."""

import os
from pathlib import Path

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.readers.review import DECISION, IDS, Review
from kelpie_sem.kg.readers.syntaxes import read_file
from kelpie_sem.kg.sorting import sort_statements
from kelpie_sem.kg.statements import Statements
from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import SAME_AS


def read_triples(path: str | os.PathLike[str], encoding: str = "utf-8") -> list[Triple]:
    """Return the facts of a table or an RDF file in their order, repeats included.

    Of a list that is up for review, they are the accepted links, and then the undecided ones.
    """
    statements = read_file(Path(path), encoding)
    triples = [*_facts(statements), *(statements.review.undecided if statements.review else ())]
    if not triples:
        raise KelpieError(f"{path} has no triple that links two named entities.")
    return triples


def read_rejected(path: str | os.PathLike[str], encoding: str = "utf-8") -> list[Triple]:
    """Return the links that a reviewed list rejects, or all those of any other file."""
    statements = read_file(Path(path), encoding)
    return statements.review.rejected if statements.review else _facts(statements)


def read_review(path: str | os.PathLike[str], encoding: str = "utf-8") -> Review:
    """Read the CSV of `predict` or `audit`, after a person has written yes and no into it."""
    if review := read_file(Path(path), encoding).review:
        return review
    raise KelpieError(
        f"{path} is no reviewed list. That is a table with the columns {', '.join(IDS)} and {DECISION}, "
        "as predict and audit write it with --format csv."
    )


def _facts(statements: Statements) -> list[Triple]:
    statements.links = [link for link in statements.links if link[1] != SAME_AS]
    facts = set(sort_statements(statements).facts)
    return [Triple(*link) for link in statements.links if link in facts]
