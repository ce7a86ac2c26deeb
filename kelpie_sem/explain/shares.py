"""Each fact's share of an edit's effect."""

from collections.abc import Mapping

from kelpie_sem.kg.index import Fact

Facts = frozenset[Fact]


def subsets_for_shares(facts: Facts) -> list[Facts]:
    singles = [frozenset([fact]) for fact in sorted(facts)]
    return list(dict.fromkeys([facts, frozenset(), *singles, *(facts - single for single in singles)]))


def shares_of(facts: Facts, evidence: Mapping[Facts, float]) -> dict[Fact, float]:
    """A fact is worth what it does alone plus what it adds to all the others: two terms of its Shapley value."""
    worth = {}
    for fact in sorted(facts):
        alone = evidence[frozenset([fact])] - evidence[frozenset()]
        added_last = evidence[facts] - evidence[facts - {fact}]
        worth[fact] = max(0.0, alone + added_last)
    total = sum(worth.values())
    return {fact: value / total if total else 1 / len(facts) for fact, value in worth.items()}
