"""Explanations and evaluations as records in the evaluation ontology. Facts are described, never asserted."""

import hashlib
import json
from collections.abc import Iterable
from dataclasses import asdict
from datetime import UTC, datetime
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from pyoxigraph import NamedNode, RdfFormat

from kelpie_sem.evaluation.measures import Evaluation, Measure
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.kg.graph import KnowledgeGraph, Triple
from kelpie_sem.kg.names import local_name
from kelpie_sem.records.nodes import Nodes, Properties, iri, serialized, term_node
from kelpie_sem.records.ontology import FORMAT
from kelpie_sem.records.store import RecordStore
from kelpie_sem.version import VERSION

if TYPE_CHECKING:
    import rdflib

    from kelpie_sem.models.trained import TrainedModel

_KINDS = {"necessary": "Necessary", "sufficient": "Sufficient", "improve": "Improving", "worsen": "Worsening"}
_CITES = {"remove": "removes", "add": "adds", "copy": "copies", "path": "follows"}


@cache
def _described(kind: str) -> dict[str, NamedNode]:
    """Return the ontology's methods, protocols or metrics by name."""
    rows = RecordStore().query(f"SELECT ?name ?it {{ ?it a {kind} ; kse:name ?name }}").rows
    return {str(name): NamedNode(str(it)) for name, it in rows}


class Records:
    """The records of one model on one graph. `name` labels the graph; by default its files do.

    Without a graph and a model, the records lack that part of their provenance.
    """

    def __init__(
        self, kg: KnowledgeGraph | None = None, model: "TrainedModel | None" = None, name: str | None = None
    ) -> None:
        self._nodes = nodes = Nodes()
        self._facts: dict[Triple, NamedNode] = {}
        self._software = nodes.new("prov:SoftwareAgent", {"name": "kelpie-sem", "version": VERSION})
        self._context: dict[str, Any] = {"formatVersion": FORMAT}
        if kg and model:
            graph, settings = (
                nodes.new("KnowledgeGraph", {"hash": kg.fingerprint, "factCount": len(kg.facts)}),
                model.settings,
            )
            nodes.describe(
                graph, {"rdfs:label": name or " + ".join(sorted(Path(source).name for source in kg.triple_counts))}
            )
            described: Properties = {"name": settings.model, "settings": _json(asdict(settings)), "seed": settings.seed}
            weights = hashlib.sha256(model.network.relations.cpu().numpy().tobytes()).hexdigest()
            self._context |= {
                "graph": graph,
                "model": nodes.new("EmbeddingModel", {**described, "prov:wasDerivedFrom": graph}, weights),
            }

    def add_explanations(self, explanations: Iterable[Explanation]) -> list[NamedNode]:
        runs: dict[str, NamedNode] = {}
        nodes = []
        for each in explanations:
            method = self._method(each.method)
            if (key := _json([each.method, each.options])) not in runs:
                runs[key] = self._activity("Explaining", each.options, {"method": method})
            nodes.append(self._explanation(each, method, runs[key]))
        return nodes

    def add_evaluation(self, evaluation: Evaluation, **more: str | float | None) -> None:
        """Add an evaluation and the explanations that it judged. `more` are further properties of it."""
        explanations = self.add_explanations(evaluation.explanations)
        shared: Properties = {
            "evaluates": explanations,
            "method": [self._method(name) for name in sorted({each.method for each in evaluation.explanations})],
            "mode": sorted({each.mode for each in evaluation.explanations}),
        }
        for protocol, measures in evaluation.measures.items():
            own = {**shared, "protocol": _described("kse:EvaluationProtocol")[protocol]}
            node = self._activity("ExplanationEvaluation", evaluation.settings, own, [repr(measures)])
            self._nodes.describe(node, {**more, "hasMeasure": [self._measure(each, node) for each in measures]})
            for exchange in evaluation.exchanges if protocol == "lp-dixit" else ():
                told = {key: value for key, value in asdict(exchange).items() if key != "explanation"}
                told["about"] = explanations[exchange.explanation]
                self._nodes.describe(node, {"hasExchange": self._nodes.new("VerifierExchange", told, node)})

    def turtle(self) -> str:
        return serialized(self._nodes.triples, RdfFormat.TURTLE)

    def json_ld(self) -> str:
        return serialized(self._nodes.triples, RdfFormat.JSON_LD, {})

    def to_rdflib(self) -> "rdflib.Graph":
        import rdflib

        return rdflib.Graph().parse(data=self.turtle(), format="turtle")

    def _activity(self, kind: str, settings: Any, more: Properties, identity: object = None) -> NamedNode:
        """`settings` is None for a run of another tool, of which nothing else is known."""
        is_ours = settings is not None
        described = {**self._context, **more, "settings": _json(settings or {})}
        described |= {"seed": settings.get("seed", 0), "prov:wasAssociatedWith": self._software} if is_ours else {}
        node = self._nodes.new(kind, described, identity)
        self._nodes.describe(node, {"prov:endedAtTime": datetime.now(UTC) if is_ours else None})
        return node

    def _method(self, name: str) -> NamedNode:
        known = _described("eo:ExplanationMethod")
        return known[name] if name in known else self._nodes.new("eo:ExplanationMethod", {"name": name or "unnamed"})

    def _explanation(self, e: Explanation, method: NamedNode, run: NamedNode) -> NamedNode:
        nodes = self._nodes
        predicted: Properties = {"statement": self._fact(e.prediction, e), "side": e.side, "rank": e.rank}
        properties: dict[str, Any] = {
            "explains": nodes.new("LinkPrediction", {**predicted, "prov:wasDerivedFrom": self._context.get("model")}),
            "method": method,
            "mode": e.mode,
            "prov:wasGeneratedBy": run,
            "conversionEntity": list(map(term_node, e.conversions)),
            "ratherThan": e.rather_than and term_node(e.rather_than),
        }
        if e.options is not None or e.verdict != "none":
            numbers = {"relevance": e.relevance, "confidence": e.confidence}
            properties |= {name: None if value is None else float(value) for name, value in numbers.items()}
            properties |= {"verdict": e.verdict, "relevanceCalls": e.relevance_calls}
        for change in e.facts:
            properties.setdefault(_CITES[change.edit], []).append(self._fact(change.triple, e))
        properties["hasGroup"] = [
            nodes.new(
                "FactGroup",
                {
                    "member": [self._fact(fact, e) for fact in group.facts],
                    "otherClass": list(map(term_node, group.classes)),
                },
            )
            for group in e.groups
        ]
        return nodes.new(f"{'Path' if e.paths else _KINDS[e.mode]}Explanation", properties)

    def _fact(self, triple: Triple, explanation: Explanation) -> NamedNode:
        if triple not in self._facts:
            terms = dict(zip(("rdf:subject", "rdf:predicate", "rdf:object"), map(term_node, triple), strict=True))
            label = " → ".join(explanation.labels.get(term) or local_name(term) for term in triple)
            self._facts[triple] = self._nodes.new("DescribedFact", {**terms, "rdfs:label": label})
            self._nodes.describe(self._facts[triple], {"rdf:type": iri("rdf:Statement")})
        return self._facts[triple]

    def _measure(self, measure: Measure, evaluation: NamedNode) -> NamedNode:
        low, high = measure.interval or (None, None)
        properties: Properties = {
            "metric": _described("kse:Metric")[measure.metric],
            "value": None if measure.value is None else float(measure.value),
            "lowerBound": low,
            "upperBound": high,
            "condition": measure.condition,
            "filter": measure.filter,
            "itemValues": _json(measure.items) if measure.items else None,
        }
        return self._nodes.new("QuantitativeMeasure", properties, evaluation)


def _json(value: object) -> str:
    return json.dumps(value, sort_keys=True, ensure_ascii=False)
