"""Arrays that are worked out from a large graph, kept in the cache and mapped into memory from there.

A file is a checksum, a line of JSON with each array's type and shape, and then their bytes.
"""

import contextlib
import json
import math
import mmap
import zlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from kelpie_sem.cache import Cache, digest
from kelpie_sem.storage import write_atomically

_LAYOUT = 1  # to be raised when the arrays of any name change their meaning
_ALIGNMENT = 8  # bytes, and the room for the checksum


@dataclass(frozen=True)
class Shelf:
    """The `key` stands for all that a graph was read from. A shelf without one keeps nothing."""

    key: str | None = None

    def within(self, further: object) -> Shelf:
        """Return the shelf for what also depends on some further data, which JSON can hold."""
        return Shelf(self.key and digest([self.key, further]))

    def arrays(self, name: str, make: Callable[[], Sequence[np.ndarray]]) -> Sequence[np.ndarray]:
        """Return what `make` returns, which may depend on the graph's training facts, types and schema alone."""
        if self.key is None:
            return make()
        cache = Cache()
        entry = cache.folder / "arrays" / f"{digest([_LAYOUT, self.key, name])[:24]}.bin"
        with contextlib.suppress(OSError, ValueError):
            kept = _read(entry)
            cache.mark_used(entry)
            return kept
        arrays = make()
        if sum(array.nbytes for array in arrays) <= cache.limit:
            with contextlib.suppress(OSError):
                entry.parent.mkdir(parents=True, exist_ok=True)
                _write(entry, arrays)
            cache.trim()
        return arrays


def _checksum(entry: Path, pieces: Sequence[bytes | memoryview]) -> bytes:
    """It covers the file's name, so that one entry cannot pass for another."""
    value = zlib.crc32(entry.name.encode())
    for piece in pieces:
        value = zlib.crc32(piece, value)
    return value.to_bytes(_ALIGNMENT, "little")


def _write(entry: Path, arrays: Sequence[np.ndarray]) -> None:
    header = json.dumps([(array.dtype.str, array.shape) for array in arrays]).encode() + b"\n"
    pieces: list[bytes | memoryview] = []
    for piece in (memoryview(header), *(array.ravel().view(np.uint8).data for array in arrays)):
        pieces += [piece, bytes(-len(piece) % _ALIGNMENT)]
    write_atomically(entry, b"".join([_checksum(entry, pieces), *pieces]))


def _read(entry: Path) -> list[np.ndarray]:
    with entry.open("rb") as file:
        content = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY)  # a write to an array never reaches the file
    if content.read(_ALIGNMENT) != _checksum(entry, [memoryview(content)[_ALIGNMENT:]]):
        raise ValueError(f"{entry} is damaged")
    header = json.loads(content.readline())
    arrays, position = [], content.tell()
    for kind, shape in header:
        position += -position % _ALIGNMENT
        arrays.append(np.frombuffer(content, np.dtype(kind), math.prod(shape), position).reshape(shape))
        position += arrays[-1].nbytes
    return arrays
