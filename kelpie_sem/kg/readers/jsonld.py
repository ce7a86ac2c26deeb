"""Reading JSON: JSON-LD with its contexts found on disk, or a list of records as a table."""

import json
import re
from pathlib import Path
from typing import Any
from urllib.parse import unquote

from pyoxigraph import RdfFormat

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg import limits
from kelpie_sem.kg.readers.files import read_text
from kelpie_sem.kg.readers.grid import Grid
from kelpie_sem.kg.readers.rdf import ParseError, read_rdf
from kelpie_sem.kg.readers.table import read_table
from kelpie_sem.kg.reading import Reading
from kelpie_sem.kg.statements import Statements
from kelpie_sem.kg.vocabulary import BASE

_SCHEMA_ORG = re.compile(r"https?://schema\.org/?(docs/jsonldcontext\.json(ld)?)?")
_OF_SCHEMA_ORG = {"@vocab": "http://schema.org/", "schema": "http://schema.org/", "id": "@id", "type": "@type"}
_MOST_CONTEXTS = 10  # that lead to one another


def read_json(text: str, path: Path, reading: Reading, is_by_line: bool = False) -> Statements:
    source = str(path)
    document = _parsed(text, source, is_by_line)
    objects = _objects(document, source)
    if not any(key.startswith("@") or "://" in key for each in objects for key in each):
        return read_table(_grid(document, source), reading)
    has_references = False
    for each in objects:
        if "@context" in each:
            given, each["@context"] = each["@context"], _inlined(each["@context"], path, _MOST_CONTEXTS)
            has_references |= each["@context"] != [given] and each["@context"] != given
    found = read_rdf(
        json.dumps(document, indent=0) if has_references or is_by_line else text, RdfFormat.JSON_LD, source
    )
    # The lenient parser keeps a key that the context does not define. In JSON-LD that is no part of the graph.
    size = len(found)
    found.links = [link for link in found.links if _is_defined(link[1])]
    found.values = [value for value in found.values if _is_defined(value.predicate)]
    found.left_out["JSON keys that the context does not define"] += size - len(found)
    return found


def _is_defined(predicate: str) -> bool:
    return ":" in predicate and not predicate.startswith("_:") and not predicate.removeprefix(BASE).isidentifier()


def _parsed(text: str, source: str, is_by_line: bool = False) -> Any:
    if is_by_line:
        lines = [line + "," if line.strip() else line for line in text.strip().split("\n")]
        text = "[" + "\n".join(lines).removesuffix(",") + "]"
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise ParseError(source, error.lineno, f"not valid JSON: {error.msg}") from None
    except RecursionError:
        raise _too_deep(source) from None


def _objects(document: Any, source: str) -> list[dict[str, Any]]:
    objects, level = [], [document]
    for _ in range(limits.MAX_NESTING):
        objects += [item for item in level if isinstance(item, dict)]
        nested = (item.values() if isinstance(item, dict) else item for item in level)
        level = [child for children in nested for child in children if isinstance(child, dict | list)]
    if level:
        raise _too_deep(source)
    return objects


def _too_deep(source: str) -> KelpieError:
    return KelpieError(f"{source} nests more than {limits.MAX_NESTING} deep, which is the limit.")


def _grid(document: Any, source: str) -> Grid:
    if isinstance(document, list) and all(isinstance(each, dict) for each in document):
        return Grid.of_records(source, document)
    if isinstance(document, list) and all(isinstance(each, list) for each in document):
        return Grid.of_rows(source, document)
    raise KelpieError(
        f"{source} is JSON, but not JSON-LD: it has no @context. Other JSON is read if it is a list of records, "
        'as in [{"subject": …, "relation": …, "object": …}].'
    )


def _inlined(context: Any, path: Path, depth: int) -> list[Any]:
    """Return a context with schema.org's, and those of files named relative to `path`, in place of their names."""
    inlined = []
    for each in context if isinstance(context, list) else [context]:
        if not isinstance(each, str) or (":" in each and not _SCHEMA_ORG.fullmatch(each)) or each.startswith("/"):
            inlined.append(each)
        elif _SCHEMA_ORG.fullmatch(each):
            inlined.append(_OF_SCHEMA_ORG)
        else:
            file = path.parent / unquote(each)
            document = _parsed(read_text(file), str(file)) if file.is_file() and depth else None
            if not isinstance(document, dict) or "@context" not in document:
                raise KelpieError(f"{path}: its context {file} is not there, has no @context, or leads back to itself.")
            inlined += _inlined(document["@context"], file, depth - 1)
    return inlined
