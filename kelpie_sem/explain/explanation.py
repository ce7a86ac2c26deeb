"""The one result type. It holds all that evaluation, text, JSON, RDF and HTML read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from enum import StrEnum
from typing import Any

lazy import networkx as nx
lazy import rdflib

from kelpie_sem.errors import KelpieError, check_type
from kelpie_sem.kg.roles import Side, ends
from kelpie_sem.kg.terms import Triple, rdflib_graph
from kelpie_sem.models.identity import ModelIdentity
from kelpie_sem.printing import Printable
from kelpie_sem.reasons.reason import Enough, Reason
from kelpie_sem.relevance.question import Mode
from kelpie_sem.semantics.proof import Entailment, Proof


class Verdict(StrEnum):
    """Whether the edit is likely to take the answer out of first place, or into it, after real retraining."""

    ACCEPTED = "accepted"
    BEST_EFFORT = "best-effort"  # no candidate is
    NONE = "none"  # there is no candidate


class EditKind(StrEnum):
    """What an explanation does with a fact."""

    REMOVE = "remove"  # takes a stated fact out
    ADD = "add"  # puts a hypothesis in
    COPY = "copy"  # gives a fact of the asker to the conversion entities
    PATH = "path"  # follows it from the asker to the answer; to judge the path, it is taken out


class Mark(StrEnum):
    """A warning that a fact all but restates the prediction."""

    LINKS_DIRECTLY = "links-directly"
    ANSWERS_QUERY = "answers-query"


class Obstacle(StrEnum):
    """Why there is no small edit that would change the answer."""

    SEED = "seed"  # retraining with no edit is as likely as not to change it
    POPULARITY = "popularity"  # the average entity gets the same answer
    SPREAD = "spread"  # the evidence is spread over many facts


@dataclass(frozen=True)
class Change:
    """A fact of an explanation, and what is done with it."""

    triple: Triple
    edit: EditKind
    marks: tuple[Mark, ...] = ()
    share: float | None = None  # of the effect


@dataclass(frozen=True)
class Group:
    """A quotient triple: facts that link one entity, by one relation, to entities of the same classes."""

    entity: str
    relation: str
    outgoing: bool  # whether the entity is the subject of the facts
    classes: tuple[str, ...]  # the most specific ones of the other ends
    edit: EditKind
    facts: tuple[Triple, ...]


@dataclass(frozen=True)
class Outcome:
    """Where the answer stands. There is no rank if an end of the prediction has no facts left."""

    rank: int | None = None
    margin: float | None = None
    rival: str | None = None  # the best other answer
    leaders: tuple[str, ...] = ()  # the best few other answers, in order


@dataclass(frozen=True)
class Alternative:
    """Another candidate that the search tried."""

    facts: tuple[Change, ...]
    relevance: float | None
    accepted: bool


@dataclass(frozen=True)
class Analogy:
    """A stated fact like the prediction, and the path of the same pattern that joins its ends."""

    fact: Triple
    path: tuple[Triple, ...]


@dataclass(frozen=True)
class Path:
    """A path of one of CrossE's six types, the number of its supports, and the nearest few of them."""

    kind: int
    facts: tuple[Triple, ...]
    support: int
    analogies: tuple[Analogy, ...]


@dataclass(frozen=True)
class Hypothesis:
    """Missing facts or types under which the ontology entails the prediction. The proof's facts include them."""

    facts: tuple[Triple, ...]
    probability: float | None  # that all are true
    proof: Proof


@dataclass(frozen=True)
class Verification:
    """The answer's ranks after real retrainings: one for each seed, and for each conversion entity."""

    unedited: tuple[int, ...]
    edited: tuple[int, ...]
    holds: bool  # whether the edit, and not the new seed, mostly changed first place


@dataclass(frozen=True)
class Surroundings:
    """A little of the graph around the prediction, for a reader who lacks it."""

    other_facts: tuple[Triple, ...] = ()  # some of the asker's that are not cited
    linked_to_answer: tuple[str, ...] = ()  # among the entities of those and of the cited facts
    analogous: tuple[Triple, ...] = ()  # entities like the asker that are stated to have this answer


@dataclass(frozen=True)
class Foil:
    """What speaks for the other answer of a contrastive question."""

    triple: Triple
    rank: int
    probability: float | None
    because: tuple[Reason, ...]


@dataclass(frozen=True)
class Explanation(Printable):
    """Why the model gives a prediction, and what would change it.

    `because` and `enough` are what the answer is based on. `facts` and `verdict` are about the edit that would
    change it. `before` is the model's own ranking. `after` and `relevance` are the engine's estimates, and are None
    for an edit that it cannot see. `confidence` is the chance that the effect holds after real retraining.
    """

    prediction: Triple
    mode: Mode
    facts: tuple[Change, ...] = ()
    side: Side = Side.OBJECT
    rank: int | None = None
    score: float | None = None
    method: str = ""
    verdict: Verdict = Verdict.NONE
    relevance: float | None = None
    relevance_calls: int = 0
    confidence: float | None = None
    reason: Obstacle | None = None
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
    surroundings: Surroundings = Surroundings()
    probability: float | None = None
    because: tuple[Reason, ...] = ()
    enough: Enough | None = None  # None if no reasons were sought
    foil: Foil | None = None
    hypotheses: tuple[Hypothesis, ...] = ()  # in the mode "entail": the one of `facts`, and the next best
    model: ModelIdentity | None = field(default=None, repr=False, compare=False)

    @property
    def asker(self) -> str:
        """The end of the prediction that was given, and whose facts explain it."""
        return self.prediction.subject if self.side == Side.OBJECT else self.prediction.object

    @property
    def answer(self) -> str:
        return self.prediction.object if self.side == Side.OBJECT else self.prediction.subject

    @property
    def is_unanswered(self) -> bool:
        """Whether this stands for a line with an unknown term, and so has only a note."""
        return self.rank is None and not self.facts and bool(self.notes)

    @property
    def is_estimated(self) -> bool:
        return any(each is not None for each in (self.relevance, self.after, self.confidence))

    def label(self, term: str) -> str:
        return self.labels.get(term, term)

    def kept_for(self, reason: Reason) -> list[Triple]:
        """Return the facts of the reason's further groundings that `enough` counts on."""
        kept = self.enough.facts if self.enough else ()
        return [fact for other in reason.others if other[0] in kept and other[0] != reason.facts[0] for fact in other]

    def of_foil(self) -> Explanation:
        """Return what speaks for the contrasted answer, as an explanation of its own."""
        if self.foil is None:
            raise KelpieError("This explanation is not of a contrastive question.")
        triple, rank, probability, because = self.foil.triple, self.foil.rank, self.foil.probability, self.foil.because
        return Explanation(
            triple, self.mode, side=self.side, rank=rank, probability=probability, because=because, labels=self.labels
        )

    def terms(self) -> Iterator[str]:
        """Yield every entity, relation and class that it mentions."""
        triples = [self.prediction, *self.surroundings.other_facts, *self.surroundings.analogous]
        for changes in (self.facts, *(other.facts for other in self.alternatives)):
            triples += [change.triple for change in changes]
        for path in self.paths:
            triples += path.facts
            triples += [triple for analogy in path.analogies for triple in (analogy.fact, *analogy.path)]
        for reason in (*self.because, *(self.foil.because if self.foil else ())):
            yield from reason.terms()
        for hypothesis in self.hypotheses:
            triples += hypothesis.proof.facts
        if self.entailment:
            triples += [*self.entailment.proof.facts, *self.entailment.proof.axioms]
        for terms in (*triples, *(group.classes for group in self.groups), self.conversions):
            yield from terms
        for outcome in filter(None, (self.before, self.after)):
            yield from outcome.leaders
        if self.rather_than is not None:
            yield self.rather_than

    def to_networkx(self, reasons: bool = False) -> nx.MultiDiGraph[str]:
        """Return the prediction and the edit's facts as edges, keyed by relation, with their `edit` or "predicted".

        The graph's own `because` holds the reasons. An edge that is a fact of one has its number, from 1, as
        `reason`, and its `weight`. With `reasons`, their other facts are edges too, whose `edit` is "none".
        """
        graph: nx.MultiDiGraph[str] = nx.MultiDiGraph(because=self.because, enough=self.enough)

        def add(triple: Triple, **data: object) -> None:
            graph.add_nodes_from((end, {"label": self.label(end)}) for end in ends(triple))
            given = {key: value for key, value in data.items() if value is not None}
            graph.add_edge(triple.subject, triple.object, triple.predicate, label=self.label(triple.predicate), **given)

        add(self.prediction, edit="predicted")
        for number, reason in reversed(list(enumerate(self.because, 1))):
            for triple in (*reason.facts, *self.kept_for(reason)):
                if reasons or any(change.triple == triple for change in self.facts):
                    add(triple, edit="none", reason=number, weight=reason.weight)
        for change in self.facts:
            add(change.triple, edit=str(change.edit), share=change.share)
        return graph

    def facts_to_rdflib(self) -> rdflib.Graph:
        """Return the cited facts themselves, ready to be taken from the user's own graph or added to it."""
        return rdflib_graph(change.triple for change in self.facts)


def check_explained_by(model: ModelIdentity, explanations: Sequence[Explanation]) -> None:
    list(explained_by(model, explanations))


def explained_by(model: ModelIdentity, explanations: Sequence[Explanation]) -> Iterator[Explanation]:
    """Yield the explanations, but refuse one that is known to be of another model."""
    check_type("explanations", explanations, Sequence, "a list of explanations")
    for explanation in explanations:
        check_type("Each explanation", explanation, Explanation, "a kelpie_sem.Explanation")
        if explanation.model and (difference := explanation.model.difference_from(model)):
            raise KelpieError(
                f"The explanations are of another model: {difference}. Give the one that was explained, as with "
                "--model DIR, and the same --valid."
            )
        yield explanation
