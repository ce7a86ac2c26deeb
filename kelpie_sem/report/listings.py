"""What the commands `study` and `cache` print."""

from collections import Counter
from typing import Any, Protocol

from kelpie_sem.cache import Cache
from kelpie_sem.report.layout import line, table
from kelpie_sem.report.origin import Origin
from kelpie_sem.wording import count


class FinishedStudy(Protocol):
    tables: dict[str, list[list[str]]]
    failures: dict[str, str]


def study_text(study: FinishedStudy, origin: Origin) -> str:
    tables = ["\n".join([line(title), *table(rows, "<" * len(rows[0]), 2)]) for title, rows in study.tables.items()]
    return origin.text(*tables, *(line(f"{row} failed: {reason}") for row, reason in study.failures.items()))


def study_document(study: FinishedStudy, origin: Origin) -> str:
    return origin.json({"tables": study.tables, "failures": study.failures})


def cache_text(cache: Cache, origin: Origin) -> str:
    """A language model's replies are many and small, so they share a line."""
    entries = cache.entries()
    rows: dict[str, tuple[str, str]] = {}
    sizes: Counter[str] = Counter()
    replies = count(sum(entry.kind == "replies" for entry in entries), "reply")
    for entry in entries:
        name = replies if entry.kind == "replies" else entry.path.stem
        rows.setdefault(name, (entry.kind, f"{entry.used.astimezone():%Y-%m-%d %H:%M}"))
        sizes[name] += entry.size
    heading = line(f"{cache.folder} holds {_megabytes(sizes.total())} of at most {_megabytes(cache.limit)}.")
    lines = [(kind, name, _megabytes(sizes[name]), used) for name, (kind, used) in rows.items()]
    return origin.text(
        heading, "\n".join(table([("kind", "entry", "size", "last used"), *lines], "<<><")) if lines else ""
    )


def cache_document(cache: Cache, origin: Origin) -> str:
    entries: list[dict[str, Any]] = [
        {"kind": entry.kind, "path": str(entry.path), "size": entry.size, "used": entry.used.isoformat()}
        for entry in cache.entries()
    ]
    return origin.json({"folder": str(cache.folder), "limit": cache.limit, "entries": entries})


def _megabytes(size: int) -> str:
    return f"{size / 1e6:,.1f} MB"
