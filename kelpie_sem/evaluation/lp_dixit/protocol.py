"""LP-DIXIT (Barile, d'Amato and Fanizzi, 2025): an explanation is useful if it helps a language model guess
the link predictor's answer. All of its judgements are model-labelled.
"""

import json
import logging
from collections import Counter
from collections.abc import Sequence

import numpy as np

from kelpie_sem.cache import Cache, digest
from kelpie_sem.errors import KelpieError
from kelpie_sem.evaluation.claims import Claim
from kelpie_sem.evaluation.lp_dixit.prompts import Prompter, is_match
from kelpie_sem.evaluation.lp_dixit.verifier import Prompt, Reply, Verifier
from kelpie_sem.evaluation.measures import Exchange, Measure, mean_of
from kelpie_sem.explain.explanation import Explanation
from kelpie_sem.explain.stored_options import options_behind
from kelpie_sem.progress import progress
from kelpie_sem.wording import count

LABELS = {"helpful": 1, "neutral": 0, "harmful": -1}

_GIVE_UP_AFTER = 8  # failures, if no call has worked
_log = logging.getLogger(__name__)


def lp_dixit(
    prompter: Prompter, verifier: Verifier, explanations: Sequence[Explanation], claims: Sequence[Claim]
) -> tuple[list[Measure], list[Exchange]]:
    """Return the forward simulatability variation (FSV) with its counts, and every prompt and reply."""
    prompts: list[Prompt] = []
    for explanation, claim in zip(explanations, claims, strict=True):
        by_class = explanation.options is not None and options_behind(explanation)[0].make_method().quotient != "none"
        prompts += prompter.prompts(claim, by_class)
    exchanges = []
    for i, (prompt, reply) in enumerate(zip(prompts, _replies(verifier, prompts), strict=True)):
        position, is_informed = divmod(i, 2)
        is_correct = None if reply.text is None else is_match(reply.text, prompt.answer)
        messages = json.dumps(prompt.messages, ensure_ascii=False)
        exchanges.append(Exchange(position, bool(is_informed), messages, reply.text, is_correct, reply.probability))
    return fsv_measures(exchanges), exchanges


def fsv_measures(exchanges: Sequence[Exchange]) -> list[Measure]:
    """A prediction with a failed call counts as an error, and in nothing else."""
    right = np.array([each.correct for each in exchanges], dtype=float).reshape(-1, 2)
    right[np.isnan(right).any(1)] = np.nan
    before, after = right.T
    chance_before, chance_after = np.array([each.probability for each in exchanges], dtype=float).reshape(-1, 2).T
    means = {"fsv": after - before, "before": before, "after": after, "probability_gain": chance_after - chance_before}
    counts = {name: after - before == label for name, label in LABELS.items()}
    counts |= {"right_twice": before + after == 2, "wrong_twice": before + after == 0, "errors": np.isnan(before)}
    return [
        *(mean_of(name, items) for name, items in means.items()),
        *(Measure(name, int(hits.sum())) for name, hits in counts.items()),
    ]


def _replies(verifier: Verifier, prompts: Sequence[Prompt]) -> list[Reply]:
    """Ask each distinct prompt once, ever: a reply is cached as soon as it comes. A failure is not."""
    cache = Cache()
    keys = [digest({"verifier": verifier.identity, "prompt": prompt}) for prompt in prompts]
    replies = {key: Reply(*kept) for key in keys if (kept := cache.read("replies", key))}
    missing = {key: prompt for key, prompt in zip(keys, prompts, strict=True) if key not in replies}
    failures: Counter[str] = Counter()
    with progress(f"Asking {verifier.name}", len(missing)) as advance:
        for key, reply in zip(missing, verifier.ask(list(missing.values())), strict=True):
            replies[key] = reply
            advance(1)
            if reply.text is not None:
                cache.write("replies", key, reply)
                continue
            failures[reply.failure] += 1
            if len(replies) == failures.total() >= min(_GIVE_UP_AFTER, len(missing)):
                raise KelpieError(f"Every call of the verifier {verifier.name} failed: {'; '.join(failures)}.")
    for failure, number in failures.items():
        _log.warning("%s of the verifier failed: %s.", count(number, "call"), failure)
    cache.trim()
    return [replies[key] for key in keys]
