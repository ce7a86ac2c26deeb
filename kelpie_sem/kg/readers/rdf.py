"""Reading the RDF syntaxes, and rdflib graphs. Nothing here ever opens a connection."""

import io
import itertools
import logging
import re
from collections.abc import Iterator
from sys import intern
from typing import Any

from pyoxigraph import BlankNode, Literal, NamedNode, RdfFormat, parse
lazy import rdflib
lazy from rdflib.plugins.parsers.notation3 import BadSyntax

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg import limits
from kelpie_sem.kg.statements import Statements, Value
from kelpie_sem.kg.vocabulary import BASE, BLANK, XSD
from kelpie_sem.wording import count

BAD_LINES = "lines that could not be read"
QUOTED = "triples about quoted triples or formulas"


_log = logging.getLogger(__name__)


class ParseError(KelpieError):
    """A file breaks the rules of its syntax."""

    def __init__(self, source: str, line: int, reason: str) -> None:
        super().__init__(f"{source}, line {line}: {reason.rstrip('.')}.")
        self.line = line
        self.reason = reason.rstrip(".")


def read_rdf(text: str, syntax: RdfFormat, source: str) -> Statements:
    """Parse one document. Triples in named graphs count like any others."""
    try:
        found = _parse(text, syntax)
    except SyntaxError as error:
        reason = re.sub(r"^Parser error (at|between) line [^:]*: ", "", error.msg)
        if "LoadDocumentCallback" in reason:
            reason = (
                "its JSON-LD context is in another document, which is never fetched. Save that beside this file, and "
            )
            reason += "give its name as the @context"
        raise ParseError(source, error.lineno or _line_of_failure(text, syntax), reason) from None
    except MemoryError as error:
        if "buffer" not in str(error):
            raise
        raise KelpieError(f"{source} has a term of over {limits.MAX_TERM:,} bytes, which is the limit.") from None
    _check_iris(found, text, source)
    return found


def read_lines(text: str, source: str, are_quads: bool, skips: bool) -> Statements:
    """Parse N-Triples or N-Quads. Since each line stands alone, a bad one can be left out."""
    syntax = RdfFormat.N_QUADS if are_quads else RdfFormat.TRIG  # files called .nt often have Turtle's prefixes
    try:
        return read_rdf(text, syntax, source)
    except ParseError as error:
        if not skips:
            raise ParseError(
                source, error.line, f"{error.reason}. To leave out such lines, add --skip-bad-lines"
            ) from None
    lines = text.split("\n")
    bad = list(_bad_lines(lines, range(len(lines))))
    for number in bad:
        lines[number] = ""
    found = read_rdf("\n".join(lines), syntax, source)
    found.left_out[BAD_LINES] += len(bad)
    _log.warning("%s: skipped %s, the first at line %s.", source, count(len(bad), "line"), bad[0] + 1)
    return found


def _bad_lines(lines: list[str], numbers: range) -> Iterator[int]:
    """Find them by halving."""
    text = "\n".join(lines[numbers.start : numbers.stop])
    try:
        _check_iris(_parse(text, RdfFormat.N_QUADS), text, "")
    except SyntaxError, ParseError:
        if len(numbers) == 1:
            yield numbers.start
            return
        middle = len(numbers) // 2
        for half in (numbers[:middle], numbers[middle:]):
            yield from _bad_lines(lines, half)


def _parse(document: str | io.RawIOBase, syntax: RdfFormat) -> Statements:
    # Lenient, because real dumps hold IRIs and language tags that the standards forbid.
    parser = parse(document, syntax, base_iri=BASE, lenient=True, rename_blank_nodes=True)  # type: ignore[arg-type]
    found = Statements()
    node: Any
    for quad in itertools.islice(parser, limits.MAX_TRIPLES + 1):
        node, predicate = quad.subject, intern(quad.predicate.value)
        subject = intern(node.value if type(node) is NamedNode else BLANK + node.value)
        node = quad.object
        kind = type(node)
        if kind is NamedNode:
            found.links.append((subject, predicate, intern(node.value)))
        elif kind is Literal:
            language = node.language or ""
            datatype = "" if language else intern(node.datatype.value)
            found.values.append(Value(subject, predicate, node.value, language, datatype))
        elif kind is BlankNode:
            found.links.append((subject, predicate, BLANK + node.value))
        else:
            found.left_out[QUOTED] += 1
    found.prefixes = set(parser.prefixes.items())
    return found


def _check_iris(found: Statements, text: str, source: str) -> None:
    """A lenient parser reads on to the next `>` when one is missing, and would swallow triples."""
    terms = {*itertools.chain.from_iterable(found.links)}
    terms.update(itertools.chain.from_iterable(value[:2] for value in found.values))
    if broken := [term for term in terms if "<" in term or "\n" in term]:
        start = min(text.find(term.partition("\n")[0][-20:]) for term in broken)
        unclosed = re.compile(r"<[^<>\n]*[<\n]").search(text, text.rfind("\n", 0, max(start, 0)) + 1)
        line = text.count("\n", 0, unclosed.start() if unclosed else max(start, 0)) + 1
        raise ParseError(source, line, "an IRI lacks its closing '>', or holds a '<' or a line break")


class _LineByLine(io.RawIOBase):
    def __init__(self, text: str) -> None:
        self.content = io.BytesIO(text.encode())

    def read(self, size: int = -1) -> bytes:
        return self.content.readline(size)


def _line_of_failure(text: str, syntax: RdfFormat) -> int:
    """Some errors come without a position. Feed the parser a line at a time to see where it stops."""
    feed = _LineByLine(text)
    try:
        _parse(feed, syntax)
    except SyntaxError:
        return feed.content.getvalue().count(b"\n", 0, feed.content.tell() - 1) + 1
    return 1


def read_n3(text: str, source: str) -> Statements:
    """Parse Notation3. What stands inside a formula is quoted, not asserted."""
    try:
        graph = rdflib.Graph(bind_namespaces="none").parse(data=text, format="n3", publicID=BASE)
    except BadSyntax as error:
        raise ParseError(source, error.lines + 1, error._why) from None
    except Exception as error:  # rdflib's parser also fails with assertions and index errors
        raise ParseError(source, 1, f"not valid N3 ({error})") from None
    return read_graph(graph)


def read_graph(graph: rdflib.Graph) -> Statements:
    """Take the triples of an rdflib Graph, or of all the graphs in a Dataset."""

    def name(node: rdflib.term.Node) -> str:
        return intern(BLANK + str(node) if isinstance(node, rdflib.BNode) else str(node))

    found = Statements(prefixes={(prefix, str(iri)) for prefix, iri in graph.namespaces()})
    triples = (quad[:3] for quad in graph.quads()) if isinstance(graph, rdflib.ConjunctiveGraph) else graph
    resource = (rdflib.URIRef, rdflib.BNode)
    for s, p, o in triples:
        if not isinstance(s, resource) or not isinstance(o, (*resource, rdflib.Literal)):
            found.left_out[QUOTED] += 1
        elif isinstance(o, rdflib.Literal):
            datatype = "" if o.language else str(o.datatype or XSD + "string")
            found.values.append(Value(name(s), name(p), str(o), (o.language or "").lower(), datatype))
        else:
            found.links.append((name(s), name(p), name(o)))
    return found
