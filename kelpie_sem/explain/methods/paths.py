"""Path explanations: short paths from the asker to the answer, backed by analogous cases."""

from dataclasses import dataclass
from typing import ClassVar

from kelpie_sem.errors import check_choice, check_range
from kelpie_sem.explain.candidates.walks import crosse_type, supported_paths
from kelpie_sem.explain.context import Context
from kelpie_sem.explain.explanation import Analogy, Path
from kelpie_sem.explain.methods.base import Found, Method, Search
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Row
from kelpie_sem.kg.roles import relation_of
from kelpie_sem.models.scoring.neighbours import SIMILARITIES, Neighbours
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.relevance.question import Mode, Question
from kelpie_sem.rules.rule import Walk
from kelpie_sem.semantics.semantic_score import SCORES

SUPPORTS = ("same-object", "strict", "free")

_SIMILAR_RELATIONS = 5
_SIMILAR_ENTITIES = 10
_PATHS_WITH_ANALOGIES = 20
_ANALOGIES = 3


@dataclass(frozen=True)
class CrossEPaths(Method):
    """The path of one or two facts that the most entities like the asker have too (Zhang et al., 2019)."""

    prunes: ClassVar = False  # half a path is none

    similarity: str = "euclidean"
    semantic_score: str = "exact"
    support: str = "same-object"
    clusters: int = 1

    def check(self, mode: Mode) -> None:
        check_choice("similarity", self.similarity, SIMILARITIES)
        check_choice("semantic_score", self.semantic_score, SCORES)
        check_choice("support", self.support, SUPPORTS)
        check_range(1, clusters=self.clusters)

    @property
    def uses_classes(self) -> bool:
        return self.similarity == "semantic"

    def search(self, question: Question, context: Context) -> Search:
        def may_be_cited(walk: Walk) -> bool:
            is_short = context.max_facts is None or len(walk.facts) <= context.max_facts
            return is_short and tuple(context.allowed(walk.facts)) == walk.facts

        found = [(walk, supports) for walk, supports in self._supported(question.row, context) if may_be_cited(walk)]
        if not found:
            context.notes.append("No path of one or two facts to the answer has an analogous case in the graph.")
            return Found()
        paths = [
            _path(context.kg, question.row, walk, supports, _ANALOGIES if i < _PATHS_WITH_ANALOGIES else 0)
            for i, (walk, supports) in enumerate(found)
        ]
        trials = yield [Edit(removed=walk.facts) for walk, _ in found[: 1 + context.alternatives]]
        return Found(trials, paths)

    def _supported(self, row: Row, context: Context) -> list[tuple[Walk, list[Walk]]]:
        settings = (self.similarity, self.semantic_score, self.clusters, context.seed)
        near = context.shared(Neighbours, context.reasoner, context.network, *settings)
        relation = relation_of(row.role)
        relations = [relation, *(other for other, _ in near.relations(relation, _SIMILAR_RELATIONS))]
        askers = [other for other, _ in near.entities(row.entity, _SIMILAR_ENTITIES)]
        answers = None
        if self.support != "free":
            answers = [other for other, _ in near.entities(row.answer, _SIMILAR_ENTITIES)]
            if self.support == "same-object":
                answers.append(row.answer)
        return supported_paths(context.kg.stated, row, relations, askers, answers)


@dataclass(frozen=True)
class SemanticCrossEPaths(CrossEPaths):
    """The same, with likeness by the semantic cosine (d'Amato, Masella and Fanizzi, 2021)."""

    similarity: str = "semantic"


def _path(kg: KnowledgeGraph, row: Row, walk: Walk, supports: list[Walk], shown: int) -> Path:
    analogies = []
    for support in supports[:shown]:
        link = Row(support.stops[0], row.role, support.stops[-1])
        analogies.append(Analogy(kg.triple(link.fact), tuple(map(kg.triple, support.facts))))
    return Path(crosse_type(walk), tuple(map(kg.triple, walk.facts)), len(supports), tuple(analogies))
