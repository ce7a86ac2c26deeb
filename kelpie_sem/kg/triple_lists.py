"""Reading a list of triples to ask about."""

import os
from pathlib import Path

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.readers.syntaxes import read_file
from kelpie_sem.kg.sorting import sort_statements
from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import SAME_AS


def read_triples(path: str | os.PathLike[str], encoding: str = "utf-8") -> list[Triple]:
    """Return the facts of a table or an RDF file in their order, repeats included."""
    statements = read_file(Path(path), encoding)
    statements.links = [link for link in statements.links if link[1] != SAME_AS]
    facts = set(sort_statements(statements).facts)
    if not facts:
        raise KelpieError(f"{path} has no triple that links two named entities.")
    return [Triple(*link) for link in statements.links if link in facts]
