"""Reading RDF/XML and OWL/XML. Expat decodes and checks the document, and hands on plain, bounded XML."""

import re
from xml.parsers import expat
from xml.sax.saxutils import escape, quoteattr

from pyoxigraph import RdfFormat
lazy import pyhornedowl

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg import limits
from kelpie_sem.kg.readers.rdf import ParseError, read_rdf
from kelpie_sem.kg.statements import Statements
from kelpie_sem.kg.vocabulary import OWL

_NEEDS_ESCAPES = re.compile('[&<>"\n\r\t]')


def read_xml(document: bytes | str, source: str) -> Statements:
    """Bytes are decoded as they declare."""
    copy = _PlainCopy(source)
    text = copy.of(document)
    name, attributes = copy.root
    prefix, _, local = name.rpartition(":")
    if local.lower() == "html":
        raise KelpieError(f"{source} is a web page, not RDF. Download the raw file instead.")
    namespace = attributes.get(f"xmlns:{prefix}".removesuffix(":"), "")
    if namespace + local == OWL + "Ontology" and not any(each.endswith(":about") for each in attributes):
        return _read_owl_xml(text, source)
    return read_rdf(text, RdfFormat.RDF_XML, source)


def _read_owl_xml(text: str, source: str) -> Statements:
    try:
        ontology = pyhornedowl.open_ontology_from_string(text, "owx")
        found = read_rdf(ontology.save_to_string("rdf"), RdfFormat.RDF_XML, source)
    except KeyboardInterrupt:
        raise
    except BaseException as error:  # a panic of the Rust library is no Exception
        raise KelpieError(f"{source} is not valid OWL/XML: {error}") from None
    found.prefixes |= set(ontology.prefix_mapping)
    return found


class _PlainCopy:
    """The copy has no DTD, entities or comments, and keeps each element on its line.

    The RDF/XML parser alone would take a file that is cut short, and expand entities without end.
    """

    def __init__(self, source: str) -> None:
        self.root: tuple[str, dict[str, str]] = ("", {})
        self._source = source
        self._pieces: list[str] = []
        self._line = 1
        self._depth = 0
        self._entity_sizes: dict[str, int] = {}
        self._parser = parser = expat.ParserCreate()
        parser.buffer_text = True
        parser.StartElementHandler, parser.EndElementHandler = self._start, self._end
        parser.CharacterDataHandler, parser.EntityDeclHandler = self._text, self._declared

    def of(self, document: bytes | str) -> str:
        try:
            self._parser.Parse(document.lstrip(), True)
        except expat.ExpatError as error:
            cause = expat.ErrorString(error.code)
            advice = ". If it is not in the encoding that it declares, name the right one with --encoding"
            is_of_encoding = "encoding" in cause or "invalid token" in cause
            raise ParseError(
                self._source, error.lineno, f"not well-formed XML: {cause}{advice * is_of_encoding}"
            ) from None
        except (ValueError, LookupError) as error:
            raise ParseError(self._source, 1, f"{error}. Name its encoding with --encoding") from None
        return "".join(self._pieces)

    def _start(self, name: str, attributes: dict[str, str]) -> None:
        if not self._depth:
            self.root = name, attributes
        self._depth += 1
        if self._depth > limits.MAX_NESTING:
            raise self._error(f"elements nest more than {limits.MAX_NESTING} deep, which is the limit")
        breaks = max(0, self._parser.CurrentLineNumber - self._line)
        self._line += breaks
        written = "".join(f" {key}={_quoted(value)}" for key, value in attributes.items())
        self._pieces.append(f"<{name}{written}" + "\n" * breaks + ">")

    def _end(self, name: str) -> None:
        self._depth -= 1
        self._pieces.append(f"</{name}>")

    def _text(self, text: str) -> None:
        self._line += text.count("\n")
        self._pieces.append(text if text.isspace() else escape(text, {"\r": "&#13;"}))

    def _declared(self, name: str, _is_parameter: bool, value: str | None, *_rest: str | None) -> None:
        if value is None:
            raise self._error(f"the XML entity '{name}' is in another document, which is never fetched. Paste it in")
        sizes = self._entity_sizes
        sizes[name] = len(value) + sum(sizes.get(inner, 0) for inner in re.findall("&([^;&]+);", value))
        if sizes[name] > limits.MAX_XML_ENTITY:
            raise self._error(f"an XML entity expands to over {limits.MAX_XML_ENTITY:,} characters, which is the limit")

    def _error(self, reason: str) -> ParseError:
        return ParseError(self._source, self._parser.CurrentLineNumber, reason)


def _quoted(value: str) -> str:
    return quoteattr(value) if _NEEDS_ESCAPES.search(value) else f'"{value}"'
