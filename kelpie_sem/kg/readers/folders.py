"""A folder stands for the graph files in it."""

import logging
import os
from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.readers.files import ending
from kelpie_sem.kg.readers.syntaxes import ENDINGS

_VALIDATION = ("valid", "validation", "val", "dev", "valid2id")
_TEST = ("test", "test2id")
_NO_DATA = ("readme", "license", "licence", "notice", "catalog-v001", "")
_log = logging.getLogger(__name__)


def with_folders_opened(sources: Sequence[Any], valid: Any, test: Any) -> tuple[tuple[Any, ...], Any, Any]:
    """Return the sources, the validation facts and the test facts. A folder's own are known by their names."""
    opened = []
    for source in sources:
        if not isinstance(source, str | os.PathLike) or not Path(source).is_dir():
            opened.append(source)
            continue
        files = _files_of(Path(source))
        own_valid, own_test = (
            next(iter([files.pop(name) for name in names if name in files]), None) for names in (_VALIDATION, _TEST)
        )
        valid, test = own_valid if valid is None else valid, own_test if test is None else test
        if not files:
            raise KelpieError(f"The folder {source} has no file of a graph in it.")
        held_out = [f"; {path.name} is held out" for path in (own_valid, own_test) if path]
        _log.info("%s: reading %s%s.", source, ", ".join(path.name for path in files.values()), "".join(held_out))
        opened += files.values()
    return tuple(opened), valid, test


def _files_of(folder: Path) -> dict[str, Path]:
    by_name = defaultdict(list)
    for path in sorted(folder.iterdir()):
        name = path.name.partition(".")[0].lower()
        if path.is_file() and ending(path) in ENDINGS and name not in _NO_DATA:
            by_name[name].append(path)
    for paths in by_name.values():
        if len(paths) > 1:
            raise KelpieError(
                f"The folder {folder} has {' and '.join(path.name for path in paths)}, which may be the same data "
                "twice. Name the files to read."
            )
    return {name: path for name, (path,) in by_name.items()}
