"""The model's guesses at the links and types that a proof lacks."""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property

import numpy as np
import torch

from kelpie_sem.kg.index import Row, as_array
from kelpie_sem.models.base import Model
from kelpie_sem.models.scoring.neighbours import Neighbours
from kelpie_sem.models.scoring.ranking import hide_known, on, score_queries
from kelpie_sem.predict.chances import Chances
from kelpie_sem.semantics.abduction import Gap, Lead
from kelpie_sem.semantics.atoms import Atom, Edge, Member, Property, edge_of, role_for
from kelpie_sem.semantics.literals import Node
from kelpie_sem.semantics.reasoner import Reasoner

_MOST_ASKERS = 200  # of one gap
_CLOSING, _OPENING = 8, 3  # guesses for each relation, at a gap with two ends and with one
_NEIGHBOURS = 20


class Guesser:
    """The model knows no classes, so a type is as likely as it is common among the entity's nearest vectors."""

    def __init__(self, reasoner: Reasoner, network: Model, chances: Chances) -> None:
        self._reasoner = reasoner
        self._kg = reasoner.kg
        self._network = network
        self._chances = chances

    def guesses(self, leads: Iterator[Lead]) -> list[Atom]:
        """Return atoms about the graph's entities and relations, roughly the likeliest first."""
        appeal: dict[Atom, float] = {}
        for lead in leads:
            if isinstance(lead, Gap):
                for edge, share in self._links(lead):
                    appeal[edge] = max(share, appeal.get(edge, 0))
            elif lead.node in self._kg.entities.ids and lead not in appeal:
                appeal[lead] = self._of_type(lead)
        return sorted(appeal, key=lambda atom: -appeal[atom])

    def probabilities(self, atoms: Sequence[Atom]) -> dict[Atom, float]:
        edges = [atom for atom in atoms if isinstance(atom, Edge)]
        of_edges = self._chances.by_model(as_array(map(self.row, edges))).tolist()
        found: dict[Atom, float] = dict(zip(edges, of_edges, strict=True))
        return found | {atom: self._of_type(atom) for atom in atoms if isinstance(atom, Member)}

    def row(self, edge: Edge) -> Row:
        ids = self._kg.entities.ids
        return Row(ids[str(edge.source)], role_for(self._kg, edge.prop), ids[str(edge.target)])

    def _links(self, gap: Gap) -> Iterator[tuple[Edge, float]]:
        kg, network = self._kg, self._network
        askers, prop = self._ids(gap.sources), gap.prop
        answers = None if gap.targets is None else self._ids(gap.targets)
        if answers is not None and len(answers) < len(askers):
            askers, prop, answers = answers, prop.inverse, askers
        most = _OPENING if answers is None else _CLOSING
        columns = np.arange(len(kg.entities)) if answers is None else np.array(answers, dtype=np.int64)
        queries = as_array((asker, role, 0) for role in self._roles(prop) for asker in askers[:_MOST_ASKERS])
        shares = np.zeros((len(queries), min(len(columns), most)))
        picks = np.zeros(shares.shape, dtype=np.int64)
        for part, scores in score_queries(network, queries):
            hide_known(network, scores, queries[part], kg.stated)
            scores.scatter_(1, on(network, queries[part, :1]), -torch.inf)
            logs = scores.mul_(network.settings.post_scale).log_softmax(1).nan_to_num_(-math.inf, neginf=-math.inf)
            best = logs[:, on(network, columns)].topk(shares.shape[1])
            shares[part], picks[part] = best.values.cpu().numpy(), columns[best.indices.cpu().numpy()]
        for role in np.unique(queries[:, 1]).tolist():
            own = np.where(queries[:, 1:2] == role, shares, -np.inf)
            for cell in np.argsort(-own, axis=None, kind="stable")[:most]:
                if own.flat[cell] > -np.inf:
                    row = Row(int(queries[cell // own.shape[1], 0]), role, int(picks.flat[cell]))
                    yield edge_of(kg, row).forward, math.exp(own.flat[cell])

    def _ids(self, nodes: list[Node]) -> list[int]:
        ids = self._kg.entities.ids
        return [ids[node] for node in nodes if isinstance(node, str) and node in ids]

    def _roles(self, prop: Property) -> list[int]:
        lower = self._reasoner.closure.stated.sources(prop)
        return [role_for(self._kg, each) for each in lower if each.iri in self._kg.relations.ids]

    def _of_type(self, member: Member) -> float:
        entities = self._kg.entities
        near = self._neighbours.entities(entities.ids[str(member.node)], _NEIGHBOURS)
        hits = sum(self._reasoner.closure.is_in(entities[other], member.name) for other, _ in near)
        return (hits + 0.5) / (len(near) + 1)

    @cached_property
    def _neighbours(self) -> Neighbours:
        return Neighbours(self._reasoner, self._network, "cosine")
