"""What entities of a kind usually have, and so how much room a query has for an answer that the graph lacks."""

from typing import TYPE_CHECKING

import numpy as np

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Ids
from kelpie_sem.kg.roles import reciprocal

if TYPE_CHECKING:
    from scipy.sparse import csr_array

_USUAL = 0.1  # the share of some trait's entities that must have a role, for a query to be worth asking
_POSSIBLE = 0.01  # and likewise, for an entity to be worth scoring as an answer
_CLEARLY = 5  # entities of a trait that would have a role by chance, for it to tell that none has
_MOST_TRAITS = 128  # of one entity, since they are counted in pairs with its roles
_UNSEEN = 0.05  # added to the entities of a trait that have a role, so that no share is 0


class Traits:
    """An entity's traits are its stated classes, and the roles that it has an answer to."""

    def __init__(self, kg: KnowledgeGraph) -> None:
        from scipy.sparse import csr_array, hstack

        self._stated = stated = kg.stated
        queries, entity_count = stated.queries, stated.entity_count
        has_role = csr_array((np.ones(len(queries)), queries.T), shape=(entity_count, stated.role_count))
        typed = sorted({(kg.entities.ids[s], name) for s, _, name in kg.types if s in kg.entities.ids})
        names, classes = np.unique([name for _, name in typed], return_inverse=True)
        members = np.array([entity for entity, _ in typed], dtype=np.int64)
        has_class = csr_array((np.ones(len(typed)), (members, classes)), shape=(entity_count, len(names)))

        self._traits = _commonest(csr_array(hstack([has_role, has_class])))  # (entities, traits)
        self._sizes: np.ndarray = self._traits.sum(axis=0) + 1
        self._with_role = csr_array(self._traits.T @ has_role)  # (traits, roles): how many entities have both
        shares = csr_array(self._with_role.multiply(1 / self._sizes[:, None]))
        self._usual = shares >= _USUAL
        self._possible = (shares >= _POSSIBLE).tocsc()
        self._entities_by_trait = self._traits.tocsc()
        self._answer_counts = np.sort(self._code(queries[:, 1], stated.answer_counts(*queries.T)))

    def usual_queries(self, entities: Ids) -> Ids:
        """Return the (entity, role) pairs in which the role is not rare for some trait of the entity."""
        lines, roles = (self._traits[entities] @ self._usual).nonzero()
        return np.stack([entities[lines], roles], 1)

    def possible_answers(self, role: int) -> Ids:
        """Return the entities with a trait whose entities are ever answers to the role."""
        is_possible = np.zeros(self._stated.entity_count, dtype=bool)
        is_possible[self._entities_by_trait[:, self._possible[:, [reciprocal(role)]].indices].indices] = True
        return np.flatnonzero(is_possible)

    def log_room(self, queries: Ids, without: Ids | int = 0) -> np.ndarray:
        """Return the log of a number that is in proportion to the answers which each query is expected to lack.

        Where most askers with n answers have no more, another one is unlikely (Good, 1953). For a query with
        none, it is the odds that entities of the same traits have the role at all. `without` so many of its own.
        """
        entities, roles = queries[:, 0], queries[:, 1]
        counts = self._stated.answer_counts(entities, roles) - without
        ends = self._answer_counts.searchsorted(self._code(roles + 1, 0))
        as_many, more = (ends - self._answer_counts.searchsorted(self._code(roles, n)) for n in (counts, counts + 1))
        further = (counts + 1) * (more + 0.5) / (as_many + 1)
        usual = self._share_with_role(entities, roles)
        return np.log(np.where(counts > 0, further, usual / (1 - usual)))

    def is_misplaced(self, entity: int, role: int) -> bool:
        """Tell whether the entity, which has the role, has a trait of many entities that hardly ever comes with it."""
        traits = self._traits[[entity]].indices
        others = self._with_role[traits, np.full(len(traits), role)] - 1
        expected = self._sizes[traits] * self._sizes[role] / self._stated.entity_count
        return bool(((expected >= _CLEARLY) & (others <= _POSSIBLE * expected)).any())

    def _share_with_role(self, entities: Ids, roles: Ids) -> np.ndarray:
        """Return the geometric mean over each entity's traits. So one that is never seen in the role counts much."""
        own = self._traits[entities]
        trait_counts = np.diff(own.indptr)
        shares = (self._with_role[own.indices, np.repeat(roles, trait_counts)] + _UNSEEN) / self._sizes[own.indices]
        return np.exp(np.add.reduceat(np.log(shares), own.indptr[:-1]) / trait_counts)

    def _code(self, roles: Ids, counts: Ids | int) -> Ids:
        return roles * (self._stated.entity_count + 2) + counts


def _commonest(traits: "csr_array") -> "csr_array":
    """Leave each entity its commonest traits alone."""
    sizes = np.bincount(traits.indices, minlength=traits.shape[1])
    for entity in np.flatnonzero(np.diff(traits.indptr) > _MOST_TRAITS):
        own = slice(traits.indptr[entity], traits.indptr[entity + 1])
        traits.data[own][np.argsort(-sizes[traits.indices[own]], kind="stable")[_MOST_TRAITS:]] = 0
    traits.eliminate_zeros()
    return traits
