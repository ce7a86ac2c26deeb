"""What speaks for a link that the graph lacks: the model, the rules, and the room that its two ends have for it."""

from functools import cached_property

import numpy as np

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import FactIndex, Ids, Row, reversed_rows
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import hide_known, on, score_queries
from kelpie_sem.rules.miner import Miner
from kelpie_sem.rules.traits import Traits

_LEAST_SHARE = -30  # as a log
_EDGE = 0.02  # keeps the log-odds of a rule's strength finite


class Evidence:
    """It rests on the training facts alone, and is the same from whichever end a link is asked for."""

    def __init__(self, kg: KnowledgeGraph, network: Model) -> None:
        self.kg = kg
        self.network = network
        self.miner = Miner(kg.stated)

    @cached_property
    def traits(self) -> Traits:
        return Traits(self.kg)

    def of(self, rows: Ids) -> dict[str, np.ndarray]:
        """Return each feature's value for each row."""
        shares = log_shares(self.network, np.concatenate([rows, reversed_rows(rows)]), self.kg.stated)
        strengths = np.array([self.miner.best_strength(Row(*row)) for row in rows.tolist()])
        return self.of_shares(shares.reshape(2, -1)) | self.of_ends(rows) | self.of_strengths(strengths)

    @staticmethod
    def of_shares(shares: np.ndarray) -> dict[str, np.ndarray]:
        """`shares` (ends, rows) are logs."""
        return {"shares": shares.sum(0), "mean_share": np.exp(shares.mean(0))}

    @staticmethod
    def of_strengths(strengths: np.ndarray) -> dict[str, np.ndarray]:
        return {"rule": strengths, "rule_odds": np.log((strengths + _EDGE) / (1 - strengths + _EDGE))}

    def of_ends(self, rows: Ids) -> dict[str, np.ndarray]:
        both = np.concatenate([rows, reversed_rows(rows)])
        answer_counts = self.kg.stated.answer_counts(both[:, 0], both[:, 1]).reshape(2, -1)
        return {
            "room": self.traits.log_room(both).reshape(2, -1).sum(0),
            "answers": np.log1p(answer_counts).sum(0),
            "unanswered": (answer_counts == 0).sum(0),
        }


def log_shares(network: Model, rows: Ids, known: FactIndex) -> np.ndarray:
    """Return the log of each answer's softmax share, among the answers that are not known."""
    shares = np.zeros(len(rows))
    for part, scores in score_queries(network, rows):
        answers = on(network, rows[part, 2:])
        own = scores.gather(1, answers)
        hide_known(network, scores, rows[part], known)
        logits = scores.scatter_(1, answers, own).mul_(network.settings.post_scale)
        shares[part] = (logits.gather(1, answers)[:, 0] - logits.logsumexp(1)).cpu().numpy()
    return shares.clip(_LEAST_SHARE, -1e-6)
