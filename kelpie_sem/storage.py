"""Writing files so that an interruption leaves the old content or the new, and where the cache lives."""

import os
import uuid
from pathlib import Path

from kelpie_sem.errors import KelpieError

PARTIAL = ".kelpie-sem-partial-"


def write_atomically(path: Path, content: bytes) -> None:
    """Replace the file, or the one that it links to, in one step. It keeps its permissions."""
    path = path.resolve()
    partial = path.with_name(f"{PARTIAL}{uuid.uuid4().hex}")
    try:
        with partial.open("xb") as file:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            file.write(content)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def check_creatable(path: Path) -> None:
    """Refuse, before any slow work, a place where nothing can be written."""
    nearest = next(place for place in (path, *path.absolute().parents) if os.path.lexists(place))
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise KelpieError(f"Cannot write {path}: {nearest} is not a folder that you can write to.")


def cache_folder() -> Path:
    """Return the folder named by KELPIE_SEM_CACHE, or else the user's own cache folder."""
    import platformdirs

    return Path(os.environ.get("KELPIE_SEM_CACHE") or platformdirs.user_cache_dir("kelpie-sem")).expanduser()
