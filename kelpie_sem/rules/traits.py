"""What entities of a kind usually have, and so how much room a query has for an answer that the graph lacks."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
lazy from scipy.sparse import csc_array, csr_array, hstack

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import Ids
from kelpie_sem.kg.roles import reciprocal

_USUAL = 0.1  # the share of some trait's entities that must have a role, for a query to be worth asking
_POSSIBLE = 0.01  # and likewise, for an entity to be worth scoring as an answer
_CLEARLY = 5  # entities of a trait that would have a role by chance, for it to tell that none has
_MOST_TRAITS = 128  # of one entity, since they are counted in pairs with its roles
_UNSEEN = 0.05  # added to the entities of a trait that have a role, so that no share is 0


class Traits:
    """An entity's traits are its stated classes, and the roles that it has an answer to."""

    def __init__(self, kg: KnowledgeGraph) -> None:
        self._stated = stated = kg.stated
        *tables, self._sizes, self._count_codes, self._queries_before = kg.shelf.arrays("traits", lambda: _counted(kg))
        self._traits = _table(tables[:3], stated.entity_count, len(self._sizes))
        self._with_role = _table(tables[3:], len(self._sizes), stated.role_count)  # how many entities have both
        shares = self._with_role.multiply(1 / self._sizes[:, None]).tocsr()
        self._usual = shares >= _USUAL
        self._possible = (shares >= _POSSIBLE).tocsc()

    @cached_property
    def _entities_by_trait(self) -> csc_array:
        return self._traits.tocsc()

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
        ends = self._queries_below(roles + 1, 0)
        as_many, more = (ends - self._queries_below(roles, n) for n in (counts, counts + 1))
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

    def _queries_below(self, roles: Ids, counts: Ids | int) -> np.ndarray:
        """Return how many queries have an earlier role, or this one and fewer answers."""
        codes = _count_code(roles, counts, self._stated.entity_count)
        return np.asarray(self._queries_before[self._count_codes.searchsorted(codes)])


def _count_code(roles: Ids, counts: Ids | int, entity_count: int) -> Ids:
    return roles * (entity_count + 2) + counts


def _table(parts: Sequence[np.ndarray], lines: int, columns: int) -> csr_array:
    return csr_array(tuple(parts), shape=(lines, columns))


def _counted(kg: KnowledgeGraph) -> list[np.ndarray]:
    """Return the parts of the tables (entities, traits) and (traits, roles), each trait's size, the codes of the
    numbers of answers that occur, and how many queries come before each of those.
    """
    stated = kg.stated
    queries, entity_count = stated.queries, stated.entity_count
    has_role = csr_array((np.ones(len(queries)), queries.T.astype(np.int32)), shape=(entity_count, stated.role_count))
    ids = kg.entities.ids
    typed = [(ids[s], name) for s, _, name in kg.types if s in ids]
    numbers = {name: number for number, name in enumerate(sorted({name for _, name in typed}))}
    members = np.array([[entity for entity, _ in typed], [numbers[name] for _, name in typed]], dtype=np.int32)
    has_class = csr_array((np.ones(len(typed)), members), shape=(entity_count, len(numbers)))
    has_class.data[:] = 1  # two names of one entity may each have had the class

    traits = _commonest(csr_array(hstack([has_role, has_class])))
    with_role = csr_array(traits.T @ has_role)
    counts = stated.answer_counts(*queries.T)
    codes, sizes = np.unique(_count_code(queries[:, 1], counts, entity_count), return_counts=True)
    parts = [traits.data > 0, traits.indices, traits.indptr, with_role.data, with_role.indices, with_role.indptr]
    return [*parts, traits.sum(axis=0) + 1, codes, np.append(0, np.cumsum(sizes))]


def _commonest(traits: csr_array) -> csr_array:
    """Leave each entity its commonest traits alone."""
    sizes = np.bincount(traits.indices, minlength=traits.shape[1])
    for entity in np.flatnonzero(np.diff(traits.indptr) > _MOST_TRAITS):
        own = slice(traits.indptr[entity], traits.indptr[entity + 1])
        traits.data[own][np.argsort(-sizes[traits.indices[own]], kind="stable")[_MOST_TRAITS:]] = 0
    traits.eliminate_zeros()
    return traits
