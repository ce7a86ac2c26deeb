"""An explanation as nodes of the evaluation ontology. Facts are described, never asserted."""

from collections import defaultdict
from collections.abc import Iterable

from pyoxigraph import NamedNode

from kelpie_sem.explain.explanation import EditKind, Explanation, Hypothesis, Verdict
from kelpie_sem.kg.names import local_name
from kelpie_sem.kg.terms import Triple, term_node
from kelpie_sem.reasons.reason import Reason
from kelpie_sem.records.nodes import Nodes, Properties, as_json
from kelpie_sem.records.ontology import iri
from kelpie_sem.relevance.question import Mode

_CLASSES = {
    Mode.NECESSARY: "NecessaryExplanation",
    Mode.SUFFICIENT: "SufficientExplanation",
    Mode.IMPROVE: "ImprovingExplanation",
    Mode.WORSEN: "WorseningExplanation",
    Mode.ENTAIL: "AbductiveExplanation",
}
_CITES = {EditKind.REMOVE: "removes", EditKind.ADD: "adds", EditKind.COPY: "copies", EditKind.PATH: "follows"}


class ExplanationWriter:
    """Adds explanations of one model to some nodes. Each fact is described once."""

    def __init__(self, nodes: Nodes, model: NamedNode | None) -> None:
        self._nodes = nodes
        self._model = model
        self._facts: dict[Triple, NamedNode] = {}

    def add(self, explanation: Explanation, method: NamedNode, run: NamedNode) -> NamedNode:
        of_foil = explanation.foil.because if explanation.foil else ()
        properties: Properties = {
            "truthProbability": explanation.probability,
            "explains": self._prediction(explanation),
            "method": method,
            "mode": explanation.mode,
            "prov:wasGeneratedBy": run,
            "ratherThan": explanation.rather_than and term_node(explanation.rather_than),
            "conversionEntity": list(map(term_node, explanation.conversions)),
            "note": list(explanation.notes),
            **self._citations(explanation),
            **self._estimate(explanation),
            "hasReason": [
                self._reason(each, number, explanation) for number, each in enumerate(explanation.because, 1)
            ],
            "hasFoilReason": [self._reason(each, number, explanation) for number, each in enumerate(of_foil, 1)],
            **self._enough(explanation),
            "hasHypothesis": [
                self._hypothesis(each, number, explanation) for number, each in enumerate(explanation.hypotheses, 1)
            ],
            "hasVerification": self._verification(explanation),
        }
        return self._nodes.new("PathExplanation" if explanation.paths else _CLASSES[explanation.mode], properties)

    def _prediction(self, explanation: Explanation) -> NamedNode:
        properties: Properties = {
            "statement": self._fact(explanation.prediction, explanation),
            "side": explanation.side,
            "rank": explanation.rank,
            "prov:wasDerivedFrom": self._model,
        }
        return self._nodes.new("LinkPrediction", properties)

    def _citations(self, explanation: Explanation) -> Properties:
        cited = defaultdict(list)
        for change in explanation.facts:
            fact = self._fact(change.triple, explanation)
            cited[_CITES[change.edit]].append(fact)
            if change.share is not None or change.marks:
                described: Properties = {"fact": fact, "share": change.share, "mark": list(change.marks)}
                cited["hasCitation"].append(self._nodes.new("Citation", described))
        for group in explanation.groups:
            members = [self._fact(fact, explanation) for fact in group.facts]
            described = {"member": members, "otherClass": list(map(term_node, group.classes))}
            cited["hasGroup"].append(self._nodes.new("FactGroup", described))
        return cited

    def _estimate(self, explanation: Explanation) -> Properties:
        if explanation.options is None and explanation.verdict == Verdict.NONE:  # another tool's, which gives none
            return {}
        after = explanation.after
        return {
            "verdict": explanation.verdict,
            "relevance": None if explanation.relevance is None else float(explanation.relevance),
            "confidence": None if explanation.confidence is None else float(explanation.confidence),
            "relevanceCalls": explanation.relevance_calls,
            "obstacle": explanation.reason,
            "rankAfter": after.rank if after else None,
            "rivalAfter": term_node(after.rival) if after and after.rival else None,
            "convertedEntity": list(map(term_node, explanation.converted)),
        }

    def _reason(self, reason: Reason, number: int, explanation: Explanation) -> NamedNode:
        def facts(triples: Iterable[Triple]) -> list[NamedNode]:
            return [self._fact(triple, explanation) for triple in triples]

        rule: Properties = {
            "rdfs:label": reason.rule,
            "kind": reason.kind,
            "concludes": term_node(explanation.prediction.predicate),
            "usesRelation": [term_node(fact.predicate) for fact in reason.facts],
            "hits": reason.hits,
            "cases": reason.cases,
            "sampled": reason.sampled,
            "baseRate": reason.base_rate,
        }
        described: Properties = {
            "position": number,
            "followsRule": self._nodes.new("Rule", rule),
            "weight": reason.weight,
            "proven": reason.proven,
            "groundedIn": facts(reason.facts),
            "alsoGroundedIn": facts(fact for other in reason.others for fact in other),
            "example": facts(reason.examples),
        }
        return self._nodes.new("Reason", described)

    def _hypothesis(self, hypothesis: Hypothesis, number: int, explanation: Explanation) -> NamedNode:
        stated = [fact for fact in hypothesis.proof.facts if fact not in hypothesis.facts]
        described: Properties = {
            "position": number,
            "supposes": [self._fact(fact, explanation) for fact in hypothesis.facts],
            "hypothesisProbability": hypothesis.probability,
            "provedWith": [self._fact(fact, explanation) for fact in stated],
            "usesAxiom": list(hypothesis.proof.sentences),
        }
        return self._nodes.new("Hypothesis", described)

    def _enough(self, explanation: Explanation) -> Properties:
        if not (enough := explanation.enough):
            return {}
        kept = [self._fact(triple, explanation) for triple in enough.facts]
        return {"keeps": kept, "enoughVerdict": enough.verdict, "enoughConfidence": enough.confidence}

    def _verification(self, explanation: Explanation) -> NamedNode | None:
        if not (checked := explanation.verification):
            return None
        ranks = {"uneditedRanks": as_json(checked.unedited), "editedRanks": as_json(checked.edited)}
        return self._nodes.new("Verification", {"holds": checked.holds, **ranks})

    def _fact(self, triple: Triple, explanation: Explanation) -> NamedNode:
        if triple not in self._facts:
            terms = dict(zip(("rdf:subject", "rdf:predicate", "rdf:object"), map(term_node, triple), strict=True))
            label = " → ".join(explanation.labels.get(term) or local_name(term) for term in triple)
            self._facts[triple] = self._nodes.new("DescribedFact", {**terms, "rdfs:label": label})
            self._nodes.describe(self._facts[triple], {"rdf:type": iri("rdf:Statement")})
        return self._facts[triple]
