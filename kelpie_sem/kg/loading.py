"""From files and objects to a knowledge graph."""

import itertools
import logging
import unicodedata
from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.caching import parse_once
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.names import is_iri
from kelpie_sem.kg.parsed import About, parse
from kelpie_sem.kg.readers.folders import with_folders_opened
from kelpie_sem.kg.readers.imports import Source
from kelpie_sem.kg.readers.rdf import BAD_LINES
from kelpie_sem.kg.reading import Reading
from kelpie_sem.kg.sorting import OF_BLANK_NODES, OF_CLASSES, Parts
from kelpie_sem.kg.vocabulary import SUBCLASS_OF
from kelpie_sem.wording import some_of

_LARGE_SHARE = 0.1  # of the links, for their loss to be worth a line
_log = logging.getLogger(__name__)


def load(
    *sources: Source,
    valid: Source | None = None,
    test: Source | None = None,
    labels: Mapping[Any, Any] | None = None,
    types: Mapping[Any, Any] | None = None,
    encoding: str | None = None,
    columns: Sequence[str | int] | None = None,
    skip_bad_lines: bool = False,
    class_graph: bool = False,
    label_property: str | None = None,
    cache: bool = True,
) -> KnowledgeGraph:
    """Merge files, folders, data frames, lists of triples and the graphs of other libraries into one graph.

    The facts of `valid` and `test` count as known answers, but are never trained on. `labels` maps terms to their
    names, and `types` maps entities to one class or several. With `cache`, large files are parsed only once.
    """
    if not sources:
        raise KelpieError("Give at least one file or graph to load.")
    reading = Reading(encoding, columns, skip_bad_lines, class_graph, label_property)
    sources, valid, test = with_folders_opened(sources, valid, test)
    if cache and labels is None and types is None:
        parsed = parse_once(sources, valid, test, reading)
    else:
        parsed = parse(sources, valid, test, reading, labels, types)
    about = parsed.about
    if columns is not None and not any(table.is_chosen for table in about.tables.values()):
        raise KelpieError(f"No table of facts has the columns {', '.join(map(str, columns))}.{_headings(about)}")
    kg = KnowledgeGraph(parsed, label_property)
    headings = [heading for table in about.tables.values() for heading in table.header]
    if label_property and not kg.names.has_label_property and label_property not in headings:
        known = some_of(sorted(map(kg.names.short, kg.names.data_properties.terms)))
        raise KelpieError(f"No literal has the label property '{label_property}'. These have some: {known or 'none'}.")
    _note_mismatches(kg, about)
    _note_what_is_lost(kg, parsed.training)
    return kg


def _headings(about: About) -> str:
    known = [f" {name} has {', '.join(table.header)}." for name, table in about.tables.items() if table.header]
    return "".join(known)


def _note_mismatches(kg: KnowledgeGraph, about: About) -> None:
    for name, entities in about.described.items():
        if (
            len(kg.facts)
            and entities
            and not any(each in kg.entities.ids or each in kg.relations.ids for each in entities)
        ):
            _log.warning(
                "%s describes no entity of the facts: it has %s, where they have %s.", name, entities[0], kg.entities[0]
            )
    spellings = defaultdict(set)
    for name in itertools.filterfalse(is_iri, {*kg.relations.terms, *(name for _, _, name in kg.types)}):
        spellings[name in kg.relations.ids, unicodedata.normalize("NFKC", name).casefold().rstrip(".")].add(name)
    if alike := sorted(" and ".join(sorted(names)) for names in spellings.values() if len(names) > 1):
        _log.warning(
            "These relations or classes are spelt alike, and are read as different: %s.", some_of(alike, 3, "; ")
        )


def _note_what_is_lost(kg: KnowledgeGraph, parts: Parts) -> None:
    lost = {kind: parts.left_out[kind] for kind in (OF_BLANK_NODES, OF_CLASSES, BAD_LINES) if parts.left_out[kind]}
    between_classes = sum(p == SUBCLASS_OF for _, p, _ in parts.schema)
    if between_classes > len(kg.facts) > len(kg.types):
        lost["subclass axioms"] = between_classes
    total = sum(lost.values()) + len(kg.facts)
    if len(kg.facts) and sum(lost.values()) > max(1, _LARGE_SHARE * total):
        kinds = " and ".join(f"{number:,} {kind}" for kind, number in lost.items())
        advice = " With --class-graph, classes are entities." if lost.keys() - {OF_BLANK_NODES, BAD_LINES} else ""
        _log.warning("%s of the links are not learnt from: %s.%s", f"{1 - len(kg.facts) / total:.0%}", kinds, advice)
