"""Putting a method's parts together into the search for one prediction."""

import itertools
from collections import defaultdict
from collections.abc import Iterable, Sequence
from functools import cached_property

import numpy as np

from kelpie_sem.explain.candidates.hypotheses import TripleBuilder
from kelpie_sem.explain.candidates.prefilters import PreFilter
from kelpie_sem.explain.case import Case, Found, Search
from kelpie_sem.explain.explanation import Analogy, Path
from kelpie_sem.explain.methods import baselines
from kelpie_sem.explain.methods.adaptive import AdaptiveSearch
from kelpie_sem.explain.methods.builder import LARGEST, build
from kelpie_sem.explain.methods.paths import SIMILAR_ENTITIES, SIMILAR_RELATIONS, supported_paths
from kelpie_sem.explain.options import Options
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.neighbours import Neighbours
from kelpie_sem.models.scoring.ranking import keep_rivals, on, rank_among, score_all
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.semantics.quotient import group
from kelpie_sem.semantics.reasoner import Reasoner

_PATHS_KEPT = 20
_ANALOGIES_KEPT = 3
_ADAPTIVE_HYPOTHESES = 40
# A few facts hardly move a hub, so all relevances are alike, and the papers' rule would never leave a size.
_HUB, _HUB_VISITS = 1000, 32
_MOST_HYPOTHESES = 2000  # without a Pre-Filter


def _threshold(case: Case) -> float:
    """The papers' thresholds. Against a foil the rank is 1 or 2, so these just tell a change from none."""
    if case.foil is not None:
        return 1 if case.lowers else 0.5
    return 5 if case.lowers else 0.9


class Searches:
    """Starts searches. One that finds no candidate says why in the case's notes."""

    def __init__(self, reasoner: Reasoner, model: Model, options: Options) -> None:
        self._reasoner, self._kg, self._model = reasoner, reasoner.kg, model
        self._options, self._parts = options, options.parts
        self._prefilter = PreFilter(reasoner, self._parts.prefilter, options.semantic_score)
        self._excluded_facts = {self._kg.fact(triple) for triple in options.exclude_facts}
        self._excluded_relations = {self._kg.relations.find(name) for name in options.exclude_relations}

    def start(self, case: Case) -> Search:
        builders = {"adaptive": self._adaptive, "paths": self._paths, "random": self._random}
        builders |= {"data-poisoning": self._by_value, "criage": self._by_value}
        return builders.get(self._parts.builder, self._combinations)(case)

    def _adaptive(self, case: Case) -> Search:
        row, keep, stated = case.row, self._parts.keep, self._kg.stated
        pools = [(row.entity, self._own_facts(case, keep))]
        # A few facts fewer do nothing to a hub, so only a lesser answer's own facts are tried.
        if case.mode != "sufficient" and row.answer != row.entity and stated.degrees[row.answer] <= keep:
            pools.append((row.answer, list(self._allowed(row, stated.facts_about(row.answer)))))
        added = pools[0][1] if case.mode == "sufficient" else []
        if case.mode in {"improve", "worsen"}:
            pools.append((row.entity, added := self._hypotheses(case, min(keep, _ADAPTIVE_HYPOTHESES))))
        items: list[Sequence[Fact]] = []
        for end, facts in pools:
            by_neighbour = defaultdict(list)
            for fact in facts:
                by_neighbour[fact[0] + fact[2] - end].append(fact)
            items += [*zip(facts), *by_neighbour.values(), *group(self._reasoner, facts, self._parts.quotient, end)]
        of_answer = set(stated.facts_about(row.answer)) if stated.degrees[row.answer] <= keep else None

        def is_allowed(edit: Edit) -> bool:
            """An answer with no facts would not be in the graph at all, which explains nothing."""
            return self._is_consistent(edit) and not (of_answer and of_answer.issubset(edit.removed))

        search = AdaptiveSearch(map(frozenset, items), frozenset(added), self._options.max_facts, is_allowed)
        is_whole = case.lowers and len(pools[0][1]) == len(stated.facts_about(row.entity))
        found = yield from search.run(frozenset(pools[0][1] if is_whole else ()))
        if not found.trials:
            case.notes.append("There is no fact to cite.")
        is_popular = found.reason == "spread" and case.lowers and self._is_popular(case)
        return found._replace(reason="popularity") if is_popular else found

    def _is_popular(self, case: Case) -> bool:
        """Tell whether the average of the entities that ask this role gets the same answer."""
        model, row, (entities, roles) = self._model, case.row, self._kg.stated.queries.T
        average = model.entities[on(model, entities[roles == row.role])].mean(0, keepdim=True)
        ((_, scores),) = score_all(model, average, np.array([row.role]))
        target = scores[:, row.answer].clone()
        keep_rivals(model, scores, np.array([row]), self._kg.known, [case.also_known], foils=[case.foil])
        return int(rank_among(scores, target)) == 1

    def _combinations(self, case: Case) -> Search:
        options = self._options
        proposes = self._parts.candidates == "hypotheses"
        facts = self._hypotheses(case, self._parts.keep) if proposes else self._own_facts(case, self._parts.keep)
        if not facts:
            return Found()
        groups = group(self._reasoner, facts, self._parts.quotient, case.row.entity)
        cap = options.max_facts or len(facts)
        items = []
        for members in groups:
            # A group that can never be cited whole is split into its facts.
            is_whole = len(members) <= cap and (not proposes or self._reasoner.compatible(members))
            for part in [members] if is_whole else [(fact,) for fact in members]:
                items.append(Edit(added=part) if proposes else self._edit(case, part))
        threshold = _threshold(case) if options.threshold is None else options.threshold
        visits = _HUB_VISITS if self._kg.stated.degrees[case.row.entity] > _HUB else None
        largest = 1 if self._parts.builder == "singles" else LARGEST
        return (yield from build(items, threshold, case.random.random, largest, cap, self._is_consistent, visits))

    def _by_value(self, case: Case) -> Search:
        if self._parts.builder == "criage":
            kinds = (self._allowed(case.row, kind) for kind in baselines.criage_candidates(self._kg, case.row))
            facts = list(dict.fromkeys(fact for kind in kinds for fact in itertools.islice(kind, self._parts.keep)))
            if not facts:
                case.notes.append("Criage has no candidate: no fact has either end of the prediction as its object.")
                return Found()
            values = baselines.criage_values(self._kg, self._model, case.row, facts, case.conversions)
        elif facts := self._own_facts(case, self._parts.keep):
            values = baselines.poisoning_values(self._model, case.row, facts, case.conversions)
        else:
            return Found()
        best = sorted(range(len(facts)), key=lambda i: -values[i])[: 1 + self._options.alternative_count]
        return Found((yield [self._edit(case, [facts[i]]) for i in best]))

    def _random(self, case: Case) -> Search:
        pool = baselines.random_pool(self._kg, case.row, self._options.pool)
        shuffled = ((int(pool[i, 0]), int(pool[i, 1]), int(pool[i, 2])) for i in case.random.permutation(len(pool)))
        size = self._options.max_facts or int(case.random.integers(1, 3))
        if not (facts := sorted(itertools.islice(self._allowed(case.row, shuffled), size))):
            case.notes.append("The pool has no fact to draw.")
            return Found()
        return Found((yield [self._edit(case, facts)]))

    def _paths(self, case: Case) -> Search:
        row, rule, triple = case.row, self._options.support, self._kg.triple
        near = self._neighbours
        relations = [row.role // 2, *(other for other, _ in near.relations(row.role // 2, SIMILAR_RELATIONS))]
        subjects = [other for other, _ in near.entities(row.entity, SIMILAR_ENTITIES)]
        objects = None
        if rule != "free":
            objects = [other for other, _ in near.entities(row.answer, SIMILAR_ENTITIES)]
            objects += [row.answer] if rule == "same-object" else []
        found = [
            (walk, supports)
            for walk, supports in supported_paths(self._kg.stated, row, relations, subjects, objects)
            if len(list(self._allowed(row, walk.facts))) == len(walk.facts) <= (self._options.max_facts or 2)
        ]
        if not found:
            case.notes.append("No path of one or two facts to the answer has an analogous case in the graph.")
            return Found()
        paths: list[Path] = []
        for walk, supports in found:
            shown = supports[: _ANALOGIES_KEPT if len(paths) < _PATHS_KEPT else 0]
            ends = (Row(other.stops[0], row.role, other.stops[-1]).fact for other in shown)
            analogies = (Analogy(triple(e), tuple(map(triple, o.facts))) for e, o in zip(ends, shown, strict=True))
            paths.append(Path(walk.kind, tuple(map(triple, walk.facts)), len(supports), tuple(analogies)))
        trials = yield [Edit(walk.facts) for walk, _ in found[: 1 + self._options.alternative_count]]
        return Found(trials, tuple(paths))

    def _own_facts(self, case: Case, most: int) -> list[Fact]:
        facts = list(self._allowed(case.row, self._kg.stated.facts_about(case.row.entity)))
        if not facts:
            case.notes.append(
                "There is no fact to cite: all that the subject has are excluded, or the prediction itself."
            )
        return self._prefilter.keep(case.row, facts, most)

    def _hypotheses(self, case: Case, most: int) -> list[Fact]:
        proposed = self._triple_builder.propose(case.row, self._prefilter.costs(case.row))
        if case.adaptive:  # a rival that is stated leaves the ranking, which would widen the margin for nothing
            proposed = (fact for fact in proposed if not case.row.is_answered_by(fact))
        most = _MOST_HYPOTHESES if self._parts.prefilter == "none" else most
        if not (facts := list(itertools.islice(self._allowed(case.row, proposed), most))):
            case.notes.append(
                "There is no fact to propose: each link that the subject's classes allow is known or ruled out."
            )
        return facts

    def _allowed(self, row: Row, facts: Iterable[Fact]) -> Iterable[Fact]:
        """Leave out the prediction, which is never its own candidate, and what the user excludes."""
        for fact in facts:
            is_direct = row.is_linked_by(fact)
            is_excluded = fact in self._excluded_facts or fact[1] in self._excluded_relations
            if fact != row.fact and not is_excluded and (self._options.direct_links or not is_direct):
                yield fact

    def _is_consistent(self, edit: Edit) -> bool:
        """Hypotheses that are each possible may still exclude one another."""
        return self._options.goal == "sufficient" or self._reasoner.compatible(edit.added)

    @staticmethod
    def _edit(case: Case, facts: Sequence[Fact]) -> Edit:
        return Edit(added=tuple(facts)) if case.mode == "sufficient" else Edit(removed=tuple(facts))

    @cached_property
    def _triple_builder(self) -> TripleBuilder:
        return TripleBuilder(self._reasoner)

    @cached_property
    def _neighbours(self) -> Neighbours:
        options = self._options
        return Neighbours(
            self._reasoner, self._model, self._parts.similarity, options.semantic_score, options.clusters, options.seed
        )
