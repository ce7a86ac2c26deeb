"""Choosing the reader for a file."""

import json
import re
from pathlib import Path

from pyoxigraph import RdfFormat

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg import limits
from kelpie_sem.kg.readers.delimited import delimited_grid
from kelpie_sem.kg.readers.files import decoded, ending, read_bytes
from kelpie_sem.kg.readers.jsonld import read_json
from kelpie_sem.kg.readers.openke import NAME_FILES, is_openke, openke_grid
from kelpie_sem.kg.readers.rdf import ParseError, read_lines, read_n3, read_rdf
from kelpie_sem.kg.readers.sheets import WORKBOOKS, parquet_grid, workbook_grids
from kelpie_sem.kg.readers.table import read_table
from kelpie_sem.kg.readers.xml import read_xml
from kelpie_sem.kg.reading import Reading
from kelpie_sem.kg.statements import Statements
from kelpie_sem.kg.terms import NAME, name_of

_TABLES = {".tsv", ".csv", ".txt", ".tab", ".sif", ".psv"}
_PARQUET = ".parquet"
_TRIPLES_BY_LINE = {".nt", ".ntriples"}
_TURTLE = {".ttl", ".turtle", ".trig", *_TRIPLES_BY_LINE}
_QUADS = {".nq", ".nquads"}
_JSON_LINES = {".jsonl", ".ndjson"}
_ANY_RDF = {".owl", ".n3", ".rdf", ".rdfs", ".xml", ".owx", ".jsonld", ".json"}
ENDINGS = {*_TABLES, *WORKBOOKS, _PARQUET, *_TURTLE, *_QUADS, *_JSON_LINES, *_ANY_RDF}

_AS_USUAL = Reading()
_HEAD = 4096  # bytes
_XML = re.compile(r"\s*<(\?xml|!--|!DOCTYPE|[\w.:-]+\s[^>]*\bxmlns)")
_JSON = re.compile(r'\s*(\[\s*)?\{\s*["}]')
_COMMENTS = r"(?:\s|#[^\n]*\n)*+"
_OTHER_SYNTAXES = {
    "OWL functional syntax": re.compile(_COMMENTS + r"(Prefix|Ontology)\s*\("),
    "Manchester syntax": re.compile(_COMMENTS + r"(Prefix|Ontology):\s"),
    "the OBO format": re.compile(r"format-version:\s"),
}
_LOOKS_LIKE_RDF = re.compile(_COMMENTS + r"(@prefix\s|@base\s|(?i:prefix)\s+\S*:\s*<|<\S+>\s+<\S+>\s.*\.\s*$)", re.M)


def read_file(path: Path, reading: Reading = _AS_USUAL) -> Statements:
    """Read one file of any supported syntax. Its ending says whether it is a table; its content, the rest."""
    content, kind, source = read_bytes(path), ending(path), str(path)
    if kind in WORKBOOKS or kind == _PARQUET:
        found = Statements()
        for grid in workbook_grids(content, source) if kind in WORKBOOKS else [parquet_grid(content, source)]:
            found.extend(sheet := read_table(grid, reading))
            found.review = found.review or sheet.review
        return found
    if not reading.encoding and _XML.match(content[:_HEAD].decode(json.detect_encoding(content), "replace")):
        return read_xml(content, source)
    text = decoded(content, path, reading.encoding)
    del content
    for name, pattern in _OTHER_SYNTAXES.items():
        if pattern.match(text):
            raise KelpieError(
                f"{source} is in {name}, which is not read. Convert it: in Protégé choose File, Save as, "
                f"Turtle syntax; or run: robot convert --input {path.name} --output {path.stem}.ttl"
            )
    if _XML.match(text):
        return read_xml(text, source)
    if _JSON.match(text) or (kind == ".json" and text.lstrip().startswith("[")):
        return read_json(text, path, reading, is_by_line=kind in _JSON_LINES)
    if kind in _TURTLE | _QUADS | _ANY_RDF or _LOOKS_LIKE_RDF.match(text):
        return _read_triples(text, kind, source, reading)
    if kind and kind not in _TABLES:
        raise KelpieError(f"Cannot tell the syntax of {source}. The known endings are {', '.join(sorted(ENDINGS))}.")
    if path.name in NAME_FILES and path.with_name("train2id.txt").is_file():
        return Statements()  # they are read with the facts
    grid = (
        openke_grid(text, path, reading.encoding) if is_openke(text) else delimited_grid(text, source, kind == ".sif")
    )
    return read_table(grid, reading)


def _read_triples(text: str, kind: str, source: str, reading: Reading) -> Statements:
    check_quoting(text, source)
    if kind in _QUADS | _TRIPLES_BY_LINE:
        return _with_table_names(read_lines(text, source, kind in _QUADS, reading.skip_bad_lines), text)
    try:
        return _with_table_names(read_rdf(text, RdfFormat.TRIG, source), text)  # TriG has Turtle in it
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
