"""What the command `review` writes: the links of a reviewed list that were accepted, or those that were rejected."""

from collections.abc import Sequence

from kelpie_sem.kg.terms import Triple
from kelpie_sem.report.origin import Origin
from kelpie_sem.report.turtle import statement
from kelpie_sem.wording import escaped


def triples_turtle(triples: Sequence[Triple], origin: Origin) -> str:
    return origin.turtle(escaped("".join(map(statement, triples))))


def triples_document(triples: Sequence[Triple], origin: Origin) -> str:
    return origin.json({"triples": list(triples)})
