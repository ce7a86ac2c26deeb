"""Seeded random ontologies, and owlrl's closure of them."""

import random

import owlrl
import rdflib
from helpers import EX, parsed

SIZE = 4  # of classes, of properties and of individuals, each


class Draw:
    """Draws the statements of a small OWL 2 RL ontology, as Turtle."""

    def __init__(self, seed):
        self.random = random.Random(seed)

    def name(self, letter):
        return f":{letter}{self.random.randrange(SIZE)}"

    def one(self, *makers):
        return self.random.choice(makers)()

    def some(self, maker, least, most):
        return "\n".join(maker() for _ in range(self.random.randint(least, most)))

    def restriction(self, kind, filler):
        prop = self.name("p") if self.random.random() < 0.8 else f"[ owl:inverseOf {self.name('p')} ]"
        return f"[ a owl:Restriction ; owl:onProperty {prop} ; owl:{kind} {filler} ]"

    def lower(self, depth=2):
        """A class that may stand on the left of a subclass axiom."""
        if not depth or self.random.random() < 0.3:
            return self.name("C")
        return self.one(
            lambda: self.restriction("someValuesFrom", self.lower(depth - 1)),
            lambda: self.restriction("someValuesFrom", "owl:Thing"),
            lambda: self.restriction("hasValue", self.name("e")),
            lambda: f"[ a owl:Class ; owl:oneOf ( {self.name('e')} {self.name('e')} ) ]",
            lambda: f"[ a owl:Class ; owl:intersectionOf ( {self.name('C')} {self.lower(depth - 1)} ) ]",
            lambda: f"[ a owl:Class ; owl:unionOf ( {self.name('C')} {self.lower(depth - 1)} ) ]",
        )

    def upper(self, depth=2):
        if not depth or self.random.random() < 0.4:
            return self.name("C")
        return self.one(
            lambda: self.restriction("allValuesFrom", self.upper(depth - 1)),
            lambda: self.restriction("hasValue", self.name("e")),
            lambda: self.restriction("someValuesFrom", self.name("C")),
            lambda: f"[ a owl:Class ; owl:intersectionOf ( {self.name('C')} {self.upper(depth - 1)} ) ]",
        )

    def fact(self):
        return f"{self.name('e')} {self.name('p')} {self.name('e')} ."

    def typing(self):
        return f"{self.name('e')} a {self.name('C')} ."

    def class_axiom(self):
        return self.one(
            lambda: f"{self.lower()} rdfs:subClassOf {self.upper()} .",
            lambda: f"{self.lower()} rdfs:subClassOf {self.upper()} .",
            lambda: f"{self.name('C')} owl:equivalentClass {self.restriction('someValuesFrom', self.name('C'))} .",
            lambda: f"{self.name('C')} owl:equivalentClass {self.restriction('allValuesFrom', self.name('C'))} .",
            lambda: f"{self.name('p')} rdfs:{self.random.choice(['domain', 'range'])} {self.upper(1)} .",
        )

    def property_axiom(self):
        kind = self.random.choice(["rdfs:subPropertyOf"] * 2 + ["owl:equivalentProperty", "owl:inverseOf"])
        return self.one(
            lambda: f"{self.name('p')} {kind} {self.name('p')} .",
            lambda: f"{self.name('p')} a owl:{self.random.choice(['Symmetric', 'Transitive'])}Property .",
        )

    def chain(self):
        steps = " ".join(self.name("p") for _ in range(self.random.choice([2, 2, 3])))
        return f"{self.name('p')} owl:propertyChainAxiom ( {steps} ) ."

    def constraint(self):
        number = f'"{self.random.randrange(2)}"^^<{rdflib.XSD.nonNegativeInteger}>'
        denial = f"owl:sourceIndividual {self.name('e')} ; owl:targetIndividual {self.name('e')}"
        trait = self.random.choice(["Functional", "InverseFunctional", "Asymmetric", "Irreflexive"])
        first, second = self.random.sample(range(SIZE), 2)
        return self.one(
            lambda: f":C{first} owl:disjointWith :C{second} .",
            lambda: f":p{first} owl:propertyDisjointWith :p{second} .",
            lambda: f"{self.name('p')} a owl:{trait}Property .",
            lambda: f"{self.name('C')} rdfs:subClassOf {self.restriction('maxCardinality', number)} .",
            lambda: (
                f"{self.name('C')} rdfs:subClassOf "
                + self.restriction("maxQualifiedCardinality", f"{number} ; owl:onClass {self.name('C')}")
                + " ."
            ),
            lambda: f"[] a owl:NegativePropertyAssertion ; owl:assertionProperty {self.name('p')} ; {denial} .",
            lambda: f"{self.lower(1)} rdfs:subClassOf owl:Nothing .",
            lambda: f"{self.name('C')} owl:hasKey ( :p{first} ) .",
        )

    def data(self):
        """Every individual has a fact, and every term is declared: owlrl has some rules for such terms alone."""
        known = "".join(
            f":e{i} :other :e{i} . :p{i} rdfs:domain :C{i}x . :C{i} rdfs:subClassOf :Top .\n" for i in range(SIZE)
        )
        declared = "".join(f":C{i} a owl:Class . :p{i} a owl:ObjectProperty ." for i in range(SIZE))
        return declared + known + self.some(self.fact, 2, 6) + self.some(self.typing, 0, 3)

    def schema(self, chains=3):
        return (
            self.some(self.class_axiom, 0, 4) + self.some(self.property_axiom, 0, 3) + self.some(self.chain, 0, chains)
        )


def expanded(graph):
    owlrl.DeductiveClosure(owlrl.OWLRL_Semantics).expand(graph)
    return graph


def closure(turtle):
    """Return what owlrl concludes of named things, as triples of IRIs."""
    return {tuple(map(str, triple)) for triple in expanded(parsed(turtle)) if triple[0].startswith(EX)}


def is_consistent(turtle):
    """Ask owlrl. It makes two names the same where kelpie-sem finds a violation."""
    closed = expanded(parsed(turtle))
    has_error = (None, rdflib.URIRef("http://www.daml.org/2002/03/agents/agent-ont#error"), None) in closed
    return not has_error and all(s == o for s, o in closed.subject_objects(rdflib.OWL.sameAs) if s.startswith(EX))


def as_turtle(triples):
    return "".join("<{}> <{}> <{}> .\n".format(*triple) for triple in triples)
