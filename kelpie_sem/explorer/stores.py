"""SPARQL over the graph, the records and the explanations so far. Each query that is running has a store to itself."""

import os
import threading
from collections.abc import Sequence
from weakref import WeakSet

from kelpie_sem.errors import KelpieError
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.records.records import Records
from kelpie_sem.records.solutions import Solutions
from kelpie_sem.records.store import RecordStore

MOST_AT_ONCE = 3


class Busy(KelpieError):
    """The request is sound, and may be made again later."""


class Stores:
    def __init__(
        self, kg: KnowledgeGraph, model: TrainedModel, records: Sequence[str | os.PathLike[str]], time_limit: float
    ) -> None:
        self._kg, self._model, self._records, self._time_limit = kg, model, records, time_limit
        self.explanations: list[Explanation] = []
        self._idle: list[tuple[RecordStore, int]] = []  # each with the number of explanations that it holds
        self._all: WeakSet[RecordStore] = WeakSet()
        self._turns = threading.Semaphore(MOST_AT_ONCE)
        self._lock = threading.Lock()

    def query(self, sparql: str) -> Solutions:
        if not self._turns.acquire(timeout=self._time_limit):
            raise Busy(f"{MOST_AT_ONCE} other queries are running. Try again when one has ended.")
        try:
            return self._ask(sparql)
        finally:
            self._turns.release()

    def close(self) -> None:
        for store in list(self._all):
            store.close()

    def _ask(self, sparql: str) -> Solutions:
        with self._lock:
            store, held = self._idle.pop() if self._idle else (None, 0)
        if store is None:
            store = RecordStore(*self._records, time_limit=self._time_limit)
            self._all.add(store)
            store.add_graph(self._kg)
        if new := self.explanations[held:]:
            records = Records(self._kg, self._model)
            records.add_explanations(new)
            store.add_turtle(records.turtle())
        try:
            return store.query(sparql)
        finally:
            self._idle.append((store, held + len(new)))
