"""Generate family trees whose ontology has chains, and test facts that each lack one premise.

python kgs/build_families.py FOLDER [--families 40] [--seed 0]
"""

import argparse
import itertools
import random
from collections import defaultdict
from pathlib import Path

BASE = "https://example.org/families/"
CHAINS = {
    "hasGrandparent": ("hasParent", "hasParent"),
    "hasAuntOrUncle": ("hasParent", "hasSibling"),
    "hasParentInLaw": ("hasSpouse", "hasParent"),
}
SYMMETRIC = ("hasSpouse", "hasSibling")
PREFIXES = f"@prefix : <{BASE}> .\n@prefix owl: <http://www.w3.org/2002/07/owl#> .\n"
SCHEMA = "".join(
    f":{name} owl:propertyChainAxiom ( :{first} :{second} ) .\n" for name, (first, second) in CHAINS.items()
)
SCHEMA += "".join(f":{name} a owl:SymmetricProperty, owl:IrreflexiveProperty .\n" for name in SYMMETRIC)
SCHEMA += ":hasParent a owl:AsymmetricProperty .\n"
TESTS_A_FAMILY = 3

Triple = tuple[str, str, str]


def family(name: str, draw: random.Random) -> set[Triple]:
    """Return who is whose parent, spouse and sibling, over four generations."""
    people = (f"{name}-{number}" for number in itertools.count())
    facts = set()
    generation = [next(people)]
    for _ in range(3):
        couples, generation = [(person, next(people)) for person in generation], []
        for couple in couples:
            children = [next(people) for _ in range(draw.randint(1, 3))]
            facts |= {(one, "hasSpouse", other) for one, other in itertools.permutations(couple)}
            facts |= {(one, "hasSibling", other) for one, other in itertools.permutations(children, 2)}
            facts |= {(child, "hasParent", parent) for child in children for parent in couple}
            generation += children
    return facts


def consequences(facts: set[Triple]) -> dict[Triple, tuple[Triple, Triple]]:
    by_subject = defaultdict(list)
    for fact in sorted(facts):
        by_subject[fact[:2]].append(fact)
    return {
        (first[0], name, second[2]): (first, second)
        for first in sorted(facts)
        for name, steps in CHAINS.items()
        if first[1] == steps[0]
        for second in by_subject[first[2], steps[1]]
    }


def forms(fact: Triple) -> set[Triple]:
    return {fact, fact[::-1]} if fact[1] in SYMMETRIC else {fact}


def generate(families: int, seed: int) -> tuple[set[Triple], dict[Triple, Triple]]:
    """Return the training facts, and each test fact with the premise that is hidden. Its other premise is stated."""
    draw = random.Random(seed)
    facts, hidden = set(), {}
    for number in range(families):
        own = family(f"f{number}", draw)
        entailed = consequences(own)
        facts |= own | set(entailed)
        used: set[Triple] = set()
        for test in draw.sample(sorted(entailed), TESTS_A_FAMILY):
            if used.isdisjoint(entailed[test]):
                used.update(*map(forms, entailed[test]))
                hidden[test] = draw.choice(entailed[test])
                facts -= {test, *forms(hidden[test])}
    return facts, hidden


def write(folder: Path, families: int = 40, seed: int = 0) -> None:
    facts, hidden = generate(families, seed)
    folder.mkdir(parents=True, exist_ok=True)
    for name, head, triples in (("families", SCHEMA, facts), ("families-test", "", hidden)):
        lines = (f":{s} :{p} :{o} .\n" for s, p, o in sorted(triples))
        (folder / f"{name}.ttl").write_text(PREFIXES + head + "".join(lines), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--families", type=int, default=40)
    parser.add_argument("--seed", type=int, default=0)
    write(**vars(parser.parse_args()))
