"""An account of what was read, inferred and left out."""

from dataclasses import dataclass

import numpy as np

from kelpie_sem.kg.vocabulary import is_user_term
from kelpie_sem.semantics.reasoner import Reasoner, check_reasoner


@dataclass(frozen=True)
class Inspection:
    """Counts, and if asked for, each entity's classes. Facts, type, schema and literal triples are distinct ones."""

    sources: dict[str, int]
    tables: dict[str, dict[str, object]]
    entities: int
    relations: int
    facts: int
    valid_facts: int
    test_facts: int
    type_triples: int
    schema_triples: int
    literal_triples: int
    labelled_entities: int
    merged_names: int
    asserted_types: int
    inferred_types: int
    untyped_entities: int
    class_sets: int
    axioms_used: dict[str, int]
    axioms_unused: dict[str, int]
    left_out: dict[str, int]
    unresolved_imports: list[str]
    facts_by_relation: dict[str, int]
    entities_by_class: dict[str, int]
    types: dict[str, list[str]] | None


def inspect(reasoner: Reasoner, with_types: bool = False) -> Inspection:
    """Take stock. `with_types` also lists each entity's classes."""
    check_reasoner(reasoner)
    kg, types = reasoner.kg, reasoner.types
    by_class = types.class_sizes()
    entities = kg.entities.terms
    by_block = [types.named(bits) for bits in types.block_bits] if with_types else []
    asserted = sum(len(set(filter(is_user_term, types.asserted.get(entity, ())))) for entity in entities)
    uses = np.bincount(kg.facts[:, 1], minlength=len(kg.relations)).tolist()
    return Inspection(
        sources=kg.triple_counts,
        tables={name: {"kind": table.kind, "columns": table.columns} for name, table in kg.tables.items()},
        entities=len(kg.entities),
        relations=len(kg.relations),
        facts=len(kg.facts),
        valid_facts=len(kg.valid),
        test_facts=len(kg.test),
        type_triples=len(kg.types),
        schema_triples=len(kg.schema),
        literal_triples=len(kg.values),
        labelled_entities=len(kg.entities.ids.keys() & kg.names.labels.keys()),
        merged_names=sum(name != chosen for name, chosen in kg.aliases.items()),
        asserted_types=asserted,
        inferred_types=sum(by_class.values()) - asserted,
        untyped_entities=sum(not types.block_bits[block] for block in types.blocks.tolist()),
        class_sets=sum(map(bool, types.block_bits)),
        axioms_used=_most_first(reasoner.schema.used),
        axioms_unused=_most_first(reasoner.schema.unused),
        left_out=_most_first(kg.left_out),
        unresolved_imports=kg.unresolved_imports,
        facts_by_relation=_most_first(dict(zip(kg.relations.terms, uses, strict=True))),
        entities_by_class=_most_first(by_class),
        types={entities[i]: by_block[block] for i, block in enumerate(types.blocks.tolist())} if with_types else None,
    )


def _most_first(counts: dict[str, int]) -> dict[str, int]:
    return dict(sorted(counts.items(), key=lambda item: (-item[1], item[0])))
