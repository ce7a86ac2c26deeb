"""Writing files so that an interruption leaves the old content or the new, and no input is written over."""

import hashlib
import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from pathlib import Path

from kelpie_sem.errors import KelpieError

PARTIAL = ".kelpie-sem-partial-"

_outputs: ContextVar[tuple[Path, ...]] = ContextVar("outputs", default=())


def real(path: str | os.PathLike[str]) -> Path:
    """Return the place that a write would reach. Checks are made on this: `missing/../a` does not exist, but is `a`."""
    return Path(os.path.realpath(path))


def write_atomically(path: Path, content: bytes | Iterable[bytes]) -> None:
    """Replace the file, or the one that it links to, in one step. It keeps its permissions."""
    path = real(path)
    partial = path.with_name(f"{PARTIAL}{os.urandom(16).hex()}")
    try:
        with partial.open("xb") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            file.writelines([content] if isinstance(content, bytes) else content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_creatable(path: Path) -> None:
    """Refuse, before any slow work, a place where nothing can be written."""
    path = real(path)
    nearest = next(place for place in (path, *path.parents) if os.path.lexists(place))
    if nearest.is_symlink():
        raise KelpieError(f"Cannot write {path}: {nearest} is a loop of symbolic links.")
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise KelpieError(f"Cannot write {path}: {nearest} is not a folder that you can write to.")


@contextmanager
def reserved(*outputs: Path) -> Iterator[None]:
    """Inside this block, refuse to read the files that are to be written. So imports are guarded too."""
    token = _outputs.set((*_outputs.get(), *map(real, outputs)))
    try:
        yield
    finally:
        _outputs.reset(token)


def check_not_reserved(path: Path) -> None:
    for output in _outputs.get():
        if output.is_file() and path.exists() and output.samefile(path):
            raise KelpieError(f"{path} is an input, and so cannot be the output too. It is left as it is.")


def file_hash(path: Path) -> str:
    """Return a hash of an input's content."""
    check_not_reserved(path)
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise KelpieError(f"Cannot read {path}: {error.strerror}.") from None
