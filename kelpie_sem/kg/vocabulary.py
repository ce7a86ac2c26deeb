"""The standard IRIs that loading and reasoning rely on, as plain strings."""

RDF = "http://www.w3.org/1999/02/22-rdf-syntax-ns#"
RDFS = "http://www.w3.org/2000/01/rdf-schema#"
OWL = "http://www.w3.org/2002/07/owl#"
XSD = "http://www.w3.org/2001/XMLSchema#"
SKOS = "http://www.w3.org/2004/02/skos/core#"

PREFIXES = {"rdf": RDF, "rdfs": RDFS, "owl": OWL, "xsd": XSD, "skos": SKOS}
BUILT_IN = (RDF, RDFS, OWL, XSD)

TYPE = RDF + "type"
LABEL = RDFS + "label"
PREF_LABEL = SKOS + "prefLabel"
SUBCLASS_OF = RDFS + "subClassOf"
SAME_AS = OWL + "sameAs"

# Every individual is in these classes, so they tell entities apart in no way.
UNIVERSAL_CLASSES = frozenset({OWL + "Thing", OWL + "NamedIndividual", RDFS + "Resource"})

# Relative IRIs resolve against a fixed base, so that a graph stays the same graph when its files move.
BASE = "file:///"

BLANK = "_:"


def is_blank(term: str) -> bool:
    return term.startswith(BLANK)


def is_user_property(term: str) -> bool:
    return not term.startswith((*BUILT_IN, "http://www.w3.org/2003/11/swrl"))


def is_user_term(term: str) -> bool:
    """Tell a term that the user named from a blank node or a piece of RDF and OWL's own vocabulary."""
    return not term.startswith((BLANK, *BUILT_IN))
