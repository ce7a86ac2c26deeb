"""The layout of one prediction on a page: its details, and the drawing of its subject's neighbourhood."""

from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.kg.graph import Triple

ROW = 40  # pixels
_MOST_BRANCHES = 10  # cited facts of one entity
_SIGNS = {"predicted": "?", "remove": "\N{MINUS SIGN}", "add": "+", "copy": "=", "path": "\N{BULLET}", "other": ""}


class Details(NamedTuple):
    other_facts: tuple[Triple, ...] = ()  # of the subject, for context
    linked_to_answer: frozenset[str] = frozenset()
    analogous: tuple[Triple, ...] = ()  # similar subjects that are stated to have this answer
    before: tuple[tuple[int, str], ...] = ()
    after: tuple[tuple[int, str], ...] = ()


class Branch(NamedTuple):
    """A fact, drawn from its tree's trunk to a box. Each has a row of its own, so nothing can overlap."""

    y: int
    kind: str
    sign: str
    relation: str
    entity: str
    outgoing: bool
    reaches_answer: bool


class Tree(NamedTuple):
    y: int
    root: str
    branches: list[Branch]
    more: int  # facts that are not drawn


class Drawing(NamedTuple):
    trees: list[Tree]
    height: int
    kinds: list[str]


def shortened(text: str, cells: int) -> str:
    return text if cell_len(text) <= cells else set_cell_size(text, cells - 1).rstrip() + "…"


def drawing(e: Explanation, details: Details) -> Drawing:
    """Lay out a tree for the subject, and one for any other entity whose facts are cited."""
    roots: dict[str, list[tuple[Triple, str]]] = {e.asker: [(e.prediction, "predicted")]}
    for change in e.facts:
        ends = change.triple[::2]
        roots.setdefault(next((end for end in (e.asker, e.answer) if end in ends), ends[0]), []).append(
            (change.triple, change.edit)
        )
    trees, y = [], 18
    for root, facts in roots.items():
        shown = facts[: _MOST_BRANCHES + 1] + [(fact, "other") for fact in details.other_facts if root == e.asker]
        branches = []
        for row, (fact, kind) in enumerate(shown, 1):
            other = fact.object if fact.subject == root else fact.subject
            reaches = root == e.asker and other in details.linked_to_answer and other != e.answer
            branches.append(
                Branch(y + row * ROW, kind, _SIGNS[kind], fact.predicate, other, fact.subject == root, reaches)
            )
        more = max(0, len(facts) - _MOST_BRANCHES - 1)
        if root == e.asker and e.subject_facts and details.other_facts:
            more = e.subject_facts - sum(kind not in {"predicted", "add"} for _, kind in shown)
        trees.append(Tree(y, root, branches, more))
        y += (len(shown) + 1) * ROW + (24 if more else 6)
    return Drawing(trees, y - 22, list(dict.fromkeys(branch.kind for tree in trees for branch in tree.branches)))
