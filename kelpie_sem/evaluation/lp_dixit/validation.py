"""Judging the verifier itself, on true explanations whose quality people have scored."""

from collections.abc import Sequence

import numpy as np

from kelpie_sem.errors import KelpieError
from kelpie_sem.evaluation.agreement import Truth
from kelpie_sem.evaluation.lp_dixit.protocol import LABELS
from kelpie_sem.evaluation.measures import Measure, mean_of
from kelpie_sem.explain.explanation import Change, EditKind, Explanation
from kelpie_sem.kg.index import Fact, as_facts, rows_of
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import rank_rows
from kelpie_sem.relevance.question import Mode
from kelpie_sem.semantics.reasoner import Reasoner


def validation_items(
    reasoner: Reasoner, network: Model, truth: dict[Fact, list[Truth]], most: int, seed: int
) -> tuple[list[Explanation], list[int]]:
    """Return true explanations of first-ranked test facts, and the label of each one's score."""
    kg = reasoner.kg
    ranks, _ = rank_rows(network, rows_of(kg.test), kg.known)
    pairs = [(fact, each) for fact in as_facts(kg.test[ranks == 1]) for each in truth.get(fact, ())]
    if not pairs:
        raise KelpieError("The ground truth explains none of the test facts that the model ranks first.")
    chosen = [pairs[i] for i in np.sort(np.random.default_rng(seed).permutation(len(pairs))[:most])]
    explanations = []
    for fact, true in chosen:
        prediction, *cited = map(kg.triple, (fact, *true.facts))
        labels = reasoner.label.all(term for triple in (prediction, *cited) for term in triple)
        changes = tuple(Change(triple, EditKind.REMOVE) for triple in cited)
        explanations.append(Explanation(prediction, Mode.NECESSARY, changes, method="ground-truth", labels=labels))
    label_of = tercile_labels([each.score for options in truth.values() for each in options])
    return explanations, [label_of[true.score] for _, true in chosen]


def tercile_labels(scores: Sequence[float]) -> dict[float, int]:
    """Label each score -1, 0 or 1 by its tercile. Whatever the ties, the highest is 1, and a lower lowest -1."""
    low, high = np.quantile(scores, [1 / 3, 2 / 3])
    labels = {}
    for score in set(scores):
        if score > high:
            labels[score] = 1
        else:
            labels[score] = -1 if score <= low and score < high else 0
    labels[min(scores)] = -1
    labels[max(scores)] = 1
    return labels


def label_agreement(truth: Sequence[int], found: Sequence[float | None]) -> list[Measure]:
    """Compare FSV labels with true ones: accuracy, and precision, recall and F1 for each label."""
    pairs = [(true, label) for true, label in zip(truth, found, strict=False) if label is not None]
    if not pairs:
        raise KelpieError("The verifier failed on every item, so it cannot be validated.")
    true, said = np.array(pairs).T
    by_label = []
    f1s = []
    sizes = []
    for name, label in LABELS.items():
        hits = int(np.sum((true == label) & (said == label)))
        claimed = int(np.sum(said == label))
        present = int(np.sum(true == label))
        f1s.append(2 * hits / max(1, claimed + present))
        sizes.append(present)
        by_label += [
            Measure(f"precision_{name}", hits / claimed if claimed else None),
            Measure(f"recall_{name}", hits / present if present else None),
            Measure(f"f1_{name}", f1s[-1]),
        ]
    return [
        mean_of("accuracy", [None if label is None else own == label for own, label in zip(truth, found, strict=True)]),
        Measure("macro_f1", float(np.mean(f1s))),
        Measure("weighted_f1", float(np.average(f1s, weights=sizes))),
        *by_label,
    ]
