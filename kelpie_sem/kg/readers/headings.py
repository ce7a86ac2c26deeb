"""What the headings of a table mean, in the words that exports use for them."""

import re
from enum import Enum, auto
from typing import NamedTuple

from kelpie_sem.kg.readers.review import is_reviewable


class Role(Enum):
    SUBJECT = auto()
    RELATION = auto()
    OBJECT = auto()
    NEGATION = auto()


class Holds(Enum):
    """What a column has of its entity or relation."""

    TERM = auto()
    ID = auto()
    NAME = auto()
    CLASS = auto()


_ROLES = {
    Role.SUBJECT: "s h subject subj head source src from start entity1 node1",
    Role.OBJECT: "o t object obj tail target dst dest destination to end value entity2 node2",
    Role.RELATION: "p r predicate pred relation rel relationship property metaedge interaction edge link",
    Role.NEGATION: "negated negation negative",
}
_HOLDS = {
    Holds.ID: "id iri uri curie identifier index idx",
    Holds.NAME: "name label title",
    Holds.CLASS: "type types rdftype kind class classes category categories labels",
}
_ROLE_OF = {word: role for role, words in _ROLES.items() for word in words.split()}
_HOLDS_OF = {word: holds for holds, words in _HOLDS.items() for word in words.split()}
_FILLERS = {"entity", "node", "individual", "instance", "vertex", "is", "rdf", "rdfs"}
_VAGUE = {"source", "value", "edge", "link"}  # these also head a provenance, a weight or an edge's id
_GLUED = re.compile(r"(\w{3,}?)(id|iri|uri|name|entity|type|label)")
_NEO4J = re.compile(r".*:(ID|START_ID|END_ID|TYPE|LABEL|IGNORE)(?:\((.*)\))?(?:\{.*\})?|(.+):[a-z]+(?:\[\])?")


class Heading(NamedTuple):
    """A heading such as "head_name" has a stem, "head", which has a role; and it holds names."""

    text: str
    stem: tuple[str, ...]
    holds: Holds
    space: str = ""  # in Neo4j's files, ids are only unique within one

    @classmethod
    def of(cls, text: str) -> Heading:
        words, space = text, ""
        if (match := _NEO4J.fullmatch(text)) and not text.startswith("rdf"):
            words, space = {"LABEL": "labels"}.get(match[1], match[1] or match[3]), match[2] or ""
        words = re.sub(r"[\W_]+(?=\d)", "", re.sub(r"(?<=[a-z\d])(?=[A-Z])", " ", words)).casefold()
        parts = [part for word in re.findall(r"[^\W_]+", words) for part in _unglued(word)]
        kinds = [_HOLDS_OF[word] for word in parts if word in _HOLDS_OF]
        stem = tuple(word for word in parts if word not in _HOLDS_OF and word not in _FILLERS)
        holds = Holds.CLASS if Holds.CLASS in kinds else kinds[-1] if kinds else Holds.TERM
        return cls(text, stem, holds, space)

    @property
    def role(self) -> Role | None:
        return _ROLE_OF.get(self.stem[0]) if len(self.stem) == 1 else None

    @property
    def is_bare(self) -> bool:
        """Whether it names no one's column, as "id", "type" and "entity" do."""
        return not self.stem and bool(self.text)

    @property
    def is_vague(self) -> bool:
        return self.is_bare or (self.stem[0] in _VAGUE and self.holds is not Holds.CLASS)

    @property
    def is_label(self) -> bool:
        return self.text.casefold() == "label"

    def names(self, role: Role) -> bool:
        """Tell whether the column may hold the terms of that role themselves."""
        if role is not Role.RELATION:
            return self.role is role and self.holds is not Holds.CLASS
        is_edge_id = self.stem in {("edge",), ("link",)} and self.holds is Holds.ID
        return (self.role is role and not is_edge_id) or (self.is_bare and (self.holds is Holds.CLASS or self.is_label))


def _unglued(word: str) -> tuple[str, ...]:
    match = _GLUED.fullmatch(word)
    return match.groups() if match and (match[1] in _ROLE_OF or match[1] in _FILLERS) else (word,)


def ends_of(headings: list[Heading]) -> tuple[list[int], list[int]]:
    """Return the columns that may hold the subjects, and the objects. Of three, the relation's leaves no choice."""
    subjects, objects = (
        [i for i, each in enumerate(headings) if each.names(role)] for role in (Role.SUBJECT, Role.OBJECT)
    )
    if objects and not subjects:
        subjects = [i for i, each in enumerate(headings) if each.is_bare and each.holds is Holds.TERM]
    if not (subjects and objects) and len(headings) == 3:
        relations = [
            i for i, each in enumerate(headings) if each.text.casefold() in {"predicate", "relation", "relationship"}
        ]
        if len(relations) == 1:
            first, second = (i for i in range(3) if i not in relations)
            return [first], [second]
    return (subjects, objects) if subjects and objects else ([], [])


def node_column(headings: list[Heading]) -> int | None:
    """Return the column of the entities themselves, if these are the headings of a table of nodes."""
    own = [
        i for i, each in enumerate(headings) if each.is_bare or (i == 0 and (each.holds is Holds.ID or not each.text))
    ]
    if len(headings) == 2 and headings[0].role is Role.SUBJECT and headings[1].holds is Holds.CLASS:
        return 0
    if (
        headings
        and headings[0].role is Role.RELATION
        and any(each.role in {Role.SUBJECT, Role.OBJECT} for each in headings)
    ):
        return None  # these are edges, which lack an end
    order = {Holds.ID: 0, Holds.TERM: 1, Holds.NAME: 2}
    keys = [i for i in own if headings[i].holds in order]
    key = min(keys, key=lambda i: (not headings[i].text, order[headings[i].holds]), default=None)
    if key is None:
        return None
    is_described = any(
        each.holds in {Holds.NAME, Holds.CLASS}
        for i, each in enumerate(headings)
        if i != key and each.stem in {(), headings[key].stem}
    )
    return key if is_described or ":ID" in headings[key].text else None


def is_header(cells: list[str]) -> bool:
    headings = list(map(Heading.of, cells))
    names_a_relation = len(cells) > 3 and any(
        each.names(Role.RELATION) and not each.is_vague and len(each.text) > 1 for each in headings
    )
    return len(cells) > 1 and (
        bool(ends_of(headings)[0]) or node_column(headings) is not None or names_a_relation or is_reviewable(cells)
    )
