"""What the reasoner has to say about a graph, as text for a person."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from functools import cache

from kelpie_sem.report import phrases
from kelpie_sem.report.layout import line, paragraph, table
from kelpie_sem.report.origin import Origin
from kelpie_sem.semantics.inspection import Inspection
from kelpie_sem.semantics.proof import Entailment, Proof, Violation
from kelpie_sem.semantics.reasoner import Reasoner
from kelpie_sem.wording import count, some_of
lazy from kelpie_sem.models.scoring.similarity import Likeness

_STATUSES = {
    "stated": "stated in the graph",
    "entailed": "entailed, by",
    "contradicted": "contradicted, by",
    "open": "neither entailed nor contradicted",
    "unknown": "has an unknown term",
}


def inspection_text(found: Inspection, origin: Origin) -> str:
    reasoner = origin.reasoner
    names = reasoner.kg.names

    def counted(counts: Mapping[str, int], most: int = 12) -> str:
        return some_of([f"{names.short(term)} ({number:,})" for term, number in counts.items()], most)

    read = [
        (found.facts, f"facts, on {count(found.entities, 'entity')} and {count(found.relations, 'relation')}"),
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
        if counts:
            lines += ["", heading, paragraph(counted(counts), 2)]
    if found.types:
        lines += ["", "Classes of each entity", *_types(found.types, reasoner)]
    return origin.text("\n".join(lines))


def _types(types: Mapping[str, list[str]], reasoner: Reasoner) -> Iterator[str]:
    short = cache(reasoner.kg.names.short)
    for entity, classes in types.items():
        asserted = reasoner.types.asserted.get(entity, ())
        listed = (short(name) if name in asserted else f"{short(name)} (inferred)" for name in classes)
        yield line(f"{short(entity)}: {', '.join(listed) or 'none'}", 2)


def violations_text(violations: Sequence[Violation], origin: Origin) -> str:
    reasoner = origin.reasoner
    if not violations:
        return origin.text("Nothing breaks the axioms that the built-in reasoner uses.")
    kinds = ", ".join(f"{number:,} {kind}" for kind, number in Counter(each.kind for each in violations).items())
    lines = [f"{count(len(violations), 'violation')}: {kinds}"]
    for violation in violations:
        lines += ["", line(f"{violation.kind}: {phrases.name(violation.individual, reasoner.label)}")]
        lines += _proof(violation.proof, reasoner)
    return origin.text("\n".join(lines))


def entailments_text(entailments: Sequence[Entailment], origin: Origin) -> str:
    reasoner = origin.reasoner
    blocks = []
    for each in entailments:
        heading = line(f"{phrases.link(each.triple, reasoner.label)}: {_STATUSES[each.status]}")
        proof = [] if each.status == "stated" else _proof(each.proof, reasoner)
        blocks.append("\n".join([heading, *proof]))
    return origin.text(*blocks)


def likenesses_text(found: Sequence[Likeness], origin: Origin) -> str:
    label = origin.reasoner.label
    rows = [
        (
            label(each.first),
            label(each.second),
            *(f"{value:.3f}" for value in (each.semantic_score, each.cosine, each.semantic_cosine)),
        )
        for each in found
    ]
    return origin.text("\n".join(table([("", "", "semantic score", "cosine", "semantic cosine"), *rows], "<<>>>")))


def _proof(proof: Proof, reasoner: Reasoner) -> list[str]:
    return [line(step, 2) for step in phrases.proof_steps(proof, reasoner.label)]
