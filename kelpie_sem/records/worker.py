"""A program that holds an RDF store and runs SPARQL on it, so that a query can be stopped, and crashes only this.

It reads pickled (action, arguments) from standard input, and answers each with a pickled (kind, content).
It imports nothing of the package, and so starts at once.
"""

import io
import os
import pickle
import queue
import sys
import threading
from typing import Any

from pyoxigraph import QueryBoolean, QueryResultsFormat, QuerySolutions, RdfFormat, Store

Answer = tuple[str, Any]


class _Bounded(io.BytesIO):
    def __init__(self, most: int) -> None:
        super().__init__()
        self._most = most

    def write(self, data: Any) -> int:
        if self.tell() > self._most:
            raise OverflowError
        return super().write(data)


class _Worker:
    def __init__(self) -> None:
        self._store = Store()

    def load(self, turtle: str, base: str) -> Answer:
        self._store.load(turtle, RdfFormat.TURTLE, base_iri=base)
        return "done", None

    def update(self, sparql: str, prefixes: dict[str, str]) -> Answer:
        self._store.update(sparql, prefixes=prefixes)
        return "done", None

    def parse(self, sparql: str, prefixes: dict[str, str]) -> Answer:
        Store().query(sparql, prefixes=prefixes)
        return "done", None

    def query(self, sparql: str, prefixes: dict[str, str], most_bytes: int) -> Answer:
        result = self._store.query(sparql, prefixes=prefixes)
        if isinstance(result, QueryBoolean):
            return "boolean", bool(result)
        written = _Bounded(most_bytes)
        if isinstance(result, QuerySolutions):
            result.serialize(written, QueryResultsFormat.TSV)
            return "solutions", written.getvalue()
        result.serialize(written, RdfFormat.N_TRIPLES)
        return "triples", written.getvalue()

    def answer(self, action: str, arguments: tuple[Any, ...]) -> Answer:
        try:
            return getattr(self, action)(*arguments)
        except SyntaxError as error:
            return "syntax", str(error)
        except OverflowError:
            return "too large", None
        except (RuntimeError, ValueError, OSError, MemoryError) as error:
            return "failure", str(error)


def _listen(requests: queue.SimpleQueue[Any]) -> None:
    """End the process with its parent, even in the midst of a query."""
    try:
        while True:
            requests.put(pickle.load(sys.stdin.buffer))
    finally:
        os._exit(0)


def main() -> None:
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=[requests], daemon=True).start()
    worker = _Worker()
    with os.fdopen(sys.stdout.fileno(), "wb") as answers:
        while True:
            pickle.dump(worker.answer(*requests.get()), answers)
            answers.flush()


if __name__ == "__main__":
    main()
