"""From a path to text: compression and encoding."""

import bz2
import gzip
import json
import lzma
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path
from typing import Any

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg import limits
from kelpie_sem.storage import check_not_reserved

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


_watching: ContextVar[tuple[set[Path], ...]] = ContextVar("watching", default=())


@contextmanager
def files_read() -> Iterator[set[Path]]:
    """Collect the paths that are read inside this block."""
    paths: set[Path] = set()
    token = _watching.set((*_watching.get(), paths))
    try:
        yield paths
    finally:
        _watching.reset(token)


def ending(path: Path) -> str:
    """Return the ending that tells the syntax, in lower case: `.ttl` for `KG.TTL.gz`."""
    inner = Path(path.stem) if path.suffix.lower() in _OPENERS else path
    return inner.suffix.lower()


def read_text(path: Path, encoding: str | None = None) -> str:
    return decoded(read_bytes(path), path, encoding)


def read_bytes(path: Path) -> bytes:
    """Return the content of a plain or compressed file."""
    try:
        check_not_reserved(path)
        for paths in _watching.get():
            paths.add(path)
        return bytes(_read_bytes(path))
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise KelpieError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


def decoded(content: bytes, path: Path, encoding: str | None) -> str:
    """With no `encoding`, text is UTF-8, or what its byte-order mark says."""
    try:
        return content.decode(encoding or json.detect_encoding(content)).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise KelpieError(
            f"{path}, line {line}: this is not {(encoding or error.encoding).upper()} text. Save it as UTF-8, or name "
            "its encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None
    except LookupError, UnicodeError:
        raise KelpieError(f"There is no text encoding called '{encoding}'.") from None


def _read_bytes(path: Path) -> bytearray:
    content = bytearray()
    too_large = KelpieError(f"{path} holds more than {limits.MAX_BYTES:,} bytes, which is the limit.")
    with _OPENERS.get(path.suffix.lower(), open)(path, "rb") as file:
        if path.is_file():  # seeking unpacks without keeping, so a small file that is huge inside costs no memory
            file.seek(limits.MAX_BYTES)
            if file.read(1):
                raise too_large
            file.seek(0)
        while block := file.read(2**22):
            content += block
            if len(content) > limits.MAX_BYTES:
                raise too_large
    return content
