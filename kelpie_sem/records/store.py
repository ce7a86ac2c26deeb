"""SPARQL over record files and the ontology. A query can reach neither the network nor another file."""

import contextlib
import itertools
import os
import re
from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path
from typing import Any

from pyoxigraph import BlankNode, Literal, Quad, QueryBoolean, QuerySolutions, RdfFormat, Store

from kelpie_sem.errors import KelpieError, check_choice
from kelpie_sem.kg.readers.files import ending, read_text
from kelpie_sem.kg.readers.syntaxes import check_quoting, read_file
from kelpie_sem.kg.statements import Statements
from kelpie_sem.kg.vocabulary import BASE, XSD, is_blank
from kelpie_sem.records.nodes import term_node
from kelpie_sem.records.ontology import FORMAT, PREFIXES, named_query, ontology_text

MAX_NESTING = 100  # of brackets in a query
MAX_LENGTH = 100_000  # characters of a query

_INFERENCES = (
    "INSERT { ?s ?upper ?o } WHERE { ?lower rdfs:subPropertyOf+ ?upper FILTER isIRI(?upper) LATERAL { ?s ?lower ?o } }",
    "INSERT { ?x a ?upper } WHERE { ?lower (rdfs:subClassOf|owl:equivalentClass|^owl:equivalentClass)+ ?upper "
    "FILTER (isIRI(?upper) && ?lower != ?upper) LATERAL { ?x a ?lower } }",
)
_UPDATE = re.compile(
    r"(?:\s|#.*|(?:prefix|base)\b[^>]*>)*+(insert|delete|load|clear|create|drop|copy|move|add|with)\b", re.I
)
_NUMBERS = {XSD + "double": float, XSD + "decimal": float, XSD + "float": float, XSD + "integer": int}


@dataclass(frozen=True)
class Results:
    """The solutions of a query. ASK gives one column, "boolean"; CONSTRUCT and DESCRIBE give three."""

    columns: list[str]
    terms: list[list[Any]] = field(repr=False)  # pyoxigraph's terms; None where a variable is unbound
    boolean: bool | None = None

    @property
    def rows(self) -> list[list[Any]]:
        """The solutions as Python values: numbers, and text for IRIs and other literals."""
        return [[_plain(term) for term in row] for row in self.terms]

    def dicts(self) -> list[dict[str, Any]]:
        return [dict(zip(self.columns, row, strict=True)) for row in self.rows]

    def where(self, conditions: Mapping[str, str]) -> "Results":
        """Keep the solutions in which each of the columns has the given text."""
        wanted = [
            (self.columns.index(check_choice("column", name, self.columns)), text) for name, text in conditions.items()
        ]
        kept = [row for row in self.terms if all(getattr(row[i], "value", None) == text for i, text in wanted)]
        return Results(self.columns, kept, self.boolean)


class RecordStore:
    """The evaluation ontology and any RDF files, with what subclasses and subproperties entail."""

    def __init__(self, *paths: str | os.PathLike[str]) -> None:
        self._store = Store()
        self._store.load(ontology_text(), RdfFormat.TURTLE)
        for path in map(Path, paths):
            self._load(path)
        for inference in _INFERENCES:
            self._store.update(inference, prefixes=PREFIXES)

    def query(self, sparql: str) -> Results:
        """Run a SPARQL 1.1 query. The prefixes kse, eo, ep, prov, rdf, rdfs, owl and xsd are declared."""
        check_query(sparql)
        try:
            result = self._store.query(sparql, prefixes=PREFIXES)
            if isinstance(result, QueryBoolean):
                return Results(["boolean"], [[Literal(bool(result))]], bool(result))
            if isinstance(result, QuerySolutions):
                return Results([variable.value for variable in result.variables], [list(row) for row in result])
            return Results(["subject", "predicate", "object"], [list(triple) for triple in result])
        except RuntimeError as error:
            raise KelpieError(f"The query cannot be evaluated: {error}.") from None

    def named(self, name: str, **conditions: str) -> Results:
        """Run one of the queries that ship with the ontology, keeping the rows with these values."""
        return self.query(named_query(name)).where(conditions)

    def protocols_for(self, dimension: str, available: Collection[str] = ()) -> list[str]:
        """Return the protocols that evaluate a dimension and need only what is `available`: paths or truth."""
        rows = self.named("protocols-for-dimension").dicts()
        check_choice("dimension", dimension, dict.fromkeys(row["dimension"] for row in rows))
        own = [row for row in rows if row["dimension"] == dimension]
        if fitting := [row["protocol"] for row in own if row["requires"] is None or row["requires"] in available]:
            return fitting
        raise KelpieError(f"The dimension {dimension} needs ground-truth explanations. Give them with --truth FILE.")

    def _load(self, path: Path) -> None:
        if not self._load_turtle(path):
            self._store.extend(_quads(read_file(path)))
        newer = f"SELECT ?version {{ ?run kse:formatVersion ?version FILTER (?version > {FORMAT}) }} LIMIT 1"
        for (version,) in self.query(newer).rows:
            raise KelpieError(
                f"{path} has records of format {version}; this kelpie-sem reads up to {FORMAT}. Upgrade it."
            )

    def _load_turtle(self, path: Path) -> bool:
        """Let the store parse strict Turtle itself, which is three times as fast as the general reader."""
        if ending(path) != ".ttl":
            return False
        check_quoting(text := read_text(path), str(path))
        try:
            self._store.load(text, RdfFormat.TURTLE, base_iri=BASE)
        except SyntaxError:
            return False
        return True


def check_query(sparql: str) -> None:
    """Refuse a query that is wrong, or that would reach beyond the store.

    The keywords are misspelt, and the result is parsed by the same parser on an empty store. In a string, an
    IRI or a name that changes nothing; as a keyword, it fails to parse. So no spelling can slip through.
    """
    if match := _UPDATE.match(sparql):
        raise KelpieError(
            f"{match[1].upper()} is refused: records are read-only. Use SELECT, ASK, CONSTRUCT or DESCRIBE."
        )
    depths = itertools.accumulate((char in "({[") - (char in ")}]") for char in sparql)
    if len(sparql) > MAX_LENGTH or max(depths, default=0) > MAX_NESTING:
        raise KelpieError(f"A query may have {MAX_LENGTH:,} characters and {MAX_NESTING} levels of brackets.")
    letters = re.sub(r"\\(?:u|U0000)00([4-7][0-9a-f])", _letter, sparql, flags=re.I)
    harmless = re.sub("(?i)(?<=serv)i(?=ce)|(?<=fr)o(?=m)", "q", letters)
    try:
        Store().query(harmless, prefixes=PREFIXES)
    except SyntaxError as error:
        bare = re.sub(r'<[^<>\s]*>|"(?:[^"\\]|\\.)*"|\'(?:[^\'\\]|\\.)*\'|#.*|[?$:]\w+', " ", letters)
        if keyword := re.search(r"(?i)\b(service|from)\b", bare):
            raise KelpieError(
                f"{keyword[1].upper()} is refused: a query sees only the files given, and the ontology."
            ) from None
        reason = re.sub(r"^error at (\d+):(\d+):", r"at line \1, column \2:", " ".join(str(error).split()))
        raise KelpieError(f"SPARQL error {reason[:200]}") from None
    except RuntimeError:
        pass  # it parses; the real run reports what else is wrong


def _letter(escape: re.Match[str]) -> str:
    return letter if (letter := chr(int(escape[1], 16))).isalpha() else escape[0]


def _plain(term: Any) -> Any:
    if isinstance(term, Literal) and term.datatype.value in _NUMBERS:
        with contextlib.suppress(ValueError):
            return _NUMBERS[term.datatype.value](term.value)
    return None if term is None else getattr(term, "value", str(term))


def _quads(statements: Statements) -> Iterator[Quad]:
    @cache
    def node(term: str) -> Any:
        return BlankNode() if is_blank(term) else term_node(term)

    for s, p, o in statements.links:
        yield Quad(node(s), node(p), node(o))
    for s, p, text, language, datatype in statements.values:
        try:
            literal = Literal(text, language=language) if language else Literal(text, datatype=node(datatype))
        except ValueError:  # a language tag that the standard forbids
            literal = Literal(text)
        yield Quad(node(s), node(p), literal)
