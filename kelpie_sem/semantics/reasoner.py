"""The reasoner's public face: types, entailment and contradiction, each with its proof."""

import copy
import logging
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from kelpie_sem.errors import KelpieError, check_choice, check_type
from kelpie_sem.kg.graph import KnowledgeGraph, check_graph
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.kg.names import Terms, UnknownTerm
from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import TYPE, is_user_term
from kelpie_sem.semantics.atoms import Atom, Edge, Member, Premises, Property, edge_of, property_of, role_for
from kelpie_sem.semantics.checking import Breach, Checker
from kelpie_sem.semantics.closure import Closure
from kelpie_sem.semantics.expressions import shown
from kelpie_sem.semantics.inference import closure_of
from kelpie_sem.semantics.labels import Labeller
from kelpie_sem.semantics.proof import Entailment, Proof, Violation
from kelpie_sem.semantics.proving import Prover, merged_though_different, triple_of
from kelpie_sem.semantics.schema import Schema
from kelpie_sem.semantics.search import AnswerSets, why_linked
from kelpie_sem.semantics.types import Types
lazy from kelpie_sem.semantics.hermit import hermit_types

REASONERS = ("builtin", "hermit")


class Reasoner:
    """Reasons about a graph under its ontology, taking different names for different things.

    An inconsistent graph is reasoned about all the same: a clash stays with the individuals involved in it.
    """

    def __init__(self, kg: KnowledgeGraph, reasoner: str = "builtin", time_limit: float = 300) -> None:
        check_graph(kg)
        self.kg = kg
        self.name = check_choice("reasoner", reasoner, REASONERS)
        self.time_limit = time_limit
        self.schema = Schema(kg)
        further: dict[str, list[str]] = {}
        if self.name == "hermit":
            further = hermit_types(kg, self.schema, time_limit)
        self.closure = closure_of(kg, self.schema, further)
        self.shelf = kg.shelf.within(self.name)  # for what depends on the classes that it finds
        self.types = Types(kg, self.closure, self.shelf)
        self.label = Labeller(kg, self.types)
        self.prover = Prover(self.schema.expressions, self.label)
        self._answers = AnswerSets(self.closure)

    def classes(self, entity: str) -> list[str]:
        """Return the asserted and inferred classes of an entity."""
        return self.types.classes(self._individual(entity))

    def members(self, *classes: str) -> NDArray[np.bool_]:
        """Tell for each entity, by its id, whether it is in any of the classes."""
        names = (self.class_terms[self.class_terms.find(name)] for name in classes)
        return np.logical_or.reduce([self.types.members(name) for name in names])

    def entails(
        self, triple: Sequence[str], suggest: bool = True, *, given: Iterable[Sequence[str]] = ()
    ) -> Entailment:
        """Judge a triple, as if those `given` were stated. A property may be rdf:type, or one of the ontology."""
        atom, supposed = self._atom(triple, suggest), [self._atom(each, suggest) for each in given]
        return self._judge(atom, self.closure.supposing(supposed) if supposed else self.closure)

    def entails_all(self, triples: Iterable[Sequence[str]]) -> list[Entailment]:
        """Judge many triples. One with an unknown term gets the status "unknown", and a note in the log."""
        found = []
        for triple in triples:
            try:
                found.append(self.entails(triple, suggest=False))
            except UnknownTerm as error:
                logging.getLogger(__name__).warning("%s", error)
                found.append(Entailment(Triple(*map(str, triple)), "unknown"))
        return found

    def judge(self, row: Row) -> Entailment:
        """Judge a triple that is given by ids."""
        return self._judge(edge_of(self.kg, row).forward, self.closure)

    def status(self, row: Row) -> str:
        """As `judge`, without the proof."""
        return self._status(edge_of(self.kg, row).forward, self.closure)

    def entailed_answers(self, entity: int, role: int) -> frozenset[int]:
        """Return the stated and entailed answers to a query."""
        ids = self.kg.entities.ids
        nodes = self._answers.of(self.kg.entities[entity], property_of(self.kg, role))
        return frozenset(ids[node] for node in nodes if isinstance(node, str) and node in ids)

    def breach(self, atoms: Sequence[Atom], given: Closure | None = None) -> Breach | None:
        """Return what the links and types would break together, if the graph, or a closure over it, had them."""
        if self._checker.is_idle:
            return None
        return self._checker.new_breach((given or self.closure).supposing(atoms))

    def compatible(self, facts: Sequence[Fact]) -> bool:
        """Tell whether new facts, each possible by itself, are possible together."""
        return len(facts) < 2 or not self.breach([edge_of(self.kg, Row.of(fact)) for fact in facts])

    def admit(self, fact: Fact, supposed: Closure) -> bool:
        """Add a fact to those that are supposed, unless it cannot hold beside them."""
        atoms = [edge_of(self.kg, Row.of(fact))]
        if self._checker.is_idle:
            return True
        if is_possible := not self.breach(atoms, supposed):
            supposed.add(atoms, None)
        return is_possible

    def implying_roles(self, role: int) -> list[int]:
        """Return the roles whose stated answers are answers to this one, itself included."""
        below = self.schema.properties.below(property_of(self.kg, role))
        return [role_for(self.kg, prop) for prop in below if prop.iri in self.kg.relations.ids]

    def check(self) -> list[Violation]:
        """Return what breaks the ontology, by kind and individual."""
        distinct: dict[object, Violation] = {}
        for kind, node, premises in (*self._checker.all_breaches(), *merged_though_different(self.kg, self.schema)):
            proof = self.prover.proof(self.closure, premises)
            violation = Violation(kind, shown(node, node, node).subject, proof)
            # One breach is met from each of its facts and from either end.
            distinct.setdefault((kind, frozenset(proof.facts) or node, proof.axioms[-1:]), violation)
        return sorted(distinct.values(), key=lambda each: (each.kind, each.individual, each.proof.facts))

    @cached_property
    def class_terms(self) -> Terms:
        names = {o for _, _, o in self.kg.types} | self.schema.class_names()
        return Terms("a class", filter(is_user_term, names), self.kg.names)

    @cached_property
    def _checker(self) -> Checker:
        return Checker(self._answers)

    @cached_property
    def _properties(self) -> Terms:
        names = {*filter(is_user_term, self.schema.property_names()), *self.kg.relations.terms}
        return Terms("a relation", names, self.kg.names)

    @cached_property
    def _individuals(self) -> Terms:
        names = {*self.kg.entities.terms, *self.types.individuals(), *self.schema.individual_names()}
        return Terms("an entity", names, self.kg.names, self.kg.aliases)

    def _individual(self, name: str, suggest: bool = True) -> str:
        """An entity goes before another individual of the same name."""
        if len(found := self.kg.entities.matches(name)) == 1:
            return found[0]
        return self._individuals[self._individuals.find(name, suggest)]

    def _atom(self, triple: Sequence[str], suggest: bool) -> Atom:
        s, p, o = triple
        if str(p) in {"a", "rdf:type", TYPE}:
            return Member(self._individual(s, suggest), self.class_terms[self.class_terms.find(o, suggest)])
        prop = Property(self._properties[self._properties.find(p, suggest)])
        return Edge(self._individual(s, suggest), prop, self._individual(o, suggest))

    def _status(self, atom: Atom, closure: Closure) -> str:
        if closure.stated.has(atom):
            return "stated"
        if isinstance(atom, Member):
            holds = closure.is_in(*atom)
        else:
            answers = self._answers if closure is self.closure else AnswerSets(closure)
            holds = atom.target in answers.of(atom.source, atom.prop)
        return "entailed" if holds else "contradicted" if self.breach([atom], closure) else "open"

    def _judge(self, atom: Atom, closure: Closure) -> Entailment:
        triple, status = triple_of(atom), self._status(atom, closure)
        proof = Proof((triple,)) if status == "stated" else Proof()
        if status == "entailed":
            premises: Premises | None = (atom,) if isinstance(atom, Member) else why_linked(closure, atom)
            proof = self.prover.proof(closure, premises or ())
        elif status == "contradicted" and (breach := self._checker.new_breach(layer := closure.supposing([atom]))):
            proof = self.prover.proof(layer, breach.premises, leave_out=[atom])
        return Entailment(triple, status, proof)


def check_reasoner(reasoner: object) -> None:
    check_type("reasoner", reasoner, Reasoner, "a kelpie_sem.Reasoner")


def reasoner_for(kg: KnowledgeGraph, given: Reasoner | str | None) -> Reasoner:
    """Return the reasoner that a user gave or named, with `kg` as its graph. Held-out facts play no part in it."""
    if given is None or isinstance(given, str):
        return Reasoner(kg, given or "builtin")
    check_reasoner(given)
    if given.kg.fingerprint != kg.fingerprint:
        raise KelpieError("The reasoner is of a graph with other facts. Make one for this graph with Reasoner(kg).")
    if given.kg is not kg:
        given = copy.copy(given)
        given.kg = kg
    return given
