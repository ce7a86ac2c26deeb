"""Running evaluation protocols on explanations."""

import logging
import os
import time
from collections.abc import Callable, Sequence
from functools import cached_property
from typing import Any

from kelpie_sem.errors import KelpieError, check_at_least, check_choice
from kelpie_sem.evaluation import counts
from kelpie_sem.evaluation.agreement import Truth, agreement, read_truth
from kelpie_sem.evaluation.claims import claims_of, is_unanswered
from kelpie_sem.evaluation.lp_dixit.prompts import PROMPTS, Prompter
from kelpie_sem.evaluation.lp_dixit.protocol import label_agreement, lp_dixit, validation_items
from kelpie_sem.evaluation.lp_dixit.verifiers import LocalVerifier, ServerVerifier, Verifier
from kelpie_sem.evaluation.measures import Evaluation, Exchange, Measure
from kelpie_sem.evaluation.retraining import Retrainer, minimality, retraining
from kelpie_sem.evaluation.stability import stability
from kelpie_sem.evaluation.verification import verified
from kelpie_sem.explain.explanation import Change, Explanation
from kelpie_sem.explain.options import Options
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact, rows_of
from kelpie_sem.models.scoring.ranking import rank_rows
from kelpie_sem.models.trained import TrainedModel
from kelpie_sem.semantics.labels import labels_for
from kelpie_sem.semantics.reasoner import Reasoner
from kelpie_sem.wording import count

PROTOCOLS = ("retraining", "minimality", "stability", "clarity", "cost", "support", "agreement", "lp-dixit")
VALIDATION = "lp-dixit-validation"  # it judges the verifier, and so takes no explanations

_RETRAINING = {"retraining", "minimality", "stability"}
_log = logging.getLogger(__name__)


class Evaluator:
    """Judges explanations of one model, by any method or tool.

    `truth` is a file of ground-truth explanations. LP-DIXIT asks the model `llm` on the server `llm_url`, or
    without a server a Hugging Face model on this machine.
    """

    def __init__(
        self,
        kg: KnowledgeGraph,
        model: TrainedModel,
        *,
        repeats: int = 1,
        seed: int = 0,
        truth: str | os.PathLike[str] | None = None,
        llm: str | Verifier | None = None,
        llm_url: str | None = None,
        prompt: str = "few-shot-constrained",
    ) -> None:
        check_at_least(1, repeats=repeats)
        check_at_least(0, seed=seed)
        model.check_graph(kg)
        self.kg, self.model, self._reasoner, self._seed = kg, model, Reasoner(kg), seed
        self._truth_file, self._llm, self._llm_url = truth, llm, llm_url
        self._prompt = check_choice("prompt", prompt, PROMPTS)
        self._prompter = Prompter(self._reasoner, model.network, prompt, seed)
        self.retrainer = Retrainer(self._reasoner, model, repeats, seed)

    def evaluate(self, explanations: Sequence[Explanation], *protocols: str) -> Evaluation:
        """Run the protocols; by default, retraining."""
        chosen = [check_choice("protocol", name, PROTOCOLS) for name in dict.fromkeys(protocols or ["retraining"])]
        judged = [each for each in explanations if not is_unanswered(each)]
        if skipped := len(explanations) - len(judged):
            _log.warning("Left out %s with an unknown term.", count(skipped, "prediction"))
        if not judged:
            raise KelpieError("There are no explanations to evaluate.")
        claims, exchanges = claims_of(self.kg, judged), list[Exchange]()

        def ask_verifier() -> list[Measure]:
            by_class = [bool(each.options and Options(**each.options).parts.quotient != "none") for each in judged]
            measures, asked = lp_dixit(self._prompter, self._verifier, claims, by_class)
            exchanges.extend(asked)
            return measures

        runs: dict[str, Callable[[], list[Measure]]] = {  # the quick ones first, since they may refuse
            "clarity": lambda: counts.clarity(self._reasoner, claims),
            "cost": lambda: counts.cost(judged),
            "support": lambda: counts.support(judged),
            "agreement": lambda: agreement(claims, self._truth),
            "lp-dixit": ask_verifier,
            "retraining": lambda: retraining(self.retrainer, claims),
            "minimality": lambda: minimality(self.retrainer, claims, self._seed),
            "stability": lambda: stability(self.retrainer, judged, claims),
        }
        measures, seconds = {}, {}
        for name in (name for name in runs if name in chosen):
            started = time.perf_counter()
            measures[name] = runs[name]()
            seconds[name] = time.perf_counter() - started
        return Evaluation(judged, {name: measures[name] for name in chosen}, self._settings(chosen), exchanges, seconds)

    def verify(self, explanations: Sequence[Explanation]) -> list[Explanation]:
        """Return the explanations with their `verification`, which costs a training for each."""
        return verified(self.retrainer, explanations)

    def validate_verifier(self, items: int = 100) -> Evaluation:
        """Test LP-DIXIT itself: does it label true explanations of first-ranked test facts as their scores do?"""
        kg = self.kg
        first = kg.test[rank_rows(self.model.network, rows_of(kg.test)[: len(kg.test)], kg.known)[0] == 1]
        claims, labels = validation_items(self._truth, [(s, p, o) for s, p, o in first.tolist()], items, self._seed)
        measures, exchanges = lp_dixit(self._prompter, self._verifier, claims, [False] * len(claims))
        explanations = []
        for claim in claims:
            triples = [kg.triple(fact) for fact in (claim.row.fact, *claim.edit.removed)]
            names = labels_for(self._reasoner, (term for triple in triples for term in triple))
            facts = tuple(Change(triple, "remove") for triple in triples[1:])
            explanations.append(Explanation(triples[0], claim.mode, facts, method="ground-truth", labels=names))
        results = {VALIDATION: label_agreement(labels, measures[0].items), "lp-dixit": measures}
        return Evaluation(explanations, results, self._settings(["lp-dixit"]), exchanges)

    def _settings(self, protocols: Sequence[str]) -> dict[str, Any]:
        settings: dict[str, Any] = {"seed": self._seed}
        if _RETRAINING.intersection(protocols):
            settings["repeats"] = len(self.retrainer.seeds)
        if "lp-dixit" in protocols:
            settings |= {"verifier": self._verifier.name, "prompt": self._prompt, "judgements": "model-labelled"}
        return settings

    @cached_property
    def _truth(self) -> dict[Fact, list[Truth]]:
        if self._truth_file is None:
            raise KelpieError("This protocol needs ground-truth explanations. Give them with --truth FILE.")
        return read_truth(self.kg, self._truth_file)

    @cached_property
    def _verifier(self) -> Verifier:
        if self._llm is not None and not isinstance(self._llm, str):
            return self._llm
        if self._llm_url:
            return ServerVerifier(self._llm_url, self._llm)
        return LocalVerifier(self._llm, self.model.network.entities.device.type)
