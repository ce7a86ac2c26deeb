"""Vocabularies that say in their own way what RDFS says in its: Wikidata, SKOS-XL, and ontologies of classes."""

import re
from collections import defaultdict

from kelpie_sem.kg.statements import Link, Statements, Value
from kelpie_sem.kg.vocabulary import OWL, RDF, SKOS, SUBCLASS_OF, TYPE, is_blank, is_user_term

_WIKIBASE = "http://wikiba.se/ontology#"
_ENTITY = "http://www.wikidata.org/entity/"
_PROPERTY = "http://www.wikidata.org/prop/"
_DIRECT = _PROPERTY + "direct/"
_IN_RDFS = {_DIRECT + "P31": TYPE, _DIRECT + "P279": SUBCLASS_OF}
_OF_BOOKKEEPING = re.compile(r"https?://(www\.wikidata\.org/(wiki|entity/statement|reference|value)/|wikiba\.se/)")
_XL = "http://www.w3.org/2008/05/skos-xl#"


REWRITTEN = (_PROPERTY, _WIKIBASE, _XL, "http://schema.org/about")  # the starts of the predicates


def in_plain_rdf(statements: Statements, class_graph: bool) -> None:
    """Rewrite the statements, in place, in the terms that the rest of the program knows."""
    predicates = {p for _, p, _ in statements.links}
    if any(p.startswith((_DIRECT, _WIKIBASE)) for p in predicates):
        _rewrite_wikidata(statements)
    if any(p.startswith(_XL) for p in predicates):
        _rewrite_skos_xl(statements)
    if class_graph:
        statements.links += _facts_of_restrictions(statements.links)
        statements.links.append((SUBCLASS_OF, TYPE, OWL + "TransitiveProperty"))


def _rewrite_wikidata(statements: Statements) -> None:
    """A property's labels are on its entity, and not on the predicate that the facts use."""
    claims = {s: o for s, p, o in statements.links if p == _WIKIBASE + "directClaim"}
    claims |= {p.replace(_DIRECT, _ENTITY): p for _, p, _ in statements.links if p.startswith(_DIRECT)}
    pages = {s for s, p, o in statements.links if p == "http://schema.org/about" and o.startswith(_ENTITY)}
    pages.update(o for s, p, o in statements.links if s in pages and p == "http://schema.org/isPartOf")

    def is_bookkeeping(s: str, p: str, o: str) -> bool:
        is_indirect = p.startswith(_PROPERTY) and not p.startswith(_DIRECT)
        is_of_property = s.startswith((_ENTITY + "P", _PROPERTY)) or s in claims
        return is_indirect or is_of_property or s in pages or any(map(_OF_BOOKKEEPING.match, (s, p, o)))

    kept = [(s, _IN_RDFS.get(p, p), o) for s, p, o in statements.links if not is_bookkeeping(s, p, o)]
    statements.left_out["bookkeeping links of Wikidata"] += len(statements.links) - len(kept)
    statements.links = kept
    statements.values = [
        value._replace(subject=claims[value.subject]) if value.subject in claims else value
        for value in statements.values
    ]


def _rewrite_skos_xl(statements: Statements) -> None:
    forms = defaultdict(list)
    for value in statements.values:
        if value.predicate == _XL + "literalForm":
            forms[value.subject].append(value)
    naming = [link for link in statements.links if link[1].startswith(_XL)]
    labels = {*forms, *(o for _, _, o in naming)}
    statements.values = [value for value in statements.values if value.subject not in labels]
    statements.values += [Value(s, p.replace(_XL, SKOS), *form[2:]) for s, p, o in naming for form in forms[o]]
    kept = [link for link in statements.links if link[0] not in labels and link[2] not in labels]
    statements.left_out["links of SKOS-XL labels"] += len(statements.links) - len(kept)
    statements.links = kept


def _facts_of_restrictions(links: list[Link]) -> list[Link]:
    """Return (C, p, D) where every C has some p that is a D, and (C, subclass, D) for a named part of a definition."""
    objects = defaultdict(list)
    for s, p, o in links:
        if is_blank(s):
            objects[s, p].append(o)
    facts: list[Link] = []
    for name, p, o in links:
        if p not in {SUBCLASS_OF, OWL + "equivalentClass"} or not is_user_term(name) or not is_blank(o):
            continue
        waiting, seen = [o], set()
        while waiting:
            if (part := waiting.pop()) in seen:
                continue
            seen.add(part)
            if is_user_term(part):
                facts.append((name, SUBCLASS_OF, part))
            fillers = filter(is_user_term, objects.get((part, OWL + "someValuesFrom"), ()))
            properties = list(filter(is_user_term, objects.get((part, OWL + "onProperty"), ())))
            facts += [(name, prop, filler) for filler in fillers for prop in properties]
            for step in (OWL + "intersectionOf", RDF + "first", RDF + "rest"):
                waiting += objects.get((part, step), ())
    return facts
