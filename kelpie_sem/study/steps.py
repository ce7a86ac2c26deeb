"""A step: a function that writes one file or folder, from those of the steps that it needs."""

import json
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from kelpie_sem.errors import KelpieError
from kelpie_sem.explain.codec import FORMAT
from kelpie_sem.models.saving import read_model
from kelpie_sem.storage import write_atomically

LAST_LINE = "# end of these records\n"  # Turtle that is cut short may still parse


@dataclass(frozen=True)
class Step:
    path: Path
    function: Callable[..., None] = field(compare=False)
    needs: tuple[Path, ...] = field(compare=False)
    arguments: dict[str, Any] = field(compare=False)


def is_whole(path: Path) -> bool:
    """Tell whether a step's result is there, and as it was written."""
    try:
        if path.suffix == ".ttl":
            return path.read_bytes().endswith(LAST_LINE.encode())
        return bool(json.loads(path.read_bytes()) if path.suffix == ".json" else read_model(path))
    except OSError, ValueError, KelpieError:
        return False


def write_json(path: Path, **content: Any) -> None:
    write_atomically(path, json.dumps({"format": FORMAT, **content}).encode())
