"""From a path to text: compression and encoding."""

import bz2
import gzip
import lzma
import zlib
from collections.abc import Callable
from pathlib import Path
from typing import Any

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg import limits
from kelpie_sem.storage import check_not_reserved

_OPENERS: dict[str, Callable[..., Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def ending(path: Path) -> str:
    """Return the ending that tells the syntax, in lower case: `.ttl` for `KG.TTL.gz`."""
    inner = Path(path.stem) if path.suffix.lower() in _OPENERS else path
    return inner.suffix.lower()


def read_text(path: Path, encoding: str = "utf-8") -> str:
    """Return the text of a plain or compressed file, without a byte-order mark."""
    try:
        check_not_reserved(path)
        return _read_bytes(path).decode(encoding).removeprefix("\ufeff")
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise KelpieError(
            f"{path}, line {line}: this is not {encoding.upper()} text. Save it as UTF-8, or name its "
            "encoding, as in --encoding cp1252 or --encoding utf-16."
        ) from None
    except (LookupError, UnicodeError):
        raise KelpieError(f"There is no text encoding called '{encoding}'.") from None
    except (OSError, EOFError, zlib.error, lzma.LZMAError) as error:
        raise KelpieError(f"Cannot read {path}: {getattr(error, 'strerror', None) or error}.") from None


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
