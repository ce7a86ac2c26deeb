"""The one result type. Evaluation, text, JSON, RDF and HTML all read it."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, NamedTuple

from kelpie_sem.kg.graph import Triple
from kelpie_sem.semantics.proof import Entailment

if TYPE_CHECKING:
    import networkx as nx
    import rdflib


class Change(NamedTuple):
    """A fact of an explanation, and what is done with it.

    "remove" takes a stated fact out; "add" puts a hypothesis in; "copy" gives a fact of the subject to the
    conversion entities; "path" is a step from subject to object. `marks` warn that the fact "links-directly"
    the two ends, or "answers-query" itself.
    """

    triple: Triple
    edit: str
    marks: tuple[str, ...] = ()
    share: float | None = None  # of the effect


class Group(NamedTuple):
    """A quotient triple: facts that link one entity, by one relation, to entities of the same classes."""

    entity: str
    relation: str
    outgoing: bool  # whether the entity is the subject of the facts
    classes: tuple[str, ...]  # the most specific ones of the other ends
    edit: str
    facts: tuple[Triple, ...]


class Outcome(NamedTuple):
    """Where the answer stands for a mimic. All is None for a mimic that has no facts left."""

    rank: int | None
    margin: float | None
    rival: str | None  # the best other answer


class Alternative(NamedTuple):
    """Another candidate that the search tried."""

    facts: tuple[Change, ...]
    relevance: float
    accepted: bool


class Analogy(NamedTuple):
    """A stated fact like the prediction, and the path of the same pattern that joins its ends."""

    fact: Triple
    path: tuple[Triple, ...]


class Path(NamedTuple):
    """A path of one of CrossE's six types, the number of its supports, and the nearest few of them."""

    kind: int
    facts: tuple[Triple, ...]
    support: int
    analogies: tuple[Analogy, ...]


class Verification(NamedTuple):
    """The answer's ranks after real retrainings: one for each seed, and for each conversion entity."""

    unedited: tuple[int, ...]
    edited: tuple[int, ...]
    holds: bool  # whether the edit, and not the new seed, mostly changed first place


@dataclass(frozen=True)
class Explanation:
    """Why the model gives a prediction, or what would change it.

    The verdict is "accepted" if the edit makes the answer lose first place (necessary, worsen) or reach it
    (improve; sufficient, for most conversion entities), "best-effort" if no candidate does, and "none" if
    there is no candidate. `before` and `after` are estimates by post-training, and `confidence` is the chance
    that the effect holds after real retraining. Where the adaptive method finds no small explanation, `reason`
    is "seed", "popularity" or "spread".
    """

    prediction: Triple
    mode: str
    facts: tuple[Change, ...] = ()
    side: str = "object"
    rank: int | None = None
    score: float | None = None
    method: str = ""
    verdict: str = "none"
    relevance: float | None = None
    relevance_calls: int = 0
    confidence: float | None = None
    reason: str | None = None
    rather_than: str | None = None
    verification: Verification | None = None
    groups: tuple[Group, ...] = ()
    before: Outcome | None = None
    after: Outcome | None = None
    conversions: tuple[str, ...] = ()
    converted: tuple[str, ...] = ()  # the conversion entities for which the answer comes first
    alternatives: tuple[Alternative, ...] = ()
    paths: tuple[Path, ...] = ()
    entailment: Entailment | None = None
    subject_facts: int | None = None  # how many facts the entity that asks has
    also_known: tuple[str, ...] = ()  # entailed answers that were left out of the ranking
    options: Mapping[str, Any] | None = field(default=None, hash=False)  # those not at their defaults
    notes: tuple[str, ...] = ()
    labels: Mapping[str, str] = field(default_factory=dict, repr=False, hash=False)

    @property
    def asker(self) -> str:
        """The end of the prediction that was given, and whose facts explain it."""
        return self.prediction.subject if self.side == "object" else self.prediction.object

    @property
    def answer(self) -> str:
        return self.prediction.object if self.side == "object" else self.prediction.subject

    def label(self, term: str) -> str:
        return self.labels.get(term, term)

    def to_networkx(self) -> "nx.MultiDiGraph[str]":
        """Return the prediction and the facts as edges, keyed by relation, with their `edit` or "predicted"."""
        import networkx as nx

        graph: nx.MultiDiGraph[str] = nx.MultiDiGraph()
        for (s, p, o), edit, _, share in (Change(self.prediction, "predicted"), *self.facts):
            graph.add_nodes_from((end, {"label": self.label(end)}) for end in (s, o))
            graph.add_edge(s, o, p, label=self.label(p), edit=edit, **{} if share is None else {"share": share})
        return graph

    def to_rdflib(self) -> "rdflib.Graph":
        """Return the explanation in the evaluation ontology. `Records` adds the graph and the model to that."""
        from kelpie_sem.records.records import Records

        records = Records()
        records.add_explanations([self])
        return records.to_rdflib()

    def _repr_html_(self) -> str:
        from kelpie_sem.report.html import card_html

        return card_html(self)

    def __str__(self) -> str:
        from kelpie_sem.report.text import explanation_text

        return explanation_text(self)
