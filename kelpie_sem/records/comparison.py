"""What an evaluation states of its predictions, so that a query compares only runs on the same ones."""

from collections.abc import Sequence
from statistics import fmean
from typing import NamedTuple

from kelpie_sem.cache import digest
from kelpie_sem.records.nodes import Properties

# Evaluations of release 0.1.0 lack these properties. This finds what they are worked out from.
OF_OLDER_EVALUATIONS = """
SELECT ?evaluation ?s ?p ?o ?side ?foil (COUNT(?fact) AS ?length) WHERE {
  { ?evaluation kse:protocol [] FILTER NOT EXISTS { ?evaluation kse:predictionSet [] } }
  LATERAL {
    ?evaluation kse:evaluates ?explanation .
    ?explanation kse:explains [ kse:side ?side ; kse:statement [ rdf:subject ?s ; rdf:predicate ?p ; rdf:object ?o ] ] .
    OPTIONAL { ?explanation kse:ratherThan ?foil }
    OPTIONAL { ?explanation kse:cites ?fact }
  }
  FILTER isIRI(?evaluation)
}
GROUP BY ?evaluation ?explanation ?s ?p ?o ?side ?foil"""


class Evaluated(NamedTuple):
    """One explanation of an evaluation. Terms are the IRIs that records give them."""

    subject: str
    predicate: str
    object: str
    side: str
    foil: str | None
    length: int


def comparison_properties(evaluated: Sequence[Evaluated]) -> Properties:
    predictions = sorted(
        {(each.subject, each.predicate, each.object, each.side, each.foil or "") for each in evaluated}
    )
    return {
        "predictionSet": digest(predictions),
        "predictionCount": len(predictions),
        "meanLength": fmean(each.length for each in evaluated),
    }
