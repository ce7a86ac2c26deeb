"""Where a result came from, and the signature by which a file is later known to be ours."""

import json
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any

from kelpie_sem.errors import KelpieError
from kelpie_sem.version import signature
from kelpie_sem.wording import escaped

if TYPE_CHECKING:
    from kelpie_sem.models.trained import TrainedModel
    from kelpie_sem.semantics.reasoner import Reasoner

_JSON_FORMAT = 1


class Origin:
    """The command that made a result, with its reasoner and model. It signs each kind of document."""

    def __init__(self, command: str, reasoner: "Reasoner | None" = None, model: "TrainedModel | None" = None) -> None:
        self.signature = signature(command)
        self._reasoner = reasoner
        self._model = model

    @property
    def reasoner(self) -> "Reasoner":
        if self._reasoner is None:
            raise KelpieError("This format needs the result's reasoner. Give it as reasoner=...")
        return self._reasoner

    @property
    def model(self) -> "TrainedModel":
        if self._model is None:
            raise KelpieError("This format needs the result's model. Give it as model=...")
        return self._model

    @property
    def about(self) -> dict[str, Any]:
        """The graph's name and the model, as far as they are known."""
        return {"graph": self._reasoner.kg.name if self._reasoner else "", "model": self._model}

    def text(self, *blocks: str) -> str:
        return f"{self.signature}\n" + "\n\n".join(filter(None, blocks))

    def turtle(self, body: str) -> str:
        return f"# {self.signature}\n{body}"

    def json_ld(self, graph: str) -> str:
        """A key that the context does not define is no part of the RDF."""
        return self.json({"@context": {"format": None, "generator": None}, "@graph": json.loads(graph)})

    def json(self, content: Mapping[str, Any]) -> str:
        """Return a versioned document with each key, and each entry of a list or a table, on a line of its own."""
        whole = {"format": _JSON_FORMAT, "generator": self.signature, **content}
        lines = (f"{_compact(key)}: {_spread(value)}" for key, value in whole.items())
        return escaped("{\n " + ",\n ".join(lines) + "\n}")


def _compact(value: Any) -> str:
    return json.dumps(value, ensure_ascii=False, allow_nan=False)


def _spread(value: Any) -> str:
    if isinstance(value, list) and value:
        return "[\n  " + ",\n  ".join(map(_compact, value)) + "\n ]"
    if isinstance(value, dict) and value:
        return "{\n  " + ",\n  ".join(f"{_compact(key)}: {_compact(item)}" for key, item in value.items()) + "\n }"
    return _compact(value)
