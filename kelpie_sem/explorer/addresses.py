"""Every view has an address. Terms go by their full names, so that it outlasts a change of the graph."""

import json
from collections.abc import Sequence
from urllib.parse import urlencode

from kelpie_sem.errors import KelpieError, validated
from kelpie_sem.kg.roles import Side
from kelpie_sem.kg.terms import Triple


def to(path: str, **parameters: object) -> str:
    given = {name: value for name, value in parameters.items() if value}
    return f"{path}?{urlencode(given, doseq=True, errors='backslashreplace')}" if given else path


def entity(term: str) -> str:
    return to("/entity", id=term)


def fields(triple: Sequence[str], side: str = Side.OBJECT) -> dict[str, str]:
    """Return the parameters that name a prediction."""
    return dict(zip("spo", triple, strict=True)) | ({} if side == Side.OBJECT else {"side": side})


def about(path: str, triple: Sequence[str], side: str = Side.OBJECT, **more: object) -> str:
    return to(path, **fields(triple, side), **more)


def packed(triple: Sequence[str]) -> str:
    """Return a triple as one parameter."""
    return json.dumps(list(triple), separators=(",", ":"))


def unpacked(text: str) -> Triple:
    try:
        return Triple(*validated(tuple[str, str, str], json.loads(text), "The fact in the address"))
    except ValueError, RecursionError:
        raise KelpieError("A fact in the address is damaged.") from None
