"""Reading several files with what they import. An import is looked for on disk, and never fetched."""

import logging
import os
from collections import deque
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple
from urllib.parse import unquote, urlsplit
from xml.etree import ElementTree

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg import limits
from kelpie_sem.kg.readers.objects import read_object
from kelpie_sem.kg.readers.syntaxes import read_file
from kelpie_sem.kg.reading import Reading
from kelpie_sem.kg.statements import Statements
from kelpie_sem.kg.vocabulary import OWL, TYPE
from kelpie_sem.storage import check_not_reserved, real
from kelpie_sem.wording import printable

Source = str | os.PathLike[str] | Any  # a path, or what `read_object` takes

_IMPORTS = OWL + "imports"
_VERSION = OWL + "versionIRI"
_ONTOLOGY = OWL + "Ontology"
_CATALOG = "catalog-v001.xml"
_log = logging.getLogger(__name__)


class Documents(NamedTuple):
    statements: Statements
    triple_counts: dict[str, int]  # for each source
    unresolved: list[str]


def read_all(sources: Iterable[Source], reading: Reading) -> Documents:
    """Merge the sources and, transitively, the files that a Protégé catalog beside them gives for imports."""
    merged = Statements()
    counts: dict[str, int] = {}
    waiting = deque(Path(source) if isinstance(source, str | os.PathLike) else source for source in sources)
    seen: set[Path] = set()
    imports: set[str] = set()  # those not met yet
    provided: set[str] = set()
    imported: set[Path] = set()
    folders: dict[Path, None] = {}
    while waiting:
        source = waiting.popleft()
        if not isinstance(source, Path):
            name, statements = read_object(source, len(counts) + 1, reading)
        elif real(source) in seen:
            name, statements = "", Statements()
        else:
            name = printable(str(source))
            statements = _read_import(source, reading) if source in imported else read_file(source, reading)
            seen.add(real(source))
            folders[source.parent] = None
        if name:
            counts[name] = len(statements)
        merged.extend(statements)
        if len(merged) > limits.MAX_TRIPLES:
            raise KelpieError(f"{name} takes the graph past {limits.MAX_TRIPLES:,} triples, which is the limit.")
        for s, p, o in statements.links:
            if p == _IMPORTS:
                imports.add(o)
            elif p == _VERSION or (o == _ONTOLOGY and p == TYPE):
                provided.add(_plain(o if p == _VERSION else s))
        if not waiting:  # the files given come before the catalog
            imports = {iri for iri in imports if _plain(iri) not in provided}
            catalog = _catalog(reversed(folders)) if imports else {}
            for iri in sorted(imports):
                if (path := catalog.get(_plain(iri))) and path.is_file():
                    provided.add(_plain(iri))
                    waiting.append(path)
                    imported.add(path)
    unresolved = sorted(iri for iri in imports if _plain(iri) not in provided)
    for iri in unresolved:
        _log.warning("The import %s is not fetched. To use it, add its file or list it in %s.", iri, _CATALOG)
    return Documents(merged, counts, unresolved)


def _read_import(path: Path, reading: Reading) -> Statements:
    check_not_reserved(path)
    try:
        return read_file(path, reading)
    except KelpieError as error:
        _log.warning("An import cannot be read, and is left out. %s", error)
        return Statements()


def importable(paths: Iterable[Path]) -> list[Path]:
    """Return the catalogs beside the files and all that they lead to: what an import could read, without parsing."""
    folders = list(dict.fromkeys(real(path.parent) for path in paths))
    found: dict[Path, None] = {}
    for folder in folders:
        for path in filter(Path.is_file, [folder / _CATALOG, *_catalog([folder]).values()]):
            found[path] = None
            if real(path.parent) not in folders:
                folders.append(real(path.parent))
    return list(found)


def _plain(iri: str) -> str:
    return iri.rstrip("/#")


def _catalog(folders: Iterable[Path]) -> dict[str, Path]:
    entries = {}
    for folder in folders:
        if not (folder / _CATALOG).is_file():
            continue
        try:
            root = ElementTree.parse(folder / _CATALOG)
        except ElementTree.ParseError as error:
            raise KelpieError(f"{folder / _CATALOG} is not well-formed XML: {error}.") from None
        for entry in root.iterfind(".//{*}uri"):
            target = urlsplit(entry.get("uri", ""))
            if target.scheme in {"", "file"} and not target.netloc and not target.path.startswith("//"):
                entries[_plain(entry.get("name", ""))] = folder / unquote(target.path)
    return entries
