"""Checking an XML document before it is read as RDF/XML or OWL/XML."""

import re
from xml.parsers import expat

from kelpie_sem.kg import limits
from kelpie_sem.kg.readers.rdf import ParseError

_ENTITY = re.compile(r"""<!ENTITY\s*%?\s*([^\s"']+)\s*(?:"([^"]*)"|'([^']*)')""")


def checked_root(text: str, source: str) -> tuple[str, set[str]]:
    """Return the root element's IRI and its attributes' names, if the document is well-formed and bounded.

    The RDF/XML parser would take a file that is cut short, and expand entities without end.
    """
    _check_entities(text, source)
    parser = expat.ParserCreate("utf-8", "")
    roots: list[tuple[str, set[str]]] = []
    depth = 0

    def start(name: str, attributes: dict[str, str]) -> None:
        nonlocal depth
        if not depth:
            roots.append((name, set(attributes)))
        depth += 1
        if depth > limits.MAX_NESTING:
            reason = f"elements nest more than {limits.MAX_NESTING} deep, which is the limit"
            raise ParseError(source, parser.CurrentLineNumber, reason)

    def end(_name: str) -> None:
        nonlocal depth
        depth -= 1

    def declared(name: str, _is_parameter: bool, value: str | None, *_rest: str | None) -> None:
        if value is None:
            reason = f"the XML entity '{name}' is in another document, which is never fetched. Paste it in"
            raise ParseError(source, parser.CurrentLineNumber, reason)

    parser.StartElementHandler, parser.EndElementHandler, parser.EntityDeclHandler = start, end, declared
    try:
        parser.Parse(text, True)
    except expat.ExpatError as error:
        raise ParseError(source, error.lineno, f"not well-formed XML: {expat.ErrorString(error.code)}") from None
    return roots[0]


def _check_entities(text: str, source: str) -> None:
    sizes: dict[str, int] = {}
    total = 0
    for match in _ENTITY.finditer(text):
        value = match[2] or match[3] or ""
        sizes[match[1]] = len(value) + sum(sizes.get(name, 0) for name in re.findall("&([^;&]+);", value))
        total += sizes[match[1]]
        if total > limits.MAX_XML_ENTITY:
            reason = f"XML entities expand to more than {limits.MAX_XML_ENTITY:,} characters, which is the limit"
            raise ParseError(source, text.count("\n", 0, match.start()) + 1, reason)
