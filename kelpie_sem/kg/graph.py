"""The id-coded knowledge graph."""

import copy
import hashlib
import itertools
import json
import logging
from collections.abc import Iterable, Mapping, Sequence, Sized
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
lazy import rdflib

from kelpie_sem.cache import digest
from kelpie_sem.errors import KelpieError, check_type
from kelpie_sem.kg.canonical import canonical
from kelpie_sem.kg.index import Fact, FactIndex, Ids, Row, as_array, distinct, rows_of
from kelpie_sem.kg.links import Links
from kelpie_sem.kg.names import Names, Terms, UnknownTerm
from kelpie_sem.kg.parsed import Parsed
from kelpie_sem.kg.roles import ENDS, asks_for_subject, role_of
from kelpie_sem.kg.shelf import Shelf
from kelpie_sem.kg.statements import Link
from kelpie_sem.kg.terms import Triple, rdflib_graph
from kelpie_sem.kg.vocabulary import SUBCLASS_OF, is_user_term
from kelpie_sem.wording import count, some_of

TO_ONE = 1.2  # the most answers, on average, of a role that counts as having one (Rossi et al., 2022)

_HASHED_AT_ONCE = 2**12  # facts
_log = logging.getLogger(__name__)


class Unknown(NamedTuple):
    """A triple that names a term which the graph lacks."""

    triple: Triple
    reason: str


def fingerprint_of(entities: list[str], relations: list[str], facts: Ids) -> str:
    terms = json.dumps([entities, relations]).encode()
    hashed = hashlib.sha256(terms)
    for start in range(0, len(facts), _HASHED_AT_ONCE):
        hashed.update(facts[start : start + _HASHED_AT_ONCE].astype("<i8").tobytes())
    return hashed.hexdigest()


def _numbered(links: Links) -> tuple[np.ndarray, Ids]:
    """Return the entities and the relations, as the bytes of JSON, and the facts."""
    terms = [sorted(links.terms_in(*columns)) for columns in (ENDS, [1])]
    ids = (dict(zip(own, itertools.count())) for own in terms)
    return np.frombuffer(json.dumps(terms).encode(), np.uint8), _coded(links, *ids)


def _coded(links: Links, entity_ids: Mapping[str, int], relation_ids: Mapping[str, int]) -> Ids:
    """Return the distinct links whose terms have ids, as facts."""
    entities, relations = (
        np.array([ids.get(term, -1) for term in links.terms], dtype=np.int32) for ids in (entity_ids, relation_ids)
    )
    s, p, o = links.ids.T
    facts = np.stack([entities[s], relations[p], entities[o]], 1)
    return distinct(facts[(facts >= 0).all(1)])


def check_graph(kg: object) -> None:
    check_type("kg", kg, KnowledgeGraph, "a graph from kelpie_sem.load")


class KnowledgeGraph:
    """Facts to train on, held-out facts, and the types, schema and literals around them.

    Entities and relations are those of the training facts, numbered in the order of their IRIs. So ids do
    not depend on the order of the triples or of the files.
    """

    def __init__(self, parsed: Parsed, label_property: str | None = None) -> None:
        about, parts, valid, test = parsed.about, parsed.training, parsed.valid, parsed.test
        self.triple_counts = about.triple_counts
        self.unresolved_imports = about.unresolved_imports
        self.tables = about.tables
        self.types = parts.types
        self.schema = parts.schema
        self.values = parts.values
        self.blank_links = parts.blank_links
        self.aliases = parts.aliases
        self.left_out = parts.left_out
        self.names = Names(parts.values, about.prefixes, label_property)
        self.shelf = parsed.shelf
        terms, self.facts = self.shelf.arrays("facts", lambda: _numbered(parts.facts))
        entities, relations = json.loads(terms.tobytes())
        self.entities = Terms("an entity", entities, self.names, parts.aliases)
        self.relations = Terms("a relation", relations, self.names)
        self.unplaced: dict[str, list[Link]] = {"validation": [], "test": []}  # held-out facts of unknown entities
        self.valid = self._held_out("validation", valid.facts)
        self.test = self._held_out("test", test.facts)
        self.valid_types = self._held_out_types(valid.types)
        self.test_types = self._held_out_types(test.types)

    def __repr__(self) -> str:
        return f"<KnowledgeGraph of {count(len(self.facts), 'fact')} on {count(len(self.entities), 'entity')}>"

    @property
    def name(self) -> str:
        """The names of its files."""
        return " + ".join(sorted(Path(source).name for source in self.triple_counts))

    def to_rdflib(self) -> rdflib.Graph:
        """Return the training facts, the types, the schema and the literals. Held-out facts are left out."""
        facts = map(self.triple, self.facts.tolist())
        graph = rdflib_graph([*facts, *self.types, *self.schema, *self.blank_links], self.values)
        for prefix, iri in self.names.prefixes:
            graph.bind(prefix, iri)
        return graph

    def without_held_out(self) -> KnowledgeGraph:
        """Return a view in which only the training facts are known."""
        view = copy.copy(self)
        view.valid = view.test = as_array([])
        view.known = view.stated = self.stated
        return view

    def with_facts(self, facts: Ids) -> KnowledgeGraph:
        """Return a view with other training facts, in which every term still occurs and keeps its id."""
        view = copy.copy(self)
        view.facts = distinct(facts)
        view.shelf = Shelf()
        for derived in ("stated", "known", "to_one", "_mean_answers", "fingerprint"):
            vars(view).pop(derived, None)
        return view

    def index_of(self, *facts: Ids) -> FactIndex:
        return FactIndex(np.concatenate(facts), len(self.entities), len(self.relations))

    @cached_property
    def stated(self) -> FactIndex:
        """The training facts."""
        return FactIndex(self.facts, len(self.entities), len(self.relations), self.shelf)

    @cached_property
    def known(self) -> FactIndex:
        """Training, validation and test facts: the answers that a filtered rank leaves out."""
        held_out = np.concatenate([self.valid, self.test])
        return self.stated.plus(held_out) if len(held_out) else self.stated

    @cached_property
    def to_one(self) -> NDArray[np.bool_]:
        """For each role, whether an entity that has an answer to it usually has just one."""
        return self._mean_answers <= TO_ONE

    def narrower_role(self, relation: int) -> int:
        """Return the role that asks for the relation's object, unless the other way has far fewer answers."""
        forward, backward = role_of(relation), role_of(relation, reciprocal=True)
        return backward if self._mean_answers[forward] > 2 * self._mean_answers[backward] else forward

    @cached_property
    def _mean_answers(self) -> np.ndarray:
        askers = ((role, self.stated.askers(role)) for role in range(self.stated.role_count))
        return np.array([self.known.answer_counts(own, role).sum() / max(1, len(own)) for role, own in askers])

    def positions_of(self, facts: Iterable[Fact]) -> Ids:
        """Return where some of the training facts are among them all."""
        shape = len(self.entities), len(self.relations), len(self.entities)
        codes, wanted = (np.ravel_multi_index(tuple(each.T), shape) for each in (self.facts, as_array(facts)))
        return np.asarray(codes.searchsorted(wanted))

    @cached_property
    def fingerprint(self) -> str:
        """A hash of the training facts alone: it says which graph a model belongs to."""
        terms = self.entities.terms, self.relations.terms
        (kept,) = self.shelf.arrays("fingerprint", lambda: [np.array([fingerprint_of(*terms, self.facts)])])
        return str(kept[0])

    def content_hash(self) -> str:
        """Return a hash of all that a result can depend on. The names of files and blank nodes are no part of it."""
        triples = {
            "types": self.types,
            "validation types": self.valid_types,
            "test types": self.test_types,
            "schema": self.schema,
            "blank links": self.blank_links,
            "values": [(s, p, json.dumps(literal)) for s, p, *literal in self.values],
        }
        held_out = [self.valid.tolist(), self.test.tolist()]
        naming = [self.names.prefixes, self.names.label_property, self.aliases]
        return digest([self.fingerprint, held_out, naming, canonical(triples | self.unplaced)])

    def triple(self, fact: Sequence[int]) -> Triple:
        return Triple(self.entities[fact[0]], self.relations[fact[1]], self.entities[fact[2]])

    def fact(self, triple: Sequence[str], suggest: bool = True) -> Fact:
        """Return the ids of a triple whose terms are IRIs, prefixed names, local names or labels."""
        if isinstance(triple, str) or not isinstance(triple, Sized) or len(triple) != 3:
            raise KelpieError(f"A triple is a subject, a predicate and an object, not {triple!r}.")
        s, p, o = triple
        return self.entity(s, suggest), self.relations.find(p, suggest), self.entity(o, suggest)

    def row(self, triple: Sequence[str], side: str = "object", suggest: bool = True) -> Row:
        """Return a triple as the query for its object, or its subject, with that as the answer."""
        return Row.of(self.fact(triple, suggest), asks_for_subject(side))

    def rows(self, triples: Iterable[Sequence[str]], side: str = "object") -> list[Row | Unknown]:
        """As `row` for each triple, but one with an unknown term does not stop the others."""
        found: list[Row | Unknown] = []
        failures = 0
        for triple in triples:
            try:
                found.append(self.row(triple, side, suggest=failures < 3))  # looking for near matches is slow
            except UnknownTerm as error:
                found.append(Unknown(Triple(*map(str, triple)), str(error)))
                failures += 1
        return found

    def query(self, entity: str, relation: str, side: str = "object") -> tuple[int, int]:
        """Return the entity and the role of (entity, relation, ?), or of (?, relation, entity)."""
        return self.entity(entity), role_of(self.relations.find(relation), asks_for_subject(side))

    def entity(self, name: str, suggest: bool = True) -> int:
        """Return an entity's id. The error tells a name that has no facts from one that is unknown."""
        if not self.entities.matches(name) and self._without_facts.matches(name):
            raise UnknownTerm(f"'{name}' has no facts that link it to another entity, so no model knows it.")
        return self.entities.find(name, suggest)

    def terms_with(self, name: str) -> Terms:
        """Return the relations if the name is of one and of no entity, and else the entities."""
        return self.relations if self.relations.matches(name) and not self.entities.matches(name) else self.entities

    def require_facts(self) -> None:
        if not len(self.facts):
            found = [count(len(self.types), "type"), count(len(self.schema), "schema triple")]
            found += [count(len(self.values), "literal"), count(len(self.blank_links), "blank-node link")]
            raise KelpieError(
                f"There are no facts in {some_of(list(self.triple_counts))}: no triple links two named entities. "
                f"It has {', '.join(found)}. Add the file that holds the data."
                + " To predict links between classes, add --class-graph."
                * any(p == SUBCLASS_OF for _, p, _ in self.schema)
            )

    @cached_property
    def _without_facts(self) -> Terms:
        mentioned = {triple[0] for triples in (self.types, self.values, self.blank_links) for triple in triples}
        return Terms("an entity", filter(is_user_term, mentioned - self.entities.ids.keys()), self.names)

    def _held_out_types(self, types: list[Link]) -> list[Link]:
        return sorted({(self.aliases.get(s, s), p, o) for s, p, o in types}.difference(self.types)) if types else []

    def _held_out(self, split: str, links: Links) -> Ids:
        """Keep the facts that a model can rank and has not been trained on."""
        if not len(links):
            return as_array([])
        links = links.with_ends(lambda name: self.aliases.get(name, name)).without_repeats()
        is_placed = links.have(0, self.entities.ids.__contains__) & links.have(2, self.entities.ids.__contains__)
        self.unplaced[split] = links.where(~is_placed & links.have(1, self.relations.ids.__contains__)).triples()
        facts = _coded(links, self.entities.ids, self.relations.ids)
        fresh = facts[~self.stated.holds(rows_of(facts))]
        dropped = {
            f"{split} facts with a term that no training fact has": len(links) - len(facts),
            f"{split} facts that are also training facts": len(facts) - len(fresh),
        }
        for reason, number in dropped.items():
            if number:
                self.left_out[reason] += number
                _log.info("Left out %s %s.", f"{number:,}", reason)
        if not len(fresh):
            reasons = "; ".join(f"{number:,} {reason}" for reason, number in dropped.items() if number)
            _log.warning("None of the %s facts can be used: %s.", split, reasons)
        return fresh
