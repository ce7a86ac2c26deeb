"""Running evaluation protocols on explanations."""

import logging
import os
import time
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any

from kelpie_sem.errors import LARGEST_SEED, KelpieError, check_choice, check_range, member_of
from kelpie_sem.evaluation.agreement import Truth, agreement, read_truth
from kelpie_sem.evaluation.claims import claims_of
from kelpie_sem.evaluation.clarity import clarity
from kelpie_sem.evaluation.cost import cost
from kelpie_sem.evaluation.entailment import entailment
from kelpie_sem.evaluation.keep_only import keep_only
from kelpie_sem.evaluation.lp_dixit.local import LocalVerifier
from kelpie_sem.evaluation.lp_dixit.prompts import PROMPTS, Prompter
from kelpie_sem.evaluation.lp_dixit.protocol import lp_dixit
from kelpie_sem.evaluation.lp_dixit.server import ServerVerifier
from kelpie_sem.evaluation.lp_dixit.validation import label_agreement, validation_items
from kelpie_sem.evaluation.lp_dixit.verifier import Verifier
from kelpie_sem.evaluation.measures import Evaluation, Exchange, Measure
from kelpie_sem.evaluation.minimality import minimality
from kelpie_sem.evaluation.parts import Part, part_of
from kelpie_sem.evaluation.repeats import MOST_REPEATS, Repeats, retraining_seeds
from kelpie_sem.evaluation.retraining import retraining
from kelpie_sem.evaluation.stability import stability
from kelpie_sem.evaluation.support import support
from kelpie_sem.evaluation.verification import verified
from kelpie_sem.explain.explanation import Explanation, check_explained_by
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Fact
from kelpie_sem.models.base import Model
from kelpie_sem.models.trained import TrainedModel, check_model
from kelpie_sem.progress import labelled
from kelpie_sem.relevance.retraining import Retrain, Retraining
from kelpie_sem.semantics.reasoner import Reasoner, reasoner_for
from kelpie_sem.wording import count

PROTOCOLS = (
    "retraining",
    "keep-only",
    "minimality",
    "stability",
    "clarity",
    "cost",
    "support",
    "entailment",
    "agreement",
    "lp-dixit",
)
RETRAINING_PROTOCOLS = ("retraining", "keep-only", "minimality", "stability")  # these share their retrainings
VALIDATION = "lp-dixit-validation"  # it judges the verifier, and so takes no explanations

_log = logging.getLogger(__name__)


class Evaluator:
    """Judges explanations of one model, by any method or tool.

    A model from elsewhere needs `retrain(facts, seed)` for `verify` and the protocols that retrain; `controls` are
    networks that were already retrained with no edit, by seed. `truth` is a file of ground-truth explanations.
    LP-DIXIT asks the model `llm` on the server `llm_url`, or without a server a Hugging Face model on this machine.
    """

    def __init__(
        self,
        kg: KnowledgeGraph,
        model: TrainedModel,
        *,
        reasoner: Reasoner | str | None = None,
        repeats: int = 1,
        seed: int = 0,
        retrain: Retrain | None = None,
        controls: Mapping[int, Model] | None = None,
        truth: str | os.PathLike[str] | None = None,
        llm: str | Verifier | None = None,
        llm_url: str | None = None,
        prompt: str = "few-shot-constrained",
    ) -> None:
        check_range(1, MOST_REPEATS, repeats=repeats)
        check_range(0, LARGEST_SEED // 1000, seed=seed)
        check_model(model, kg)
        self.kg = kg
        self.model = model
        self.repeats = Repeats(
            [
                Retraining(kg, model, seed=own, retrain=retrain, unedited=(controls or {}).get(own))
                for own in retraining_seeds(model.settings.seed, seed, repeats)
            ]
        )
        self._reasoner = reasoner_for(kg, reasoner)
        self._seed = seed
        self._truth_file = truth
        self._llm = llm
        self._llm_url = llm_url
        self._prompt = check_choice("prompt", prompt, PROMPTS)
        self._prompter = Prompter(self._reasoner, model.network, prompt, seed)

    def evaluate(self, explanations: Sequence[Explanation], *protocols: str, judge: str = Part.EDIT) -> Evaluation:
        """Run the protocols; by default, retraining. They `judge` each edit, or its "reasons" or "first-reason"."""
        part = member_of(Part, "part to judge", judge)
        chosen = [check_choice("protocol", name, PROTOCOLS) for name in protocols or ["retraining"]]
        check_explained_by(self.model.identity, explanations)
        judged = [part_of(each, part) for each in explanations if not each.is_unanswered]
        if skipped := len(explanations) - len(judged):
            _log.warning("Left out %s with an unknown term.", count(skipped, "prediction"))
        if not judged:
            raise KelpieError("There are no explanations to evaluate.")
        claims = claims_of(self.kg, judged)
        exchanges: list[Exchange] = []

        def ask_verifier() -> list[Measure]:
            measures, asked = lp_dixit(self._prompter, self._verifier, judged, claims)
            exchanges.extend(asked)
            return measures

        runs: dict[str, Callable[[], list[Measure]]] = {  # the quick ones first, since they may refuse
            "clarity": lambda: clarity(self._reasoner, claims),
            "cost": lambda: cost(judged),
            "support": lambda: support(judged),
            "entailment": lambda: entailment(self._reasoner, judged),
            "agreement": lambda: agreement(claims, self._truth),
            "lp-dixit": ask_verifier,
            "retraining": lambda: retraining(self.repeats, self._reasoner, claims, self._seed),
            "keep-only": lambda: keep_only(self.repeats, self.kg, judged, claims, self._seed),
            "minimality": lambda: minimality(self.repeats, claims, self._seed),
            "stability": lambda: stability(self.repeats, self._reasoner, judged, claims),
        }
        measures = {}
        seconds = {}
        for name in filter(chosen.__contains__, runs):
            started = time.perf_counter()
            with labelled(name):
                measures[name] = runs[name]()
            seconds[name] = time.perf_counter() - started
        measures = {name: measures[name] for name in chosen}
        return Evaluation(judged, measures, self._settings(chosen), exchanges, seconds, self.kg.name)

    def verify(self, explanations: Sequence[Explanation]) -> list[Explanation]:
        """Return the explanations with their `verification`. Those that do not touch each other share a training."""
        check_explained_by(self.model.identity, explanations)
        return verified(self.repeats, self.kg, explanations)

    def validate_verifier(self, items: int = 100) -> Evaluation:
        """Test LP-DIXIT itself: does it label true explanations of first-ranked test facts as their scores do?"""
        check_range(1, items=items)
        explanations, labels = validation_items(self._reasoner, self.model.network, self._truth, items, self._seed)
        measures, exchanges = lp_dixit(self._prompter, self._verifier, explanations, claims_of(self.kg, explanations))
        results = {VALIDATION: label_agreement(labels, measures[0].items), "lp-dixit": measures}
        return Evaluation(explanations, results, self._settings(["lp-dixit"]), exchanges, graph=self.kg.name)

    def _settings(self, protocols: Sequence[str]) -> dict[str, Any]:
        settings: dict[str, Any] = {"seed": self._seed}
        if set(RETRAINING_PROTOCOLS).intersection(protocols):
            settings["repeats"] = len(self.repeats.retrainings)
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
