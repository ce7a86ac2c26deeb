"""What every embedding model provides."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from kelpie_sem.models.guidance import AxiomWeights, Guidance
from kelpie_sem.models.products import dot_products
from kelpie_sem.models.settings import Settings


class Model(nn.Module):
    """A model scores vectors, not ids: it makes a query of an entity and a role, and matches candidates to it.

    So a mimic is just one more vector, and no model needs a second class for post-training. Higher scores are better.
    `entities` has a row for each entity and `relations` one for each role; all that a model learns about one
    role is packed into that row. Weights that every role shares are ordinary torch parameters.
    """

    dot_product: ClassVar[bool] = True  # whether the score is the query's dot product with the candidate
    axiom_weights: ClassVar[AxiomWeights | None] = None  # set by a model that embeds classes and uses axioms
    warm_start: ClassVar[str | None] = None  # a simpler model, whose briefly trained entities this one starts from

    entities: Tensor
    relations: Tensor

    def __init__(self, entity_count: int, role_count: int, settings: Settings) -> None:
        super().__init__()
        self.settings = settings
        self.guidance = Guidance()
        self.register_buffer("entities", self.start(entity_count))
        self.register_buffer("relations", self.start_relations(role_count))

    @property
    def type_role(self) -> int:
        """The role of rdf:type, in a model that embeds classes. It is numbered after the graph's relations."""
        return len(self.relations) - 2

    @classmethod
    def adapt(cls, settings: Settings) -> Settings:
        """Change the defaults, which suit ComplEx on the graph at hand, to suit this model."""
        return settings

    def start(self, count: int, generator: torch.Generator | None = None) -> Tensor:
        """Return vectors for new entities, and so for mimics."""
        return torch.randn(count, self.settings.dim, generator=generator) * 1e-3

    def start_relations(self, count: int) -> Tensor:
        return self.start(count)

    def query(self, head: Tensor, relation: Tensor) -> Tensor:
        """Map entities and roles, of shapes (..., width) that broadcast, to queries."""
        raise NotImplementedError

    def match(self, queries: Tensor, candidates: Tensor, relation: Tensor) -> Tensor:
        """Score each of the queries (..., n, width) with each of the candidates (..., m, width): (..., n, m)."""
        return dot_products(queries, candidates)

    def match_each(self, queries: Tensor, candidates: Tensor, relation: Tensor) -> Tensor:
        """Score each query with its own candidate: (..., width) twice gives (...)."""
        return (queries * candidates).sum(-1)

    def score(self, head: Tensor, relation: Tensor, tail: Tensor) -> Tensor:
        return self.match_each(self.query(head, relation), tail, relation)

    def penalty(self, vectors: Tensor) -> Tensor:
        """Return the regulariser of each entity vector. This is N3 (Lacroix et al., 2018)."""
        return vectors.abs().pow(3).sum(-1)

    def relation_penalty(self, relations: Tensor) -> Tensor:
        return self.penalty(relations)


class Bilinear(Model):
    """A model whose query is the product of head and relation, coordinate by coordinate.

    Its score is linear in the head, which makes post-training about twice as fast.
    """

    def transposed(self, relation: Tensor) -> Tensor:
        """Return the relation that gives the same score with head and tail swapped."""
        return relation

    def diagonal(self, relation: Tensor) -> Tensor:
        """Return the weights w for which an entity e scores sum(w * e * e) as its own answer."""
        return self.query(torch.ones_like(relation), (relation + self.transposed(relation)) / 2)
