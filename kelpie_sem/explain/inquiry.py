"""From predictions that are given by ids to their explanations: the searches, the reasons and the standings."""

from collections.abc import Hashable
from dataclasses import replace
from typing import Any

import numpy as np

from kelpie_sem.errors import KelpieError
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
from kelpie_sem.kg.index import as_array
from kelpie_sem.kg.roles import Side
from kelpie_sem.models.scoring.evidence import Evidence
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.predict.chances import Chances
from kelpie_sem.predict.pending import AT_ONCE, Answerer, Unanswerable
from kelpie_sem.predict.showcase import Suggestion
from kelpie_sem.progress import Advance
from kelpie_sem.reasons.finder import ReasonFinder
from kelpie_sem.relevance.backdrop import Backdrops
from kelpie_sem.relevance.driver import run_in_step
from kelpie_sem.relevance.engine import RelevanceEngine
from kelpie_sem.relevance.estimator import Estimator
from kelpie_sem.relevance.post_training.estimator import PostTraining
from kelpie_sem.relevance.question import Mode, Question
from kelpie_sem.relevance.standings import Standing
from kelpie_sem.rules.miner import Miner
from kelpie_sem.semantics.reasoner import Reasoner


class Inquiry(Answerer[Suggestion, Explanation]):
    item_type = Explanation
    part_size = AT_ONCE
    doing = "Explaining"

    def __init__(self, reasoner: Reasoner, model: TrainedModel, options: Options, estimator: Estimator | None) -> None:
        self.kg = kg = reasoner.kg
        self.reasoner = reasoner
        self.model = model
        self.options = options
        self.keywords = {"options": options, "estimator": estimator}
        self.method = options.make_method()
        self.method.check_model(model.settings.model, type(model.network))

        if estimator is not None and (options.post_steps or options.exact):
            raise KelpieError("post_steps and exact are settings of the default estimator, and another is given.")
        self._given_estimator = estimator
        self.evidence = Evidence(kg, model.network)
        self._renew_engine()

        self.foil = None if options.rather_than is None else kg.entity(options.rather_than)
        self._exclusions = options.exclusions(kg)
        self._restrictions = options.restrictions(reasoner)
        self._chances = Chances(reasoner, model.calibration, self.evidence)
        self._tools: dict[Hashable, Any] = {(Miner, kg.stated): self.evidence.miner}
        self._stored_options = options.changed
        if reasoner.name != "builtin":
            self._stored_options["reasoner"] = reasoner.name

    def identity(self) -> object | None:
        code = self.options.own_code
        is_known = code is not None and self._given_estimator is None
        return [self.options.changed, code] if is_known else None

    def _renew_engine(self) -> None:
        """An engine remembers scores, whose rounding depends on their batch. With a new one for each batch, a list
        comes out the same wherever it was interrupted, and however it was shared out.
        """
        kg, network, options, miner = self.kg, self.model.network, self.options, self.evidence.miner
        estimator = self._given_estimator
        if estimator is None:
            estimator = PostTraining(kg, network, steps=options.post_steps, exact=options.exact, seed=options.seed)
        self.engine = RelevanceEngine(kg, network, estimator)
        as_published = options.as_published and self.method.has_a_paper
        self.judge = Judge(self.engine, self.model, Backdrops(kg, network, miner), as_published)
        self._reason_finder = ReasonFinder(self.reasoner, self.model, self.engine, miner, options.reasons)

    def _unanswered(self, unknown: Unanswerable) -> Explanation:
        mode, method = self.options.chosen_mode, self.options.method
        return Explanation(unknown.triple, mode, side=unknown.side, method=method, notes=(unknown.reason,))

    def _answer_together(self, asked: list[Suggestion], advance: Advance) -> list[Explanation]:
        self._renew_engine()
        mode, rivals = self.options.chosen_mode, self.options.filter
        questions = [Question(row, mode, rivals, also_known, self.foil) for row, also_known in asked]
        standings = contests = self.engine.standings(questions)
        if self.foil is not None:
            standings = self.engine.standings([replace(question, foil=None) for question in questions])
        randoms = [np.random.default_rng([self.options.seed, *question.row]) for question in questions]
        if self.options.chosen_mode is Mode.SUFFICIENT:
            questions = with_conversions(self.engine, questions, self.options.conversions, randoms)
        contexts = list(map(self._context, questions, contests, randoms, strict=True))
        choices = self._choices(contexts, advance)
        chances = self._chances.of([question.row for question in questions])
        explanations = list(map(self._explanation, contexts, standings, contests, chances, choices, strict=True))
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
        return explanations if self.foil is None else self._with_foils(self.foil, questions, explanations)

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
