"""The baseline that draws facts at random."""

import itertools
from dataclasses import dataclass
from typing import ClassVar

from kelpie_sem.errors import KelpieError, check_choice
from kelpie_sem.explain.context import Context
from kelpie_sem.explain.methods.base import Found, Method, Search
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Ids, Row, as_array
from kelpie_sem.relevance.question import Mode, Question

_COLUMNS = {"subject": 0, "relation": 1, "object": 2}
POOLS = ("facts", "graph", *_COLUMNS)


@dataclass(frozen=True)
class Random(Method):
    """One or two of the asker's own facts, or of one of GRainsaCK's pools."""

    modes: ClassVar = tuple(Mode)
    prunes: ClassVar = False  # or it would not be random

    pool: str = "facts"

    def check(self, mode: Mode) -> None:
        if check_choice("pool", self.pool, POOLS) != "facts" and mode is Mode.SUFFICIENT:
            raise KelpieError("A sufficient explanation copies facts of the subject, so its pool must be 'facts'.")

    def search(self, question: Question, context: Context) -> Search:
        pool = self._pool(context.kg, question.row)
        lines = (pool[i].tolist() for i in context.random.permutation(len(pool)))
        size = context.max_facts or int(context.random.integers(1, 3))
        facts = sorted(itertools.islice(context.allowed((s, relation, o) for s, relation, o in lines), size))
        if not facts:
            context.notes.append("The pool has no fact to draw.")
            return Found()
        trials = yield [context.edit(facts)]
        return Found(trials)

    def _pool(self, kg: KnowledgeGraph, row: Row) -> Ids:
        if self.pool == "facts":
            return as_array(kg.stated.facts_about(row.entity))
        if self.pool == "graph":
            return kg.facts
        column = _COLUMNS[self.pool]
        is_alike = kg.facts[:, column] == row.fact[column]
        return kg.facts[is_alike]
