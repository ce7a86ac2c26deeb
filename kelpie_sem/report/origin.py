"""Where a result came from, and the signature by which a file is later known to be ours."""

import json
from collections.abc import Iterable, Iterator, Mapping
from typing import Any

from kelpie_sem.errors import KelpieError
from kelpie_sem.version import signature
from kelpie_sem.wording import escaped
lazy from kelpie_sem.models.trained import TrainedModel
lazy from kelpie_sem.semantics.reasoner import Reasoner

_JSON_FORMAT = 1


class Origin:
    """The command that made a result, with its reasoner and model. It signs each kind of document."""

    def __init__(self, command: str, reasoner: Reasoner | None = None, model: TrainedModel | None = None) -> None:
        self.signature = signature(command)
        self._reasoner = reasoner
        self._model = model

    @property
    def reasoner(self) -> Reasoner:
        if self._reasoner is None:
            raise KelpieError("This format needs the result's reasoner. Give it as reasoner=...")
        return self._reasoner

    @property
    def model(self) -> TrainedModel:
        if self._model is None:
            raise KelpieError("This format needs the result's model. Give it as model=...")
        return self._model

    @property
    def about(self) -> dict[str, Any]:
        """The graph's name and the model, as far as they are known."""
        return {"graph": self._reasoner.kg.name if self._reasoner else "", "model": self._model}

    def text(self, *blocks: str) -> str:
        return "".join(self.text_pieces(blocks))

    def text_pieces(self, blocks: Iterable[str]) -> Iterator[str]:
        yield f"{self.signature}\n"
        yield from separated("\n\n", filter(None, blocks))

    def turtle(self, body: str) -> str:
        return f"# {self.signature}\n{body}"

    def json_ld(self, graphs: Iterable[str]) -> Iterator[str]:
        """A key that the context does not define is no part of the RDF."""
        nodes = (node for graph in graphs for node in json.loads(graph))
        return self.json_pieces({"@context": {"format": None, "generator": None}, "@graph": nodes})

    def json(self, content: Mapping[str, Any]) -> str:
        """Return a versioned document with each key, and each entry of a list or a table, on a line of its own."""
        return "".join(self.json_pieces(content))

    def json_pieces(self, content: Mapping[str, Any]) -> Iterator[str]:
        """An iterator is written as a list. No value is read before those above it are written."""
        yield f'{{\n "format": {_JSON_FORMAT},\n "generator": {_compact(self.signature)}'
        for key, value in content.items():
            yield f",\n {_compact(key)}: "
            yield from _spread(value)
        yield "\n}"


def separated(separator: str, pieces: Iterable[str]) -> Iterator[str]:
    """As `str.join`, a piece at a time."""
    for number, piece in enumerate(pieces):
        yield separator + piece if number else piece


def _compact(value: Any) -> str:
    return escaped(json.dumps(value, ensure_ascii=False, allow_nan=False))


def _spread(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        return _enclosed("{", (f"{_compact(key)}: {_compact(item)}" for key, item in value.items()), "}")
    if isinstance(value, list | Iterator):
        return _enclosed("[", map(_compact, value), "]")
    return iter([_compact(value)])


def _enclosed(opening: str, entries: Iterator[str], closing: str) -> Iterator[str]:
    if (first := next(entries, None)) is None:
        yield opening + closing
        return
    yield f"{opening}\n  {first}"
    yield from (f",\n  {entry}" for entry in entries)
    yield f"\n {closing}"
