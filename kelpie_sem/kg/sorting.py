"""Sorting triples into facts, types, schema and literals, and counting what is left out."""

from collections import Counter, defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field

from kelpie_sem.kg.statements import Link, Statements, Value
from kelpie_sem.kg.vocabulary import BLANK, BUILT_IN, OWL, RDF, RDFS, SAME_AS, TYPE, UNIVERSAL_CLASSES, is_user_term

# Their subject is a class or a property, whether or not it is declared as one.
_DEFINING = {RDFS + name for name in ("subClassOf", "subPropertyOf", "domain", "range")} | {
    OWL + name for name in ("equivalentClass", "equivalentProperty", "inverseOf", "disjointWith")
}
_NOTES = {RDFS + "seeAlso", RDFS + "isDefinedBy", RDFS + "label", RDFS + "comment"}
_PLUMBING = {OWL + "annotatedSource", OWL + "onProperty", RDF + "first", RDF + "predicate"}
_RULE_LANGUAGE = "http://www.w3.org/2003/11/swrl"


@dataclass
class Parts:
    """Each distinct triple is in one of the first four fields, or is counted in `left_out`."""

    facts: list[Link] = field(default_factory=list)
    types: list[Link] = field(default_factory=list)
    schema: list[Link] = field(default_factory=list)
    values: list[Value] = field(default_factory=list)
    blank_links: list[Link] = field(default_factory=list)  # no facts, but domains and ranges apply to them
    aliases: dict[str, str] = field(default_factory=dict)  # from a name to the one that stands for it
    left_out: Counter[str] = field(default_factory=Counter)


def sort_statements(statements: Statements) -> Parts:
    """A fact links two named individuals by a property of the user's own."""
    links = dict.fromkeys(statements.links)
    parts = Parts(values=list(dict.fromkeys(statements.values)), left_out=statements.left_out.copy())
    parts.left_out["duplicates"] += len(statements) - len(links) - len(parts.values)
    candidates = []
    for link in links:
        _, p, o = link
        if not p.startswith((*BUILT_IN, _RULE_LANGUAGE)):
            candidates.append(link)
        elif p in _NOTES:
            parts.left_out["annotations"] += 1
        elif p == TYPE and (o in UNIVERSAL_CLASSES or not o.startswith((*BUILT_IN, _RULE_LANGUAGE))):
            parts.types.append(link)
        else:
            parts.schema.append(link)

    individuals = {s for s, _, _ in parts.types}
    plumbing = {s for s, p, o in parts.schema if p in _PLUMBING or (p, o) == (TYPE, OWL + "Ontology")}
    vocabulary = {s for s, p, _ in parts.schema if p in _DEFINING or p == TYPE} - individuals
    annotating, linking = (
        {s for s, p, o in parts.schema if (p, o) == (TYPE, OWL + kind)}
        for kind in ("AnnotationProperty", "ObjectProperty")
    )
    for link in candidates:
        s, p, o = link
        if s in plumbing or (p not in linking and (p in annotating or s in vocabulary)):
            parts.left_out["annotations"] += 1
        elif s.startswith(BLANK) or o.startswith(BLANK):
            parts.blank_links.append(link)
        else:
            parts.facts.append(link)
    parts.left_out["links to or from a blank node"] += len(parts.blank_links)
    _merge_same_individuals(parts)
    parts.left_out = +parts.left_out
    return parts


def renamed(links: list[Link], aliases: Mapping[str, str]) -> list[Link]:
    """Return the distinct links, with each name replaced by the one that stands for it."""
    return list(dict.fromkeys((aliases.get(s, s), p, aliases.get(o, o)) for s, p, o in links))


def _merge_same_individuals(parts: Parts) -> None:
    """Of the names joined by owl:sameAs, the one with the most facts stands for all."""
    same = defaultdict(list)
    for s, p, o in parts.schema:
        if p == SAME_AS and is_user_term(s) and is_user_term(o):
            same[s].append(o)
            same[o].append(s)
    if not same:
        return
    degrees = Counter(term for s, _, o in parts.facts for term in (s, o) if term in same)
    for chosen in sorted(same, key=lambda name: (-degrees[name], name)):
        waiting = [chosen]
        while waiting:
            if (name := waiting.pop()) not in parts.aliases:
                parts.aliases[name] = chosen
                waiting += same[name]
    aliases, before = parts.aliases, len(parts.facts)
    parts.facts = renamed(parts.facts, aliases)
    parts.left_out["facts that owl:sameAs makes duplicates"] += before - len(parts.facts)
    parts.blank_links = renamed(parts.blank_links, aliases)
    parts.types = [(aliases.get(s, s), p, o) for s, p, o in parts.types]
    parts.values = [
        value._replace(subject=aliases[value.subject]) if value.subject in aliases else value for value in parts.values
    ]
