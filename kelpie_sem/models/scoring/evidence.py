"""What speaks for a link that the graph lacks: the model, the rules, and the room that its two ends have for it."""

from functools import cached_property

import numpy as np

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import FactIndex, Ids, Row
from kelpie_sem.kg.roles import reciprocal
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.ranking import hide_known, on, score_queries
from kelpie_sem.rules.miner import Miner
from kelpie_sem.rules.traits import Traits

_LEAST_SHARE = -30  # as a log
_EDGE = 0.02  # keeps the log-odds of a rule's strength finite


class Evidence:
    """It rests on the training facts alone, and is the same from whichever end a link is asked for."""

    def __init__(self, kg: KnowledgeGraph, network: Model, miner: Miner | None = None) -> None:
        self.kg = kg
        self.network = network
        self._miner = miner or Miner(kg.stated)

    @cached_property
    def traits(self) -> Traits:
        return Traits(self.kg)

    def of(self, rows: Ids) -> dict[str, np.ndarray]:
        """Return each feature's value for each row."""
        stated = self.kg.stated
        reversed_rows = np.stack([rows[:, 2], reciprocal(rows[:, 1]), rows[:, 0]], 1)
        both = np.concatenate([rows, reversed_rows])
        shares = log_shares(self.network, both, stated).reshape(2, -1)  # (ends, rows)
        answer_counts = stated.answer_counts(both[:, 0], both[:, 1]).reshape(2, -1)
        strengths = np.array([self._strength(Row(*row)) for row in rows.tolist()])
        return {
            "shares": shares.sum(0),
            "mean_share": np.exp(shares.mean(0)),
            "room": self.traits.log_room(both).reshape(2, -1).sum(0),
            "answers": np.log1p(answer_counts).sum(0),
            "unanswered": (answer_counts == 0).sum(0),
            "rule": strengths,
            "rule_odds": np.log((strengths + _EDGE) / (1 - strengths + _EDGE)),
        }

    def _strength(self, row: Row) -> float:
        """Return that of the best rule, as mined from the end with fewer facts."""
        lighter = min(row, row.reversed, key=lambda each: (self.kg.stated.degrees[each.entity], each))
        return next((proposal.counts.strength for proposal in self._miner.proposals(lighter)), 0.0)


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
