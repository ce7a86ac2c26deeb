"""Generate a graph whose rules are known, with test facts and their true explanations.

python kgs/build_towns.py FOLDER [--people 600] [--seed 0]

- A person is a citizen of the country of the town where they were born.
- A person works in the town where their employer is based.
- Hobbies and acquaintances are dealt at random, and explain nothing. A few are far more popular than the rest,
  so a large graph has hubs.
"""

import argparse
import json
from pathlib import Path

import numpy as np

BASE = "https://example.org/towns/"
SCHEMA = f"""\
@prefix : <{BASE}> .
@prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .

:Town rdfs:subClassOf :Place . :Country rdfs:subClassOf :Place .
[] a owl:AllDisjointClasses ; owl:members ( :Person :Town :Country :Company :Hobby ) .
:bornIn a owl:FunctionalProperty ; rdfs:domain :Person ; rdfs:range :Town .
:citizenOf a owl:FunctionalProperty ; rdfs:domain :Person ; rdfs:range :Country .
:townOf rdfs:domain :Town ; rdfs:range :Country .
:worksFor rdfs:domain :Person ; rdfs:range :Company .
:worksIn rdfs:domain :Person ; rdfs:range :Town .
:basedIn rdfs:domain :Company ; rdfs:range :Town .
:enjoys rdfs:domain :Person ; rdfs:range :Hobby .
:knows rdfs:domain :Person ; rdfs:range :Person .

"""
TEST_SHARE = 0.1

Triple = tuple[str, str, str]


def generate(people: int, seed: int, noise: int = 3) -> tuple[set[Triple], dict[Triple, list[Triple]]]:
    """Return the training facts, and each test fact with the two facts that it follows from."""
    random = np.random.default_rng(seed)
    towns, companies, hobbies = max(6, people // 30), max(6, people // 20), max(6, people // 60)
    country_of = {f"town{i}": f"country{i % max(3, towns // 3)}" for i in range(towns)}
    seat_of = {f"company{i}": f"town{random.integers(towns)}" for i in range(companies)}
    facts = {(town, "townOf", country) for town, country in country_of.items()}
    facts |= {(company, "basedIn", town) for company, town in seat_of.items()}
    truth = {}
    for number in range(people):
        person, town, company = (
            f"person{number}",
            f"town{random.integers(towns)}",
            f"company{random.integers(companies)}",
        )
        for relation, reasons in (
            ("citizenOf", [(person, "bornIn", town), (town, "townOf", country_of[town])]),
            ("worksIn", [(person, "worksFor", company), (company, "basedIn", seat_of[company])]),
        ):
            facts.add(reasons[0])
            if random.random() < TEST_SHARE:
                truth[person, relation, reasons[1][2]] = reasons
            else:
                facts.add((person, relation, reasons[1][2]))
        for turn, draw in enumerate((random.random(noise) ** 2).tolist()):
            relation, other = (
                ("knows", f"person{int(draw * people)}") if turn % 2 else ("enjoys", f"hobby{int(draw * hobbies)}")
            )
            if other != person:
                facts.add((person, relation, other))
    return facts, truth


def write(folder: Path, people: int = 600, seed: int = 0, noise: int = 3) -> None:
    facts, truth = generate(people, seed, noise)
    folder.mkdir(parents=True, exist_ok=True)
    for name, head, triples in (("towns", SCHEMA, facts), ("towns-test", SCHEMA.partition("\n")[0] + "\n", truth)):
        lines = (f":{s} :{p} :{o} .\n" for s, p, o in sorted(triples))
        (folder / f"{name}.ttl").write_text(head + "".join(lines), encoding="utf-8")
    entries = (
        {
            "triple": [BASE + term for term in fact],
            "explanations": [{"triples": [[BASE + t for t in each] for each in reasons]}],
        }
        for fact, reasons in truth.items()
    )
    (folder / "towns-truth.jsonl").write_text("".join(json.dumps(entry) + "\n" for entry in entries), encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--people", type=int, default=600)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--noise", type=int, default=3, help="random facts of each person")
    write(**vars(parser.parse_args()))
