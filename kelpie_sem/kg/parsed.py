"""All that reading a graph's sources gives, before its terms are numbered."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any

from kelpie_sem.kg.merging import merge_same_individuals
from kelpie_sem.kg.readers.imports import Source, read_all
from kelpie_sem.kg.readers.objects import descriptions
from kelpie_sem.kg.reading import Reading
from kelpie_sem.kg.shelf import Shelf
from kelpie_sem.kg.sorting import Parts, sort_statements
from kelpie_sem.kg.statements import Statements, Table


@dataclass
class About:
    """What the sources say of themselves."""

    triple_counts: dict[str, int]
    unresolved_imports: list[str]
    tables: dict[str, Table]
    prefixes: list[tuple[str, str]]
    described: dict[str, list[str]]  # the entities of each table of nodes


@dataclass
class Parsed:
    about: About
    training: Parts
    valid: Parts
    test: Parts
    shelf: Shelf = field(default_factory=Shelf, kw_only=True)


def parse(
    sources: Sequence[Source],
    valid: Source | None,
    test: Source | None,
    reading: Reading,
    labels: Mapping[Any, Any] | None = None,
    types: Mapping[Any, Any] | None = None,
) -> Parsed:
    statements, counts, unresolved = read_all(sources, reading)
    statements.extend(descriptions(labels, types))
    held_out = []
    for source in (valid, test):
        own = Statements() if source is None else read_all([source], replace(reading, is_whole_graph=False)).statements
        statements.tables |= own.tables
        held_out.append(sort_statements(own, reading.class_graph))
    parts = sort_statements(statements, reading.class_graph)
    merge_same_individuals(parts)
    about = About(counts, unresolved, statements.tables, sorted(statements.prefixes), statements.described)
    return Parsed(about, parts, *held_out)
