"""Explanations and evaluations as records in the evaluation ontology, with their provenance."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import asdict
from datetime import UTC, datetime
from typing import Any

from pyoxigraph import NamedNode, Triple
lazy import rdflib

from kelpie_sem.errors import check_type
from kelpie_sem.evaluation.measures import Evaluation, Measure
from kelpie_sem.explain.explanation import Explanation, explained_by
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.terms import term_node
from kelpie_sem.models.trained import TrainedModel, check_model
from kelpie_sem.records.comparison import Evaluated, comparison_properties
from kelpie_sem.records.explanations import ExplanationWriter
from kelpie_sem.records.nodes import Nodes, Properties, as_json, as_json_ld, as_turtle
from kelpie_sem.records.ontology import FORMAT, individuals_of, iri
from kelpie_sem.version import VERSION

_TRIPLES_A_PART = 20_000


class Records:
    """The records of one model on one graph. `name` labels the graph; by default its files do.

    Without a graph and a model, the records lack that part of their provenance.
    """

    def __init__(
        self, kg: KnowledgeGraph | None = None, model: TrainedModel | None = None, name: str | None = None
    ) -> None:
        self._model = model
        self._nodes = Nodes()
        self._software = self._nodes.new("prov:SoftwareAgent", {"name": "kelpie-sem", "version": VERSION})
        self._provenance = self._describe(kg, model, name) if kg and model else {}
        self._explanations = ExplanationWriter(self._nodes, self._provenance.get("model"))

    def add_explanations(self, explanations: Iterable[Explanation]) -> list[NamedNode]:
        return list(self._added(list(self._checked(list(explanations)))))

    def in_parts(self, explanations: Sequence[Explanation]) -> Iterator[list[Triple]]:
        """Yield all the records with those of the explanations, a part at a time, and keep none."""
        for _ in self._added(self._checked(explanations)):
            if len(self._nodes.triples) > _TRIPLES_A_PART:
                yield self._nodes.take()
        yield self._nodes.take()

    def add_evaluation(self, evaluation: Evaluation, **more: str | float | None) -> None:
        """Add an evaluation and the explanations that it judged. `more` are further properties of it."""
        check_type("evaluation", evaluation, Evaluation, "what Evaluator.evaluate returns")
        nodes = self._nodes
        explanations = self.add_explanations(evaluation.explanations)
        shared: Properties = {
            "evaluates": explanations,
            "method": [self._method(name) for name in sorted({each.method for each in evaluation.explanations})],
            "mode": sorted({each.mode for each in evaluation.explanations}),
            **comparison_properties(list(map(_evaluated, evaluation.explanations))),
        }
        for protocol, measures in evaluation.measures.items():
            own = {**shared, "protocol": individuals_of("EvaluationProtocol")[protocol]}
            node = self._activity("ExplanationEvaluation", evaluation.settings, own, identity=repr(measures))
            self._end(node)
            nodes.describe(node, {**more, "hasMeasure": [self._measure(each, node, explanations) for each in measures]})
            if protocol == "lp-dixit":
                for exchange in evaluation.exchanges:
                    told = asdict(exchange)
                    told["about"] = explanations[told.pop("explanation")]
                    nodes.describe(node, {"hasExchange": nodes.new("VerifierExchange", told, node)})

    def turtle(self) -> str:
        return as_turtle(self._nodes.triples)

    def json_ld(self) -> str:
        return as_json_ld(self._nodes.triples)

    def to_rdflib(self) -> rdflib.Graph:
        return rdflib.Graph().parse(data=self.turtle(), format="turtle")

    def _checked(self, explanations: Sequence[Explanation]) -> Iterable[Explanation]:
        return explained_by(self._model.identity, explanations) if self._model else explanations

    def _added(self, explanations: Iterable[Explanation]) -> Iterator[NamedNode]:
        runs: dict[str, NamedNode] = {}
        known_runs = []
        for each in explanations:
            method = self._method(each.method)
            run = as_json([each.method, each.options])
            if run not in runs:
                runs[run] = self._activity("Explaining", each.options, {"method": method})
                known_runs += [] if each.options is None else [runs[run]]
            yield self._explanations.add(each, method, runs[run])
        for node in known_runs:
            self._end(node)

    def _end(self, activity: NamedNode) -> None:
        self._nodes.describe(activity, {"prov:endedAtTime": datetime.now(UTC)})

    def _describe(self, kg: KnowledgeGraph, model: TrainedModel, name: str | None) -> dict[str, NamedNode]:
        check_model(model, kg)
        graph = self._nodes.new("KnowledgeGraph", {"hash": kg.fingerprint, "factCount": len(kg.facts)})
        self._nodes.describe(graph, {"rdfs:label": name or kg.name})
        described: Properties = {
            "name": model.settings.model,
            "settings": as_json(asdict(model.settings)),
            "seed": model.settings.seed,
            "prov:wasDerivedFrom": graph,
        }
        return {"graph": graph, "model": self._nodes.new("EmbeddingModel", described, model.weights_hash)}

    def _activity(self, kind: str, settings: Any, more: Properties, identity: object = None) -> NamedNode:
        """`settings` is None for a run of another tool, of which nothing else is known."""
        described = {"formatVersion": FORMAT, **self._provenance, **more, "settings": as_json(settings or {})}
        if settings is not None:
            described |= {"seed": settings.get("seed", 0), "prov:wasAssociatedWith": self._software}
        return self._nodes.new(kind, described, identity)

    def _method(self, name: str) -> NamedNode:
        known = individuals_of("eo:ExplanationMethod")
        return known[name] if name in known else self._nodes.new("eo:ExplanationMethod", {"name": name or "unnamed"})

    def _measure(self, measure: Measure, evaluation: NamedNode, explanations: Sequence[NamedNode]) -> NamedNode:
        low, high = measure.interval or (None, None)
        properties: Properties = {
            "metric": individuals_of("Metric")[measure.metric],
            "value": None if measure.value is None else float(measure.value),
            "lowerBound": low,
            "upperBound": high,
            "condition": measure.condition,
            "filter": measure.filter,
        }
        node = self._nodes.new("QuantitativeMeasure", properties, [evaluation, measure.items])
        items = []
        for number, (explanation, value) in enumerate(zip(explanations, measure.items, strict=False), 1):
            if value is not None:
                items.append(NamedNode(f"{node.value}-{number}"))
                self._nodes.describe(
                    items[-1], {"rdf:type": iri("Item"), "ofExplanation": explanation, "itemValue": value}
                )
        self._nodes.describe(node, {"hasItem": items})
        return node


def _evaluated(explanation: Explanation) -> Evaluated:
    s, p, o = (term_node(term).value for term in explanation.prediction)
    foil = explanation.rather_than and term_node(explanation.rather_than).value
    return Evaluated(s, p, o, explanation.side, foil, len(explanation.facts))
