"""The Explainer: predictions go in, explanations come out."""

import logging
from collections.abc import Hashable, Iterable, Sequence
from dataclasses import replace
from typing import Any

import numpy as np

from kelpie_sem.errors import KelpieError, check_range
from kelpie_sem.explain.assembly import Assembly
from kelpie_sem.explain.candidates.conversions import with_conversions
from kelpie_sem.explain.choice import Choice, choose
from kelpie_sem.explain.context import Context
from kelpie_sem.explain.explanation import Explanation, Foil
from kelpie_sem.explain.methods.base import Method
from kelpie_sem.explain.options import Options
from kelpie_sem.explain.remarks import remarks
from kelpie_sem.explain.surroundings import surroundings_of
from kelpie_sem.explain.trials import Judge
from kelpie_sem.explain.what_if import WhatIf, edit_of, what_if
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Row, as_array
from kelpie_sem.kg.roles import Side
from kelpie_sem.kg.terms import Triple
from kelpie_sem.memory import exhaustion_as_error
from kelpie_sem.models.scoring.evidence import Evidence
from kelpie_sem.models.scoring.ranking import top_answers
from kelpie_sem.models.trained import TrainedModel, check_model
from kelpie_sem.predict.chances import Chances
from kelpie_sem.predict.new_links import MOST_LINKS, LinkFinder
from kelpie_sem.predict.sampling import sample_test_facts
from kelpie_sem.predict.scope import Rejected, Scope, note_if_reversed
from kelpie_sem.predict.showcase import suggestions
from kelpie_sem.printing import Tabular
from kelpie_sem.progress import Advance, progress
from kelpie_sem.reasons.finder import ReasonFinder
from kelpie_sem.relevance.backdrop import Backdrops
from kelpie_sem.relevance.confidence import EVEN
from kelpie_sem.relevance.driver import run_in_step
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.relevance.estimator import Estimator
from kelpie_sem.relevance.post_training.estimator import PostTraining
from kelpie_sem.relevance.question import Mode, Question
from kelpie_sem.relevance.standings import Standing
from kelpie_sem.rules.miner import Miner
from kelpie_sem.semantics.reasoner import Reasoner, reasoner_for

_SEARCHES_AT_ONCE = 128
_log = logging.getLogger(__name__)


class Explainer:
    """Explains the predictions of one model on one graph. The further keywords are those of `Options`.

    `estimator` says what edits would do; by default it is post-training. A term is a full IRI, a prefixed name,
    a local name or a label. `side` says which end was predicted. Threads may share an explainer.
    """

    def __init__(
        self,
        kg: KnowledgeGraph,
        model: TrainedModel,
        *,
        reasoner: Reasoner | str | None = None,
        estimator: Estimator | None = None,
        **keywords: Any,
    ) -> None:
        self.options = options = Options(**keywords)
        self.method = options.make_method()
        check_model(model, kg)
        self.method.check_model(model.settings.model, type(model.network))
        self.kg = kg
        self.model = model
        self.reasoner = reasoner_for(kg, reasoner)

        self._given_estimator = estimator
        if estimator is None:
            estimator = PostTraining(
                kg, model.network, steps=options.post_steps, exact=options.exact, seed=options.seed
            )
        elif options.post_steps or options.exact:
            raise KelpieError("post_steps and exact are settings of the default estimator, and another is given.")
        self.engine = RelevanceEngine(kg, model.network, estimator)
        self._evidence = Evidence(kg, model.network)
        miner = self._evidence.miner
        backdrops = Backdrops(kg, model.network, miner)
        self.judge = Judge(self.engine, model, backdrops, options.as_published and self.method.has_a_paper)

        self._foil = None if options.rather_than is None else kg.entity(options.rather_than)
        self._exclusions = options.exclusions(kg)
        self._restrictions = options.restrictions(self.reasoner)
        self._chances = Chances(self.reasoner, model.calibration, self._evidence)
        self._reason_finder = ReasonFinder(self.reasoner, model, self.engine, miner, options.reasons)
        self._tools: dict[Hashable, Any] = {(Miner, kg.stated): miner}
        self._stored_options = options.changed
        if self.reasoner.name != "builtin":
            self._stored_options["reasoner"] = self.reasoner.name

    def with_options(self, **keywords: Any) -> "Explainer":
        """Return an explainer that differs in these options, such as `exclude_relations`, to ask again."""
        options = vars(self.options.updated(**keywords))
        return Explainer(self.kg, self.model, reasoner=self.reasoner, estimator=self._given_estimator, **options)

    def explain(self, triple: Sequence[str], side: str = Side.OBJECT) -> Explanation:
        return self.explain_rows([self.kg.row(triple, side)])[0]

    def explain_all(self, triples: Iterable[Sequence[str]], side: str = Side.OBJECT) -> Tabular[Explanation]:
        """Explain many triples, much faster than one by one. One with an unknown term gets a note and no rank."""
        given = self.kg.rows(triples, side)
        explained = iter(self.explain_rows([each for each in given if isinstance(each, Row)]))

        def unanswered(triple: Triple, note: str) -> Explanation:
            options = self.options
            return Explanation(triple, options.chosen_mode, side=Side(side), method=options.method, notes=(note,))

        return Tabular(next(explained) if isinstance(each, Row) else unanswered(*each) for each in given)

    def explain_query(
        self, entity: str, relation: str, side: str = Side.OBJECT, *, among: str | None = None
    ) -> Explanation:
        """Explain the best new answer to (entity, relation, ?), or to (?, relation, entity) for the subject."""
        return self.explain_answers(entity, relation, 1, side, among=among)[0]

    def explain_answers(
        self,
        entity: str,
        relation: str,
        number: int,
        side: str = Side.OBJECT,
        *,
        among: str | None = None,
        rejected: Rejected = (),
    ) -> Tabular[Explanation]:
        """Explain the best few new answers to a query, out of all entities or those of the class `among`."""
        check_range(1, number=number)
        asker, role = self.kg.query(entity, relation, side)
        note_if_reversed(self.reasoner, self._evidence.traits, asker, role)
        scope = Scope.of(self.reasoner, among=among, rejected=rejected)
        most = number + 1 + len(scope.rejected)
        best = top_answers(self.model.network, asker, role, self.kg.known, most, scope.among)
        rows = [row for answer, _, _ in best if (row := Row(asker, role, answer)).fact not in scope.rejected]
        also_known = frozenset(row.answer for row in rows[:number] if row.answer == asker)
        if also_known:
            _log.info("One of the model's best answers is %s itself, which is left out of the ranking.", entity)
        if not (rows := [row for row in rows if row.answer != asker][:number]):
            raise KelpieError(f"Every entity is a known answer to this query about {entity} already.")
        return self.explain_rows(rows, [also_known] * len(rows))

    def explain_top(
        self,
        number: int = 5,
        side: str = Side.OBJECT,
        *,
        relation: str | None = None,
        about: str | None = None,
        among: str | None = None,
        min_probability: float | None = None,
        rejected: Rejected = (),
    ) -> Tabular[Explanation]:
        """Explain the best of `Predictor.new_links`, spread over relations. By default, none that is likely false.

        In the mode "improve" they are links that the model does not rank first, however likely.
        """
        check_range(1, MOST_LINKS, number=number)
        finder = LinkFinder(self.reasoner, self.model, self._evidence)
        finder.check_can_filter(min_probability)
        scope = Scope.of(self.reasoner, relation, about, among, rejected, side)
        first = self.options.chosen_mode is not Mode.IMPROVE
        least = min_probability if min_probability is not None else EVEN if first else 0
        suitable = tuple(each for each in range(len(self.kg.relations)) if self.method.suits(self.reasoner, each))
        links = finder.find(replace(scope, preferred=suitable), number).open
        found = suggestions(self.reasoner, self.model.network, links, scope, number, least, first)
        return self.explain_rows([each.row for each in found], [each.also_known for each in found])

    def what_if(
        self,
        triple: Sequence[str],
        without: Iterable[Sequence[str]] = (),
        given: Iterable[Sequence[str]] = (),
        side: str = Side.OBJECT,
    ) -> WhatIf:
        """Estimate where the answer would stand `without` some stated facts, and `given` some new ones."""
        row = self.kg.row(triple, side)
        return what_if(self.engine, self.judge, row, edit_of(self.kg, row, without, given), self.model.is_faithful)

    def sample(self, number: int, side: str = Side.OBJECT, *, relation: str | None = None) -> list[Triple]:
        """Draw test facts that suit the mode: ranked first, or not first for "improve"."""
        first = self.options.chosen_mode is not Mode.IMPROVE
        network, seed = self.model.network, self.options.seed
        return sample_test_facts(self.kg, network, number, side, first=first, seed=seed, relation=relation)

    @exhaustion_as_error()
    def explain_rows(self, rows: Sequence[Row], also_known: Sequence[frozenset[int]] = ()) -> Tabular[Explanation]:
        """Explain predictions that are given by ids, each with further answers to leave out of its ranking."""
        if any(row.answer == self._foil for row in rows):
            raise KelpieError(f"--rather-than needs another answer than the predicted one, {self.options.rather_than}.")
        questions = [
            Question(row, self.options.chosen_mode, self.options.filter, hidden, self._foil)
            for row, hidden in zip(rows, also_known or [frozenset()] * len(rows), strict=True)
        ]
        explanations = Tabular[Explanation]()
        with progress("Explaining", len(questions)) as advance:
            for start in range(0, len(questions), _SEARCHES_AT_ONCE):
                explanations += self._explain_together(questions[start : start + _SEARCHES_AT_ONCE], advance)
        return explanations

    def _explain_together(self, questions: list[Question], advance: Advance) -> list[Explanation]:
        standings = contests = self.engine.standings(questions)
        if self._foil is not None:
            standings = self.engine.standings([replace(question, foil=None) for question in questions])
        randoms = [np.random.default_rng([self.options.seed, *question.row]) for question in questions]
        if self.options.chosen_mode is Mode.SUFFICIENT:
            questions = with_conversions(self.engine, questions, self.options.conversions, randoms)
        contexts = list(map(self._context, questions, contests, randoms))
        choices = self._choices(contexts, advance)
        chances = self._chances.of([question.row for question in questions])
        explanations = list(map(self._explanation, contexts, standings, contests, chances, choices))
        if self.options.reasons:
            explanations = self._with_reasons(contexts, explanations)
        return [replace(each, labels=self.reasoner.label.all(each.terms())) for each in explanations]

    def _choices(self, contexts: list[Context], advance: Advance) -> list[Choice]:
        def run(method: Method, own: list[Context], advance: Advance) -> list[Choice]:
            searches = [choose(method, context, self.judge) for context in own]
            return run_in_step([context.question for context in own], searches, self.judge.trials, advance)

        successor = self.method.successor(self.options.chosen_mode)
        if successor is None or self.options.as_published or not self.model.is_faithful:
            return run(self.method, contexts, advance)
        for context in contexts:
            context.has_successor = not context.is_about_a_hub
        choices = run(self.method, contexts, lambda _searches: None)
        best = {i: choice.found.trials[0] for i, choice in enumerate(choices) if choice.found.trials}
        unsettled = [i for i, trial in best.items() if trial.is_open and not trial.accepted]
        unsettled = [i for i in unsettled if contexts[i].has_successor]
        advance(len(contexts) - len(unsettled))
        further = run(successor, [replace(contexts[i], start=best[i].facts, notes=[]) for i in unsettled], advance)
        for i, choice in zip(unsettled, further, strict=True):
            if choice.found.trials:
                choices[i] = choice._replace(calls=choices[i].calls + choice.calls)
        return choices

    def _context(self, question: Question, contest: Standing, random: np.random.Generator) -> Context:
        options = self.options
        return Context(
            question,
            self.reasoner,
            self.model.network,
            self._chances,
            random,
            exclusions=self._exclusions,
            seed=options.seed,
            max_facts=options.max_facts,
            alternatives=max(options.alternative_count, Context.alternatives),
            notes=list(remarks(self.reasoner, self.model, question, contest.rank, self.method.uses_classes)),
            tools=self._tools,
        )

    def _with_reasons(self, contexts: list[Context], explanations: list[Explanation]) -> list[Explanation]:
        questions = [context.question for context in contexts]
        restrictions = []
        for context in contexts:
            facts = self.method.facts_for_reasons(context)
            first_facts = None if facts is None else self.kg.index_of(as_array(facts))
            restrictions.append(replace(self._restrictions, first_facts=first_facts))
        found = self._reason_finder.find(questions, restrictions)
        explanations = [replace(each, **own._asdict()) for each, own in zip(explanations, found, strict=True)]
        return explanations if self._foil is None else self._with_foils(self._foil, questions, explanations)

    def _with_foils(self, foil: int, questions: list[Question], explanations: list[Explanation]) -> list[Explanation]:
        of_foils = [Question(each.row._replace(answer=foil), also_known=each.also_known) for each in questions]
        standings = self.engine.standings(of_foils)
        chances = self._chances.of([each.row for each in of_foils])
        found = self._reason_finder.find(of_foils, [self._restrictions] * len(of_foils))

        def with_foil(i: int) -> Explanation:
            explanation, standing = explanations[i], standings[i]
            # A prediction that is known is filtered out of the foil's ranking, but is its rival here.
            is_outranked = questions[i].row.fact in self.kg.known and (explanation.score or 0) >= standing.score
            triple = self.kg.triple(of_foils[i].row.fact)
            return replace(explanation, foil=Foil(triple, standing.rank + is_outranked, chances[i], found[i].because))

        return list(map(with_foil, range(len(questions))))

    def _explanation(
        self, context: Context, standing: Standing, contest: Standing, probability: float | None, choice: Choice
    ) -> Explanation:
        kg, question = self.kg, context.question
        row = question.row
        cited = choice.found.trials[0].facts if choice.found.trials else ()
        only_entailed = question.also_known.difference(kg.known.answers(row.entity, row.role).tolist())
        explanation = Explanation(
            prediction=kg.triple(row.fact),
            mode=question.mode,
            side=Side.of(row.role),
            rank=standing.rank,
            score=standing.score,
            probability=probability,
            rather_than=None if question.foil is None else kg.entities[question.foil],
            method=self.options.method,
            conversions=tuple(kg.entities[entity] for entity in question.conversions),
            entailment=self.reasoner.judge(row),
            subject_facts=kg.stated.fact_count(row.entity),
            also_known=tuple(kg.entities[entity] for entity in sorted(only_entailed)),
            options=dict(self._stored_options),
            notes=tuple(context.notes),
            surroundings=surroundings_of(kg, self.model.network, row, cited),
            model=self.model.identity,
        )
        assembly = Assembly(context, choice, self.method.quotient, self.judge.as_published)
        return assembly.onto(explanation, contest, self.options.alternative_count, self.model.is_faithful)
