"""Large files are parsed once. What that gives is kept in the cache, under a hash of their content."""

import contextlib
import io
import json
import logging
import os
import threading
import zipfile
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

import numpy as np

from kelpie_sem.cache import Cache, digest
from kelpie_sem.kg.links import Links
from kelpie_sem.kg.parsed import About, Parsed, parse
from kelpie_sem.kg.readers.files import files_read
from kelpie_sem.kg.readers.imports import Source, importable
from kelpie_sem.kg.reading import Reading
from kelpie_sem.kg.shelf import Shelf
from kelpie_sem.kg.sorting import Parts
from kelpie_sem.kg.statements import Table, Value
from kelpie_sem.storage import file_hash, write_atomically
from kelpie_sem.version import VERSION

LEAST_BYTES = 4 * 2**20  # on disk. Smaller files are parsed about as fast as they are looked up
LEAST_FACTS = 500_000  # for what is worked out from them to be kept too

_SPLITS = ("training", "valid", "test")
_LISTS = ("types", "schema", "blank_links")
_log = logging.getLogger(__package__)

Note = tuple[int, str]  # a level of logging, and a message


def parse_once(sources: Sequence[Source], valid: Source | None, test: Source | None, reading: Reading) -> Parsed:
    """A graph that needs further files than those given and their imports, as OpenKE's does, is not kept."""
    given = [source for source in (*sources, valid, test) if source is not None]
    paths = [Path(source) for source in given if isinstance(source, str | os.PathLike) and Path(source).is_file()]
    if len(paths) < len(given) or sum(path.stat().st_size for path in paths) < LEAST_BYTES:
        return parse(sources, valid, test, reading)
    paths += importable(paths)
    stamps = _stamps(paths)
    cache = Cache()
    key = digest([VERSION, list(map(str, (*paths, valid, test))), list(map(file_hash, paths)), asdict(reading)])
    entry = cache.folder / "graphs" / f"{key[:24]}.npz"
    with contextlib.suppress(OSError, ValueError, KeyError, EOFError, zipfile.BadZipFile):
        parsed, notes = _read(entry)
        cache.mark_used(entry)
        for level, message in notes:
            _log.log(level, "%s", message)
        return _shelved(parsed, key)

    with files_read() as read, _notes() as notes:
        parsed = parse(sources, valid, test, reading)
    if read <= set(paths) and stamps == _stamps(paths) and len(content := _written(parsed, notes)) <= cache.limit:
        with contextlib.suppress(OSError):
            entry.parent.mkdir(parents=True, exist_ok=True)
            write_atomically(entry, content)
        cache.trim()
        return _shelved(parsed, key)
    return parsed


def _shelved(parsed: Parsed, key: str) -> Parsed:
    return replace(parsed, shelf=Shelf(key)) if len(parsed.training.facts) >= LEAST_FACTS else parsed


def _stamps(paths: list[Path]) -> list[tuple[int, int]]:
    return [(status.st_mtime_ns, status.st_size) for status in map(Path.stat, paths)]


@contextlib.contextmanager
def _notes() -> Iterator[list[Note]]:
    """Collect what the readers say, so that it is said again each time."""
    notes: list[Note] = []
    thread = threading.get_ident()

    class Collector(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            if record.thread == thread:
                notes.append((record.levelno, record.getMessage()))
            if not (_log.parent and _log.parent.hasHandlers()) and logging.lastResort:  # as if this were not here
                logging.lastResort.handle(record)

    _log.addHandler(collector := Collector())
    try:
        yield notes
    finally:
        _log.removeHandler(collector)


def _written(parsed: Parsed, notes: list[Note]) -> bytes:
    arrays: dict[str, Any] = {}
    text: dict[str, Any] = {"about": vars(parsed.about), "notes": notes}
    for split in _SPLITS:
        parts: Parts = getattr(parsed, split)
        tables = {"facts": parts.facts} | {name: Links.of(getattr(parts, name)) for name in _LISTS}
        arrays |= {f"{split}.{name}": links.ids.astype(np.int32) for name, links in tables.items()}
        text[split] = {name: list(links.terms) for name, links in tables.items()}
        text[split] |= {"values": parts.values, "aliases": parts.aliases, "left_out": parts.left_out}
    content = io.BytesIO()
    np.savez(content, text=np.frombuffer(json.dumps(text).encode(), np.uint8), **arrays)
    return content.getvalue()


def _read(entry: Path) -> tuple[Parsed, list[Note]]:
    with np.load(entry, allow_pickle=False) as arrays:
        text = json.loads(arrays["text"].tobytes())
        splits = []
        for split in _SPLITS:
            own = text[split]
            links = {name: Links(own[name], arrays[f"{split}.{name}"]) for name in ("facts", *_LISTS)}
            types, schema, blank_links = (links[name].triples() for name in _LISTS)
            values = list(map(Value._make, own["values"]))
            splits.append(
                Parts(links["facts"], types, schema, values, blank_links, own["aliases"], Counter(own["left_out"]))
            )
    about = About(**text["about"])
    about.tables = {name: Table(*table) for name, table in about.tables.items()}
    about.prefixes = [(prefix, iri) for prefix, iri in about.prefixes]
    return Parsed(about, *splits), text["notes"]
