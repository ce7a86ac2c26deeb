"""Choosing the reader for a file."""

import json
import re
from pathlib import Path

from pyoxigraph import RdfFormat

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg import limits
from kelpie_sem.kg.readers.files import ending, read_text
from kelpie_sem.kg.readers.owlxml import read_owl_xml
from kelpie_sem.kg.readers.rdf import ParseError, read_n3, read_rdf
from kelpie_sem.kg.readers.table import read_table
from kelpie_sem.kg.readers.xml import checked_root
from kelpie_sem.kg.statements import Statements
from kelpie_sem.kg.terms import NAME, name_of
from kelpie_sem.kg.vocabulary import OWL

_TABLES = {".tsv", ".csv", ".txt", ".tab"}
_TURTLE = {".ttl", ".turtle", ".nt", ".ntriples", ".trig"}
_QUADS = {".nq", ".nquads"}
_ANY_RDF = {".owl", ".n3", ".rdf", ".rdfs", ".xml", ".owx", ".ofn", ".omn", ".jsonld", ".json"}

_XML = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|[\w.:-]+\s[^>]*\bxmlns)")
_JSON = re.compile(r'\s*(\[\s*)?\{\s*["}]')
_COMMENTS = r"(?:\s|#[^\n]*\n)*+"
_OTHER_SYNTAXES = {
    "OWL functional syntax": re.compile(_COMMENTS + r"(Prefix|Ontology)\s*\("),
    "Manchester syntax": re.compile(_COMMENTS + r"(Prefix|Ontology):\s"),
}
_LOOKS_LIKE_RDF = re.compile(_COMMENTS + r"(@prefix\s|@base\s|(?i:prefix)\s+\S*:\s*<|<\S+>\s+<\S+>\s.*\.\s*$)", re.M)


def read_file(path: Path, encoding: str = "utf-8") -> Statements:
    """Read one file of any supported syntax. Its ending says whether it is a table; its content, the rest."""
    text, kind, source = read_text(path, encoding), ending(path), str(path)
    for name, pattern in _OTHER_SYNTAXES.items():
        if pattern.match(text):
            raise KelpieError(
                f"{source} is in {name}, which is not read. Convert it: in Protégé choose File, Save as, "
                f"Turtle syntax; or run: robot convert --input {path.name} --output {path.stem}.ttl"
            )
    if _XML.match(text):
        return _read_xml(text, source)
    if _JSON.match(text):
        return _read_json_ld(text, source)
    if kind not in _TURTLE | _QUADS | _ANY_RDF and not _LOOKS_LIKE_RDF.match(text):
        if kind in _TABLES or not kind:
            return read_table(text, source)
        endings = ", ".join(sorted(_TABLES | _TURTLE | _QUADS | _ANY_RDF - {".ofn", ".omn"}))
        raise KelpieError(f"Cannot tell the syntax of {source}. The known endings are {endings}.")
    check_quoting(text, source)
    if kind in _QUADS:
        return read_rdf(text, RdfFormat.N_QUADS, source)
    try:
        return _with_table_names(read_rdf(text, RdfFormat.TRIG, source), text)  # TriG has Turtle and N-Triples in it
    except ParseError as error:
        if kind in _TURTLE:
            raise
        return _read_quads_or_n3(text, source, error)


def _with_table_names(found: Statements, text: str) -> Statements:
    """Our own Turtle makes IRIs of the names from a table. They are read back as those names, so that it merges."""
    if NAME in text:
        found.links = [(name_of(s), name_of(p), name_of(o)) for s, p, o in found.links]
        found.values = [value._replace(subject=name_of(value.subject)) for value in found.values]
    return found


def _read_quads_or_n3(text: str, source: str, as_turtle: ParseError) -> Statements:
    try:
        return read_rdf(text, RdfFormat.N_QUADS, source)
    except ParseError as error:
        as_quads = error
    try:
        return read_n3(text, source)
    except ParseError as as_n3:
        # The reading that got furthest is the syntax that the author meant.
        raise max(as_turtle, as_quads, as_n3, key=lambda error: error.line) from None


def _read_xml(text: str, source: str) -> Statements:
    text = re.sub(r"\A(\s*)<\?xml\s[^>]*\?>", r"\1", text)  # it is decoded already, whatever it declares
    root, attributes = checked_root(text, source)
    if root == OWL + "Ontology" and not any(name.endswith("#about") for name in attributes):
        return read_owl_xml(text, source)
    if root.lower().endswith("html"):
        raise KelpieError(f"{source} is a web page, not RDF. Download the raw file instead.")
    return read_rdf(text, RdfFormat.RDF_XML, source)


def _read_json_ld(text: str, source: str) -> Statements:
    try:
        level = [json.loads(text)]
        for _ in range(limits.MAX_NESTING):
            nested = (item.values() if isinstance(item, dict) else item for item in level)
            level = [child for children in nested for child in children if isinstance(child, dict | list)]
    except json.JSONDecodeError as error:
        raise ParseError(source, error.lineno, f"not valid JSON: {error.msg}") from None
    except RecursionError:
        level = [text]
    if level:
        raise KelpieError(f"{source} nests more than {limits.MAX_NESTING} deep, which is the limit.")
    return read_rdf(text, RdfFormat.JSON_LD, source)


def check_quoting(text: str, source: str) -> None:
    """The parser keeps quoted triples as a recursive structure, which a deep one would overflow."""
    if text.count("<<") <= limits.MAX_NESTING:
        return
    depth = 0
    for token in re.finditer(r'<<|>>|<[^<>]*>|"""(?:[^\\]|\\.)*?"""|"(?:[^"\\\n]|\\.)*"|#.*', text):
        depth = max(0, depth + (token[0] == "<<") - (token[0] == ">>"))
        if depth > limits.MAX_NESTING:
            reason = f"quoted triples nest more than {limits.MAX_NESTING} deep, which is the limit"
            raise ParseError(source, text.count("\n", 0, token.start()) + 1, reason)
