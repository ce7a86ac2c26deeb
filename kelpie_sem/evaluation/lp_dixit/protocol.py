"""LP-DIXIT (Barile, d'Amato and Fanizzi, 2025): an explanation is useful if it helps a language model guess
the link predictor's answer. All of its judgements are model-labelled.
"""

import contextlib
import hashlib
import json
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from kelpie_sem.errors import KelpieError
from kelpie_sem.evaluation.agreement import Truth
from kelpie_sem.evaluation.claims import Claim
from kelpie_sem.evaluation.lp_dixit.prompts import Prompter, is_match
from kelpie_sem.evaluation.lp_dixit.verifiers import Question, Reply, Verifier
from kelpie_sem.evaluation.measures import Exchange, Measure, mean_of
from kelpie_sem.kg.index import Fact, Row, as_array
from kelpie_sem.progress import progress
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.storage import cache_folder, write_atomically

_LABELS = {"helpful": 1, "neutral": 0, "harmful": -1}
_GIVE_UP_AFTER = 8  # failures, if no call has worked


def lp_dixit(
    prompter: Prompter, verifier: Verifier, claims: Sequence[Claim], by_class: Sequence[bool]
) -> tuple[list[Measure], list[Exchange]]:
    """Return the forward simulatability variation (FSV) with its counts, and every prompt and reply."""
    pairs = [prompter.questions(claim, grouped) for claim, grouped in zip(claims, by_class, strict=True)]
    questions = [question for pair in pairs for question in pair]
    exchanges = [
        Exchange(
            i // 2,
            bool(i % 2),
            json.dumps(question.messages, ensure_ascii=False),
            reply.text,
            None if reply.text is None else is_match(reply.text, question.answer),
            reply.probability,
        )
        for i, (question, reply) in enumerate(zip(questions, _replies(verifier, questions), strict=True))
    ]
    return fsv_measures(exchanges), exchanges


def fsv_measures(exchanges: Sequence[Exchange]) -> list[Measure]:
    """A prediction with a failed call counts as an error, and in nothing else."""
    right = np.array([each.correct for each in exchanges], dtype=float).reshape(-1, 2)
    right[np.isnan(right).any(1)] = np.nan
    before, after = right.T
    chances = np.array([each.probability for each in exchanges], dtype=float).reshape(-1, 2)
    counts = {name: after - before == label for name, label in _LABELS.items()}
    counts |= {"right_twice": before + after == 2, "wrong_twice": before + after == 0, "errors": np.isnan(before)}
    means = {"fsv": after - before, "before": before, "after": after, "probability_gain": chances[:, 1] - chances[:, 0]}
    return [
        *(mean_of(*each) for each in means.items()),
        *(Measure(name, int(hits.sum())) for name, hits in counts.items()),
    ]


def validation_items(
    truth: dict[Fact, list[Truth]], facts: Sequence[Fact], most: int, seed: int
) -> tuple[list[Claim], list[int]]:
    """Return true explanations of the facts as claims, each labelled -1, 0 or 1 by its score's tercile."""
    pairs = [(fact, each) for fact in facts for each in truth.get(fact, ())]
    if not pairs:
        raise KelpieError("The ground truth explains none of the test facts that the model ranks first.")
    low, high = np.quantile([each.score for options in truth.values() for each in options], [1 / 3, 2 / 3])
    chosen = [pairs[i] for i in np.sort(np.random.default_rng(seed).permutation(len(pairs))[:most])]
    labels = [1 if each.score > high or low == high == each.score else -int(each.score <= low) for _, each in chosen]
    return [Claim(Row.of(fact), "necessary", Edit(each.facts)) for fact, each in chosen], labels


def label_agreement(truth: Sequence[int], found: Sequence[float | None]) -> list[Measure]:
    """Compare FSV labels with true ones: accuracy, and precision, recall and F1 for each label."""
    true, said = as_array((t, int(f), 0) for t, f in zip(truth, found, strict=True) if f is not None).T[:2]
    measures, f1s, sizes = [], [], []
    for name, label in _LABELS.items():
        hits, claimed, present = (
            int(x.sum()) for x in ((true == label) & (said == label), said == label, true == label)
        )
        f1s.append(2 * hits / max(1, claimed + present))
        sizes.append(present)
        measures.append(Measure(f"precision_{name}", hits / claimed if claimed else None))
        measures += [Measure(f"recall_{name}", hits / present if present else None), Measure(f"f1_{name}", f1s[-1])]
    summary = [Measure("macro_f1", float(np.mean(f1s))), Measure("weighted_f1", float(np.average(f1s, weights=sizes)))]
    return [mean_of("accuracy", (true == said).astype(float)), *summary, *measures]


def _replies(verifier: Verifier, questions: Sequence[Question]) -> list[Reply]:
    """Ask each distinct question once, ever: a reply is cached as soon as it comes. A failure is not."""
    keys = [hashlib.sha256(json.dumps([verifier.identity, *question]).encode()).hexdigest() for question in questions]
    folder = cache_folder() / "replies"
    replies = {key: reply for key in keys if (reply := _cached(folder / f"{key}.json"))}
    missing = {key: question for key, question in zip(keys, questions, strict=True) if key not in replies}
    with progress(f"Asking {verifier.name}", len(missing)) as advance:
        for key, reply in zip(missing, verifier.ask(list(missing.values())), strict=True):
            replies[key] = reply
            advance(1)
            if reply.text is not None:
                with contextlib.suppress(OSError):
                    folder.mkdir(parents=True, exist_ok=True)
                    write_atomically(folder / f"{key}.json", json.dumps(reply).encode())
            elif len(replies) >= min(_GIVE_UP_AFTER, len(set(keys))) and all(r.text is None for r in replies.values()):
                raise KelpieError(
                    f"Every call of the verifier {verifier.name} failed. Check that its server is running."
                )
    return [replies[key] for key in keys]


def _cached(path: Path) -> Reply | None:
    try:
        return Reply(*json.loads(path.read_bytes()))
    except (OSError, ValueError, TypeError):
        return None
