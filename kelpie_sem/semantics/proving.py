"""Proofs in the user's terms."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.terms import Triple
from kelpie_sem.kg.vocabulary import OWL, SAME_AS, TYPE
from kelpie_sem.semantics.atoms import Atom, Edge, Premises
from kelpie_sem.semantics.checking import Breach
from kelpie_sem.semantics.closure import Closure
from kelpie_sem.semantics.expressions import NEGATION, Expressions, shown
from kelpie_sem.semantics.grounding import grounds_of
from kelpie_sem.semantics.hierarchy import Hierarchy
from kelpie_sem.semantics.proof import Proof
from kelpie_sem.semantics.schema import DIFFERENT, Schema
from kelpie_sem.semantics.sentences import Sentences


def triple_of(atom: Atom) -> Triple:
    if isinstance(atom, Edge):
        s, prop, o = atom.forward
        return shown(s, prop.iri, o)
    return shown(atom.node, TYPE, atom.name)


class Prover:
    def __init__(self, expressions: Expressions, label: Callable[[str], str]) -> None:
        self._expressions = expressions
        self._sentences = Sentences(expressions, label)

    def proof(self, closure: Closure, premises: Premises, leave_out: Iterable[Atom] = ()) -> Proof:
        facts, axioms = grounds_of(closure, premises)
        unsaid = set(map(triple_of, leave_out))
        sentences = [self._sentences.of_membership(fact) for fact in facts if not isinstance(fact, Edge)]
        return Proof(
            tuple(triple for triple in dict.fromkeys(map(triple_of, facts)) if triple not in unsaid),
            tuple(dict.fromkeys(triple for axiom in axioms for triple in self._spelt_out(axiom))),
            tuple(filter(None, dict.fromkeys([*sentences, *map(self._sentences.of, axioms)]))),
        )

    def _spelt_out(self, axiom: Triple) -> Iterator[Triple]:
        """An axiom over a list becomes one triple for each member, and a negative assertion its three parts."""
        s, p, o = axiom
        if p == NEGATION and (link := self._expressions.negation(s)):
            parts = (OWL + "sourceIndividual", NEGATION, OWL + "targetIndividual")
            yield from (shown(s, part, node) for part, node in zip(parts, link, strict=True))
        else:
            yield from (shown(s, p, member) for member in self._expressions.members(o) or [o])


def merged_though_different(kg: KnowledgeGraph, schema: Schema) -> Iterator[Breach]:
    """Yield the names that owl:sameAs joins, and that are stated to be different."""
    same: Hierarchy[str] = Hierarchy()
    for s, p, o in sorted(link for link in kg.schema if link[1] == SAME_AS) if schema.different else ():
        same.add(s, o, (Triple(s, p, o),), both_ways=True)
    for names in schema.different:
        merged = defaultdict(list)
        for name in names:
            merged[kg.aliases.get(name, name)].append(name)
        for chosen, (first, *others) in merged.items():
            for other in (other for other in others if other in same.above(first)):
                yield Breach("different", chosen, (*same.why(first, other), Triple(first, DIFFERENT, other)))
