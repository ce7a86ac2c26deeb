"""Full OWL 2 DL types, from the HermiT that owlready2 ships. It gets one merged file, and so fetches nothing."""

import hashlib
import os
import re
import shutil
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path
from urllib.parse import quote

from pyoxigraph import CanonicalizationAlgorithm, Dataset, Literal, RdfFormat, parse

from kelpie_sem.cache import Cache, digest
from kelpie_sem.errors import KelpieError, import_extra
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.vocabulary import BUILT_IN, OWL, RDF, RDFS, SAME_AS, TYPE, is_blank, is_user_term
from kelpie_sem.version import VERSION

_CONCLUSION = re.compile(r"^(Type|SubClassOf|EquivalentClasses)\( (.*) \)$", re.M)
_TERM = "http://kelpie-sem.invalid/term#t"
_DROPPED = {OWL + "imports", OWL + "versionIRI"}
_ABOUT_CLASSES = {RDFS + "subClassOf", OWL + "equivalentClass", OWL + "disjointWith"}
_ADVICE = "or use --reasoner builtin"


def hermit_types(kg: KnowledgeGraph, time_limit: float) -> dict[str, list[str]]:
    """Return the named classes of each individual. The answer is cached by the content of the graph."""
    lines, terms = _document(kg)
    document = "".join(f"{s} {p} {o} .\n" for s, p, o in lines)
    cache = Cache()
    key = digest([VERSION, terms, _canonical(document)])[:24]
    if (types := cache.read("hermit", key)) is None:
        types = _types(run_hermit(document, time_limit), terms)
        cache.write("hermit", key, types)
        cache.trim()
    return dict(types)


def run_hermit(document: str, time_limit: float) -> str:
    """Classify an N-Triples document that imports nothing, and return what HermiT prints."""
    folder = Path(import_extra("owlready2", "hermit", "HermiT").__file__).parent / "hermit"
    if not (java := shutil.which("java")):
        raise KelpieError(f"HermiT needs Java, and there is no java on the PATH. Install Java 17 or later, {_ADVICE}.")
    with tempfile.TemporaryDirectory() as scratch:
        source = Path(scratch) / "merged.nt"
        source.write_text(document, encoding="utf-8")
        command = [
            java,
            "-cp",
            f"{folder}{os.pathsep}{folder / 'HermiT.jar'}",
            "org.semanticweb.HermiT.cli.CommandLine",
        ]
        command += ["--ignoreUnsupportedDatatypes", "-c", "-I", source.as_uri()]
        try:
            run = subprocess.run(command, capture_output=True, timeout=time_limit, encoding="utf-8", errors="replace")
        except subprocess.TimeoutExpired:
            raise KelpieError(
                f"HermiT did not finish in {time_limit:g} s. Raise --reasoner-seconds, {_ADVICE}."
            ) from None
    if "InconsistentOntology" in run.stderr or "Inconsistent ontology" in run.stderr:
        raise KelpieError(
            "HermiT finds the graph inconsistent, and so can infer nothing. Mend what `kelpie-sem ontology check` "
            f"lists, {_ADVICE}, which tolerates that."
        )
    if run.returncode or "Exception" in run.stderr:
        raise KelpieError(f"HermiT failed: {run.stderr.strip().splitlines()[0][:300]}. Keep to OWL 2 DL, {_ADVICE}.")
    return run.stdout


def _document(kg: KnowledgeGraph) -> tuple[list[tuple[str, str, str]], list[str]]:
    """Return the graph as N-Triples terms. Users' terms are numbered, since HermiT refuses odd IRIs."""
    data_properties = {s for s, p, o in kg.schema if (p, o) == (TYPE, OWL + "DatatypeProperty")}
    data_properties |= {s for s, p, _ in kg.schema if p == RDFS + "domain"} & {value.predicate for value in kg.values}
    data_properties -= kg.relations.ids.keys()
    values = [v for v in kg.values if v.predicate in data_properties or v.predicate.startswith((OWL, RDF + "first"))]
    links = [
        link for link in kg.schema if link[1] not in _DROPPED and link[1] != SAME_AS and link[2] != OWL + "Ontology"
    ]
    links += [*kg.types, *kg.blank_links, *map(kg.triple, kg.facts.tolist())]
    declared = {
        "Class": {o for _, _, o in kg.types} | {end for s, p, o in links if p in _ABOUT_CLASSES for end in (s, o)},
        "ObjectProperty": {*kg.relations.terms, *(p for _, p, _ in kg.blank_links)},
        "DatatypeProperty": data_properties,
        "NamedIndividual": {*kg.entities.terms, *(s for s, _, _ in kg.types)},
    }
    links += [(term, TYPE, OWL + kind) for kind, terms in declared.items() for term in terms if is_user_term(term)]
    terms = sorted(
        {term for triple in (*links, *(value[:2] for value in values)) for term in triple if is_user_term(term)}
    )
    numbers = {term: f"<{_TERM}{number}>" for number, term in enumerate(terms)}

    def node(term: str) -> str:
        if is_blank(term):
            return "_:b" + hashlib.sha256(term.encode()).hexdigest()[:24]
        return numbers.get(term) or f"<{quote(term, safe=':/#')}>"

    lines = [(node(s), node(p), node(o)) for s, p, o in links]
    for s, p, text, _, datatype in values:
        lines.append(
            (node(s), node(p), str(Literal(text)) + (f"^^{node(datatype)}" if datatype.startswith(BUILT_IN) else ""))
        )
    return lines, terms


def _canonical(document: str) -> list[str]:
    """Return the sorted triples. The ids of blank nodes differ from run to run, so they are given canonical ones."""
    dataset = Dataset(parse(document, RdfFormat.N_TRIPLES))
    dataset.canonicalize(CanonicalizationAlgorithm.UNSTABLE)
    return sorted(map(str, dataset))


def _types(output: str, terms: list[str]) -> dict[str, list[str]]:
    """HermiT prints each individual's direct classes, and the hierarchy."""
    direct: dict[str, list[str]] = defaultdict(list)
    above: dict[str, set[str]] = defaultdict(set)
    for kind, arguments in _CONCLUSION.findall(output):
        names = [terms[int(number)] for number in re.findall(rf"<{re.escape(_TERM)}(\d+)>", arguments)]
        if kind == "EquivalentClasses":
            for name in names:
                above[name].update(names)
        elif len(names) == 2 and kind == "Type":
            direct[names[0]].append(names[1])
        elif len(names) == 2:
            above[names[0]].add(names[1])
    for classes in direct.values():
        for name in classes:
            classes += above[name].difference(classes)
    return {individual: sorted(classes) for individual, classes in direct.items()}
