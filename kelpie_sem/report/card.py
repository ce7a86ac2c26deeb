"""The layout of one prediction on a page: its rankings, and the drawing of its subject's neighbourhood."""

from typing import NamedTuple

from rich.cells import cell_len, set_cell_size

from kelpie_sem.explain.explanation import Explanation, Outcome
from kelpie_sem.kg.roles import other_end, touches
from kelpie_sem.kg.terms import Triple

ROW = 40  # pixels
_MOST_BRANCHES = 10  # cited facts of one entity
_SIGNS = {"predicted": "?", "remove": "\N{MINUS SIGN}", "add": "+", "copy": "=", "path": "\N{BULLET}", "other": ""}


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


def ranking(e: Explanation, outcome: Outcome) -> list[tuple[int, str]]:
    """Return the first few answers as (rank, entity), and the predicted one wherever it stands."""
    if outcome.rank is None:
        return []
    rivals = [(place + (place >= outcome.rank), rival) for place, rival in enumerate(outcome.leaders, 1)]
    return sorted([*(each for each in rivals if each[0] <= len(rivals)), (outcome.rank, e.answer)])


def drawing(e: Explanation) -> Drawing:
    """Lay out a tree for the subject, and one for any other entity whose facts are cited."""
    facts_of: dict[str, list[tuple[Triple, str]]] = {e.asker: [(e.prediction, "predicted")]}
    for change in e.facts:
        root = next((end for end in (e.asker, e.answer) if touches(change.triple, end)), change.triple.subject)
        facts_of.setdefault(root, []).append((change.triple, change.edit))
    trees = []
    y = 18
    for root, facts in facts_of.items():
        trees.append(_tree(e, root, facts, y))
        y += (len(trees[-1].branches) + 1) * ROW + (24 if trees[-1].more else 6)
    kinds = dict.fromkeys(branch.kind for tree in trees for branch in tree.branches)
    return Drawing(trees, y - 22, list(kinds))


def _tree(e: Explanation, root: str, facts: list[tuple[Triple, str]], y: int) -> Tree:
    shown = facts[: _MOST_BRANCHES + 1]
    more = len(facts) - len(shown)
    if root == e.asker and e.subject_facts and e.surroundings.other_facts:
        shown += [(fact, "other") for fact in e.surroundings.other_facts]
        more = e.subject_facts - sum(kind not in {"predicted", "add"} for _, kind in shown)
    branches = []
    for row, (fact, kind) in enumerate(shown, 1):
        other = other_end(fact, root)
        reaches = root == e.asker and other in e.surroundings.linked_to_answer and other != e.answer
        branches.append(Branch(y + row * ROW, kind, _SIGNS[kind], fact.predicate, other, fact.subject == root, reaches))
    return Tree(y, root, branches, more)
