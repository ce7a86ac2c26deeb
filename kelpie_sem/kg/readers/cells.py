"""What a table's cell stands for: a term, a literal, or some classes."""

import re
from collections.abc import Collection

import numpy as np

from kelpie_sem.kg.conventions import REWRITTEN
from kelpie_sem.kg.links import Links
from kelpie_sem.kg.names import is_iri
from kelpie_sem.kg.statements import Statements, Value
from kelpie_sem.kg.vocabulary import BLANK, LABEL, PREF_LABEL, PREFIXES, RDFS, XSD, is_user_property

_NAMING = {LABEL, PREF_LABEL, RDFS + "comment", "dc:title", "dcterms:title", "schema:name", "foaf:name"}
_STANDARD = tuple(f"{prefix}:" for prefix in PREFIXES)
_LITERAL = re.compile(r'"(.*)"(?:@([\w-]+)|\^\^<?([^>]*)>?)')
_IN_QUOTES = re.compile(r"""'([^']*)'|"([^"]*)\"""")
_URI = re.compile(r"[a-z][\w+.-]*:\S+")


def term_of(cell: str) -> str:
    if cell.startswith(_STANDARD):
        prefix, _, local = cell.partition(":")
        cell = PREFIXES[prefix] + local
    elif cell[:1] == "<" and cell[-1] == ">" and ":" in cell:
        cell = cell[1:-1]
    return cell


def classes_of(cell: str) -> list[str]:
    """A cell holds one class or several: `{'Band', 'Artist'}`, `[Band, Artist]`, `:Band:Artist` or `Band|Artist`."""
    if cell[:1] + cell[-1:] in {"{}", "[]"}:
        names = [one or other for one, other in _IN_QUOTES.findall(cell)] or cell[1:-1].split(",")
    else:
        names = cell.split(":") if cell.startswith(":") else re.split("[|;]", cell)
    return [term_of(name) for name in map(str.strip, names) if name and name != "set()"]


def statements_of(links: Links, object_cells: list[str], naming: Collection[str | None]) -> Statements:
    """Tell the literals from the links. The objects' terms are the first, and were made of `object_cells`.

    Where every subject and predicate is an IRI, as in the answer to a SPARQL query, any other object is text.
    """
    is_of_rdf = all(is_iri(term) or term.startswith(BLANK) for term in links.terms_in(0, 1))
    is_text = [
        (cell[:1] == '"' and bool(_LITERAL.fullmatch(cell)))
        or (is_of_rdf and not cell.startswith(("<", BLANK)) and not is_iri(cell) and not _URI.fullmatch(cell))
        for cell in object_cells
    ]
    is_value = np.array(is_text, dtype=bool)[links.ids[:, 2]] | links.have(1, {*_NAMING, *naming}.__contains__)
    is_plain = ~is_value & links.have(1, lambda p: is_user_property(p) and not p.startswith(REWRITTEN))
    terms = links.terms
    values = [_value(terms[s], terms[p], object_cells[o], is_of_rdf) for s, p, o in links.ids[is_value].tolist()]
    return Statements(links.where(~is_value & ~is_plain).triples(), [links.where(is_plain)], values)


def _value(subject: str, predicate: str, cell: str, is_of_rdf: bool) -> Value:
    if literal := _LITERAL.fullmatch(cell):
        return Value(subject, predicate, literal[1], (literal[2] or "").lower(), term_of(literal[3] or ""))
    is_quoted = is_of_rdf and len(cell) > 1 and cell[0] == cell[-1] == '"'
    return Value(subject, predicate, cell[1:-1] if is_quoted else cell, "", XSD + "string")
