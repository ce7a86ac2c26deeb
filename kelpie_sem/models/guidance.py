"""What an ontology tells a model, as tensors that are saved with it. Training and post-training both read it."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
import torch
from torch import Tensor, nn

from kelpie_sem.kg.index import Ids, spans


class AxiomWeights(NamedTuple):
    """How much each use of an axiom counts, where a stated fact counts 1."""

    derived_fact: float = 0  # a fact, restated by an inverse or equivalent property
    derived_type: float = 0  # a type, restated by an equivalent class
    subclass_margin: float = 0  # a class is nearer to its superclass than to a random class
    closeness: float = 0  # the distance between what an axiom equates or puts one under the other


class Guidance(nn.Module):
    """Empty for a model that takes no notice of the ontology.

    Classes are numbered after the entities, and rdf:type after the relations. A *kind* is a block of entities
    with the same classes; all classes share one more kind. A *doubt* is 0 for an answer that may be true, 1 for
    one outside the role's range, and 2 for one that is provably false.
    """

    equivalent_roles: Tensor  # (n, 2): a role, and another that the ontology equates with it
    types: Tensor  # (n, 2): an entity and its class, sorted
    type_weights: Tensor  # (n,)
    subclasses: Tensor  # (n, 2): a class, and its superclass or equivalent
    kinds: Tensor  # (entities and classes,)
    doubts: Tensor  # (roles, kinds)
    class_doubts: Tensor  # (kinds, classes)
    sole_lines: Tensor  # (roles,): the line of `sole_askers` for a role whose reciprocal is functional, else 0
    sole_askers: Tensor  # (lines, entities and classes): the only asker that may have this answer, or -1

    def __init__(self, tensors: Mapping[str, Tensor] | None = None) -> None:
        super().__init__()
        for name in Guidance.__annotations__:
            self.register_buffer(name, (tensors or {}).get(name, torch.zeros(0, dtype=torch.long)))

    @property
    def class_count(self) -> int:
        return self.class_doubts.shape[-1]

    def with_derived(self, rows: Ids, weight: float) -> tuple[Ids, Ids, np.ndarray]:
        """Return the rows with those that they derive; for each, the row that it came from; and its weight."""
        sources = np.arange(len(rows))
        weights = np.ones(len(rows), dtype=np.float32)
        if not weight or not len(self.equivalent_roles):
            return rows, sources, weights
        roles, equivalents = self.equivalent_roles.cpu().numpy().T
        starts = roles.searchsorted(rows[:, 1])
        origins, positions = spans(starts, roles.searchsorted(rows[:, 1] + 1) - starts)
        derived = np.stack([rows[origins, 0], equivalents[positions], rows[origins, 2]], 1)
        weights = np.pad(weights, (0, len(origins)), constant_values=weight)
        return np.concatenate([rows, derived]), np.concatenate([sources, origins]), weights

    def doubt(self, askers: Tensor, roles: Tensor, answers: Tensor) -> Tensor:
        """Return what to add to the logits of wrong answers; the arguments broadcast.

        Adding d to a negative's logit is the same as drawing it exp(d) times as often.
        """
        doubt = self.doubts[roles, self.kinds[answers]]
        sole = self.sole_askers[self.sole_lines[roles], answers]
        doubt = doubt.masked_fill((sole >= 0) & (sole != askers), 2)
        if self.class_count:
            classes = answers - (len(self.kinds) - self.class_count)
            is_typing = (roles == len(self.doubts) - 2) & (classes >= 0)
            doubt = torch.where(is_typing, self.class_doubts[self.kinds[askers], classes.clamp(min=0)], doubt)
        return doubt.float()
