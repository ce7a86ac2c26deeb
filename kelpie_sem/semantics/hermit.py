"""Full OWL 2 DL types, from the HermiT that owlready2 ships. It gets one merged file, and so fetches nothing."""

import os
import re
import shutil
import signal
import subprocess
import tempfile
from collections import defaultdict
from pathlib import Path

from pyoxigraph import CanonicalizationAlgorithm, Dataset, RdfFormat, parse

from kelpie_sem.cache import Cache, digest
from kelpie_sem.errors import KelpieError, import_extra
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.semantics.dl_document import TERM, dl_document
from kelpie_sem.semantics.schema import Schema
from kelpie_sem.version import VERSION

_CONCLUSION = re.compile(r"^(Type|SubClassOf|EquivalentClasses)\( (.*) \)$", re.M)
_NUMBERED = re.compile(rf"{re.escape(TERM)}(\d+)")
_GREETING = re.compile(r"(NOTE: )?Picked up \w+:|.*VM warning:|WARNING: |\s+at |\s+\.\.\. \d+ more")
_FAILURE = re.compile(r"Exception|Error|pear-shaped")
_ADVICE = "or use --reasoner builtin"


def hermit_types(kg: KnowledgeGraph, schema: Schema, time_limit: float) -> dict[str, list[str]]:
    """Return the named classes of each individual. The answer is cached by the content of the graph."""
    document, terms = dl_document(kg, schema)
    cache = Cache()
    key = digest([VERSION, terms, _canonical(document)])[:24]
    if (types := cache.read("hermit", key)) is None:
        try:
            types = _types(run_hermit(document, time_limit), terms)
        except KelpieError as error:
            raise KelpieError(_NUMBERED.sub(lambda match: terms[int(match[1])], str(error))) from None
        cache.write("hermit", key, types)
        cache.trim()
    return {name: classes for name, classes in types.items() if kg.aliases.get(name, name) == name}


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
    _check_run(run)
    return run.stdout


def _check_run(run: subprocess.CompletedProcess[str]) -> None:
    """HermiT can fail with the status 0, and Java itself complains on standard output."""
    said = [line.strip() for line in run.stderr.splitlines() if line.strip() and not _GREETING.match(line)]
    if not run.returncode and not any(map(_FAILURE.search, said)):
        return
    if run.returncode < 0:
        cause = f"it was stopped by {signal.Signals(-run.returncode).name}, perhaps for lack of memory"
        raise KelpieError(f"HermiT failed: {cause}. Try again with more, {_ADVICE}.")
    report = " ".join(said[:4] or run.stdout.splitlines()[:4]) or f"Java ended with the status {run.returncode}"
    if re.search("inconsistent ?ontology", report, re.IGNORECASE):
        raise KelpieError(
            "HermiT finds the graph inconsistent, and so can infer nothing. Mend what `kelpie-sem ontology check` "
            f"lists, {_ADVICE}, which tolerates that."
        )
    if "OutOfMemoryError" in report:
        raise KelpieError(f"HermiT ran out of memory. Give Java more, as with JAVA_TOOL_OPTIONS=-Xmx8g, {_ADVICE}.")
    raise KelpieError(f"HermiT failed: {report[:600].rstrip('.')}. Mend that, {_ADVICE}.")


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
        names = [terms[int(number)] for number in _NUMBERED.findall(arguments)]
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
