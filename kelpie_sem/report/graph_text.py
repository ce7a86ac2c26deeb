"""What the reasoner has to say about a graph, as text for a person."""

from collections.abc import Iterator, Mapping
from functools import cache

from ..semantics.inspection import Inspection
from ..semantics.reasoner import Reasoner
from ..wording import count, some_of
from .layout import line, paragraph, table


def inspection_text(found: Inspection, reasoner: Reasoner, with_types: bool) -> str:
    names = reasoner.kg.names

    def counted(counts: Mapping[str, int], most: int = 12) -> str:
        return some_of([f"{names.short(term)} ({number:,})" for term, number in counts.items()], most)

    read = [
        (
            found.facts,
            f"facts, on {count(found.entities, 'entity')} and {count(found.relations, 'relation')}",
        ),
        (found.type_triples, "type triples"),
        (found.schema_triples, "schema triples"),
        (found.literal_triples, f"literals, which name {found.labelled_entities:,} of the entities"),
        (found.valid_facts, "validation facts"),
        (found.test_facts, "test facts"),
    ]
    inferred = [
        (found.inferred_types, f"class memberships, besides the {found.asserted_types:,} asserted"),
        (found.class_sets, "different sets of classes"),
        (found.untyped_entities, "entities have no class"),
        (found.merged_names, "names merged into others by owl:sameAs"),
    ]
    left_out = [(number, reason) for reason, number in found.left_out.items()]
    left_out += [(1, f"import, not found on disk: {iri}") for iri in found.unresolved_imports]
    lines = [line(f"{source}: {count(number, 'triple')}") for source, number in found.sources.items()]
    for heading, rows in (("Read", read), ("Inferred", inferred), ("Left out", left_out)):
        shown = [row for row in rows if row[0] or row is read[0]]
        lines += ["", heading, *(table(shown, "><", 2) or ["  nothing"])]
    lists = {
        "Relations": found.facts_by_relation,
        "Classes": found.entities_by_class,
        "Axioms used": found.axioms_used,
        "Schema that the built-in reasoner does not use": found.axioms_unused,
    }
    for heading, counts in lists.items():
        lines += ["", heading, paragraph(counted(counts), 2)] if counts else []
    return "\n".join(
        [*lines, *(["", "Classes of each entity", *_types(found, reasoner)] if with_types else [])]
    )


def _types(found: Inspection, reasoner: Reasoner) -> Iterator[str]:
    short = cache(reasoner.kg.names.short)
    for entity, classes in found.types.items():
        asserted = reasoner.types.asserted.get(entity, ())
        listed = (short(name) if name in asserted else f"{short(name)} (inferred)" for name in classes)
        yield line(f"{short(entity)}: {', '.join(listed) or 'none'}", 2)
