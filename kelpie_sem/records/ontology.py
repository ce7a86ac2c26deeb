"""Where the evaluation ontology and its named queries are, and its namespaces."""

from importlib.resources import files

from kelpie_sem.errors import check_choice
from kelpie_sem.kg import vocabulary

FORMAT = 1  # of records

KSE = "urn:kelpie-sem:evaluation#"
RECORD = "urn:kelpie-sem:record:"
PROV = "http://www.w3.org/ns/prov#"

PREFIXES = vocabulary.PREFIXES | {
    "kse": KSE,
    "kr": RECORD,
    "prov": PROV,
    "eo": "https://purl.org/heals/eo#",
    "ep": "http://linkedu.eu/dedalo/explanationPattern.owl#",
    "sio": "http://semanticscience.org/resource/",
}


def ontology_text(name: str = "evaluation.ttl") -> str:
    return files("kelpie_sem.ontologies").joinpath(name).read_text(encoding="utf-8")


def named_queries() -> dict[str, str]:
    """Return each named query's text, whose first line says what it asks."""
    names = sorted(path.name for path in files("kelpie_sem.ontologies").joinpath("queries").iterdir())
    return {name.removesuffix(".rq"): ontology_text(f"queries/{name}") for name in names if name.endswith(".rq")}


def named_query(name: str) -> str:
    queries = named_queries()
    return queries[check_choice("named query", name, queries)]
