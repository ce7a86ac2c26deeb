"""The reasoner's public face: types, entailment and contradiction, each with its proof."""

import copy
import logging
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property, lru_cache

import numpy as np
from numpy.typing import NDArray

from kelpie_sem.errors import KelpieError, check_choice, check_type
from kelpie_sem.kg.graph import KnowledgeGraph, check_graph
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.kg.names import Terms, UnknownTerm
from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import TYPE, is_user_term
from kelpie_sem.semantics.derivation import Deriver
from kelpie_sem.semantics.proof import Entailment, Proof, Violation
from kelpie_sem.semantics.schema import Property, Schema
from kelpie_sem.semantics.types import Types, property_of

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
        self.schema = Schema(kg.schema)
        extra = None
        if self.name == "hermit":
            from kelpie_sem.semantics.hermit import hermit_types

            extra = hermit_types(kg, time_limit)
        self.types = Types(kg, self.schema, extra)
        self._deriver = Deriver(kg, self.schema)
        self._answers = lru_cache(maxsize=256)(self._deriver.answers)

    def classes(self, entity: str) -> list[str]:
        """Return the asserted and inferred classes of an entity."""
        return self.types.classes(self._individual(entity))

    def members(self, *classes: str) -> NDArray[np.bool_]:
        """Tell for each entity, by its id, whether it is in any of the classes."""
        names = (self.class_terms[self.class_terms.find(name)] for name in classes)
        return np.logical_or.reduce([self.types.has(self.types.implied_by(name)) for name in names])

    def entails(self, triple: Sequence[str], suggest: bool = True) -> Entailment:
        """Judge a triple. Its property may be one that only the ontology names, or rdf:type."""
        s, p, o = triple
        if str(p) in {"a", "rdf:type", TYPE}:
            return self._judge_type(self._individual(s), self.class_terms[self.class_terms.find(o)])
        prop = Property(self._properties[self._properties.find(p, suggest)])
        return self._judge(self.kg.entity(s, suggest), prop, self.kg.entity(o, suggest))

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
        s, relation, o = row.fact
        return self._judge(s, Property(self.kg.relations[relation]), o)

    def entailed_answers(self, entity: int, role: int) -> frozenset[int]:
        """Return the stated and entailed answers to a query."""
        return frozenset(self._answers(entity, property_of(self.kg, role)).entities)

    def contradiction(self, row: Row) -> Proof | None:
        return self._contradiction(row.entity, property_of(self.kg, row.role), row.answer)

    def compatible(self, facts: Sequence[Fact]) -> bool:
        """Tell whether new facts, each possible by itself, respect functional and disjoint properties together."""
        schema = self.schema
        if len(facts) < 2 or not (schema.functional or schema.exclusive):
            return True
        answers = defaultdict(set)
        for fact in facts:
            for entity, role, answer in (Row.of(fact), Row.of(fact, reciprocal=True)):
                for prop in schema.properties.above(property_of(self.kg, role)):
                    answers[entity, prop].add(answer)
        return not any(
            (prop in schema.functional and len(found) > 1)
            or any(found & answers.get((entity, other), set()) for other, _ in schema.exclusive.get(prop, ()))
            for (entity, prop), found in answers.items()
        )

    def implying_roles(self, role: int) -> list[int]:
        """Return the roles whose stated answers are answers to this one, itself included."""
        below = self.schema.properties.below(property_of(self.kg, role))
        return [self._deriver.role(prop) for prop in below if prop.iri in self.kg.relations.ids]

    def check(self) -> list[Violation]:
        """Return the violations of disjointness, functionality, asymmetry and irreflexivity."""
        clashes = ((name, self.types.clash(name)) for name in self.types.individuals())
        found = [Violation("disjoint", name, proof) for name, proof in clashes if proof]
        schema = self.schema
        distinct: dict[object, Violation] = {}
        for prop in sorted({*schema.functional, *schema.irreflexive, *schema.exclusive}):
            for entity in self._deriver.askers(prop):
                answers = self._answers(entity, prop)
                for answer in answers.entities:
                    for kind, proof in self._breaches(entity, prop, answer):
                        proof = answers.proof(answer) + proof
                        # One breach is met from each of its facts and from either end.
                        key = (kind, frozenset(proof.facts), proof.axioms[-1])
                        distinct.setdefault(key, Violation(kind, self.kg.entities[entity], proof))
        return found + list(distinct.values())

    @cached_property
    def class_terms(self) -> Terms:
        names = {o for _, _, o in self.kg.types} | {*self.schema.classes.parents, *self.schema.classes.children}
        names.update(name for entries in self.schema.domains.values() for name, _ in entries)
        names.update(name for members, _ in self.schema.disjoint for name in members)
        return Terms("a class", filter(is_user_term, names), self.kg.names)

    @cached_property
    def _properties(self) -> Terms:
        schema = self.schema
        tables = (schema.properties.parents, schema.properties.children, schema.chains, schema.domains)
        names = {prop.iri for table in (*tables, schema.functional, schema.exclusive) for prop in table}
        return Terms("a relation", {*filter(is_user_term, names), *self.kg.relations.terms}, self.kg.names)

    @cached_property
    def _individuals(self) -> Terms:
        return Terms("an entity", {*self.kg.entities.terms, *self.types.individuals()}, self.kg.names, self.kg.aliases)

    def _individual(self, name: str) -> str:
        return self._individuals[self._individuals.find(name)]

    def _judge(self, s: int, prop: Property, o: int) -> Entailment:
        triple = Triple(self.kg.entities[s], prop.iri, self.kg.entities[o])
        relation = self.kg.relations.ids.get(prop.iri)
        if relation is not None and (s, relation, o) in self.kg.stated:
            return Entailment(triple, "stated", Proof((triple,)))
        if o in (answers := self._answers(s, prop)).entities:
            return Entailment(triple, "entailed", answers.proof(o))
        proof = self._contradiction(s, prop, o)
        return Entailment(triple, "contradicted", proof) if proof else Entailment(triple, "open")

    def _judge_type(self, individual: str, name: str) -> Entailment:
        triple = Triple(individual, TYPE, name)
        proof = self.types.why(individual, name)
        if proof or name in self.types.classes(individual):  # HermiT gives no proof
            return Entailment(triple, "stated" if proof == Proof((triple,)) else "entailed", proof or Proof())
        proof = self.types.clash_with_class(individual, name)
        return Entailment(triple, "contradicted", proof) if proof else Entailment(triple, "open")

    def _contradiction(self, s: int, prop: Property, o: int) -> Proof | None:
        for entity, direction, answer in ((s, prop, o), (o, prop.inverse, s)):
            if clash := self.types.clash_with(self.kg.entities[entity], direction):
                return clash
            implied = self.schema.properties.above(direction)
            for upper in implied:
                way_up = Proof.of(axioms=self.schema.properties.why(direction, upper))
                for _, proof in self._breaches(entity, upper, answer):
                    return way_up + proof
                for other, axiom in self.schema.exclusive.get(upper, ()):  # the triple may exclude itself
                    if other in implied or (s == o and other.inverse in implied):
                        return way_up + Proof(axioms=(axiom,))
        return None

    def _breaches(self, entity: int, prop: Property, answer: int) -> Iterator[tuple[str, Proof]]:
        """Yield what the link breaks among the property's own axioms, with the other facts involved."""
        schema = self.schema
        if prop in schema.irreflexive and entity == answer:
            yield "irreflexive", Proof(axioms=(schema.irreflexive[prop],))
        if prop in schema.functional:
            answers = self._answers(entity, prop)
            if (other := next((other for other in answers.entities if other != answer), None)) is not None:
                yield "functional", answers.proof(other) + Proof(axioms=(schema.functional[prop],))
        for excluded, axiom in schema.exclusive.get(prop, ()):
            if answer in (answers := self._answers(entity, excluded)).entities:
                kind = "asymmetric" if axiom.predicate == TYPE else "disjoint"
                yield kind, answers.proof(answer) + Proof(axioms=(axiom,))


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
