"""The cache of what is slow to make: models, lists, parsed graphs, HermiT's types and a language model's replies."""

import contextlib
import hashlib
import json
import os
import re
import shutil
import time
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

lazy import platformdirs
lazy from filelock import FileLock, Timeout
lazy from pydantic import ByteSize

from kelpie_sem.errors import validated
from kelpie_sem.storage import PARTIAL, write_atomically

FOLDER_VARIABLE = "KELPIE_SEM_CACHE"
SIZE_VARIABLE = "KELPIE_SEM_CACHE_SIZE"
DEFAULT_SIZE = 5 * 10**9  # bytes

# The folder may be one of the user's own, so only names of these forms are ever touched.
_FOLDER = re.compile(r"[0-9a-f]{24}")  # a run that makes or reads one holds the `.lock` file beside it
_NAMES = {
    "models": _FOLDER,
    "lists": _FOLDER,
    "graphs": re.compile(r"[0-9a-f]{24}\.npz"),
    "arrays": re.compile(r"[0-9a-f]{24}\.bin"),
    "hermit": re.compile(r"[0-9a-f]{24}\.json"),
    "replies": re.compile(r"[0-9a-f]{64}\.json"),
}
_ABANDONED_AFTER = 3600  # seconds, for a file that a killed run left half written


def digest(inputs: object) -> str:
    """Return a hash of data that JSON can hold."""
    return hashlib.sha256(json.dumps(inputs, sort_keys=True).encode()).hexdigest()


@dataclass(frozen=True)
class CacheEntry:
    kind: str  # "models", "lists", "graphs", "arrays", "hermit" or "replies"
    path: Path
    size: int  # bytes
    used: datetime


class Cache:
    """The folder named by KELPIE_SEM_CACHE, or else the user's own cache folder.

    It holds up to `limit` bytes, which KELPIE_SEM_CACHE_SIZE sets, and drops what was least recently used.
    """

    def __init__(self) -> None:
        self.folder = Path(os.environ.get(FOLDER_VARIABLE) or platformdirs.user_cache_dir("kelpie-sem")).expanduser()
        self.limit = DEFAULT_SIZE
        if size := os.environ.get(SIZE_VARIABLE):
            self.limit = int(validated(ByteSize, size, SIZE_VARIABLE))

    def entries(self) -> list[CacheEntry]:
        """Return what the cache holds, the most recently used first."""
        found = []
        for kind, name in _NAMES.items():
            for path in (self.folder / kind).glob("*"):
                if not name.fullmatch(path.name):
                    continue
                with contextlib.suppress(FileNotFoundError):  # another run has just dropped it
                    files = list(path.iterdir()) if path.is_dir() else [path]
                    size = sum(file.stat().st_size for file in files)
                    found.append(CacheEntry(kind, path, size, datetime.fromtimestamp(path.stat().st_mtime, UTC)))
        return sorted(found, key=lambda entry: entry.used, reverse=True)

    def clear(self) -> list[CacheEntry]:
        """Drop all that no other run is using, and return it."""
        return self._shrink(to=-1)

    def trim(self) -> None:
        """Drop entries until the cache is within its limit."""
        with contextlib.suppress(OSError):
            self._shrink(to=self.limit)

    def mark_used(self, path: Path) -> None:
        with contextlib.suppress(OSError):
            os.utime(path, ns=(time.time_ns(),) * 2)  # the file system's own clock is too coarse to tell two uses apart

    def read(self, kind: str, key: str) -> Any:
        """Return the data that `write` kept under this key, or None."""
        path = self.folder / kind / f"{key}.json"
        try:
            data = json.loads(path.read_bytes())
        except OSError, ValueError:
            return None
        self.mark_used(path)
        return data

    def write(self, kind: str, key: str, data: object) -> None:
        """Keep some data, if the cache can be written to. Call `trim` after the last write."""
        with contextlib.suppress(OSError):
            (self.folder / kind).mkdir(parents=True, exist_ok=True)
            write_atomically(self.folder / kind / f"{key}.json", json.dumps(data).encode())

    def _shrink(self, to: int) -> list[CacheEntry]:
        self._sweep()
        entries = self.entries()
        size = sum(entry.size for entry in entries)
        dropped = []
        for entry in reversed(entries):
            if size > to and self._drop(entry.path):
                size -= entry.size
                dropped.append(entry)
        return dropped

    def _sweep(self) -> None:
        """Remove what killed runs have left: partial files, and the locks of folders that were never saved."""
        for kind, name in _NAMES.items():
            for path in (self.folder / kind).rglob(f"{PARTIAL}*"):
                with contextlib.suppress(FileNotFoundError):
                    if time.time() - path.stat().st_mtime > _ABANDONED_AFTER:
                        path.unlink()
            for lock in (self.folder / kind).glob("*.lock"):
                if name is _FOLDER and name.fullmatch(lock.stem) and not lock.with_suffix("").exists():
                    self._drop(lock.with_suffix(""))

    def _drop(self, path: Path) -> bool:
        """Remove an entry, unless it is a folder that some run is making or reading."""
        if path.suffix:
            path.unlink(missing_ok=True)
            return True
        lock = path.with_suffix(".lock")
        try:
            with FileLock(lock, timeout=0):
                shutil.rmtree(path, ignore_errors=True)
                lock.unlink(missing_ok=True)
        except Timeout:
            return False
        return True
