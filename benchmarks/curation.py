"""Whether the lists that a curator works through are worth the time.

python benchmarks/curation.py links GRAPH...      hidden facts among the first new links
python benchmarks/curation.py audit GRAPH...      planted errors among as many suspects
python benchmarks/curation.py suppose GRAPH...    the MRR of entities that are supposed, against retraining
"""

import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from graphs import GRAPHS

import kelpie_sem
from kelpie_sem.kg.index import as_array, both_rows, rows_of
from kelpie_sem.models.scoring.ranking import rank_rows
from kelpie_sem.models.training.held_out import hold_out

SEED = 41
LISTED = 50


def links(graph: str) -> None:
    """Hide a tenth of the linked pairs. Some of the other links are true too, so the share is a floor."""
    whole = kelpie_sem.load(*GRAPHS[graph].files)
    facts, hidden = hold_out(whole, seed=SEED, most=len(whole.facts))
    kg = whole.with_facts(facts)
    predictor = kelpie_sem.Predictor(kg, kelpie_sem.train(kg, fit_confidence=False))
    started = time.monotonic()
    found = predictor.new_links(2 * LISTED)
    seconds = time.monotonic() - started
    listed = as_array(kg.fact(each.triple) for each in found)
    is_hidden = kg.index_of(hidden).holds(rows_of(listed))
    unlinked = np.flatnonzero(~kg.stated.links(listed[:, 0], listed[:, 2]))[:LISTED]
    said = np.mean([found[i].probability for i in unlinked])
    print(
        f"{graph}: {is_hidden[unlinked].mean():.2f} of the first {len(unlinked)} whose ends are not linked "
        f"({said:.2f} said), {is_hidden[:LISTED].mean():.2f} of the first {LISTED}; {len(found)} in {seconds:.1f} s"
    )


def audit(graph: str) -> None:
    """Plant one false fact for fifty true ones, each with an object that is usual for its relation.

    Facts whose lighter end has under four are left out of the count, since nothing can be told of them.
    """
    whole = kelpie_sem.load(*GRAPHS[graph].files)
    random = np.random.default_rng(SEED)
    false = random.permutation(whole.facts)[: len(whole.facts) // 50]
    false[:, 2] = [random.choice(whole.facts[whole.facts[:, 1] == relation, 2]) for relation in false[:, 1]]
    false = false[~whole.stated.holds(rows_of(false)) & (false[:, 0] != false[:, 2])]
    kg = whole.with_facts(np.concatenate([whole.facts, false]))
    started = time.monotonic()
    found = kelpie_sem.audit(kg, number=8 * len(false))
    seconds = time.monotonic() - started

    listed = as_array(kg.fact(each.triple) for each in found)
    is_planted = kg.index_of(false).holds(rows_of(listed))
    planted_count = int((kg.stated.degrees[false[:, ::2]].min(1) >= 4).sum())
    counted = np.flatnonzero(kg.stated.degrees[listed[:, ::2]].min(1) >= 4)[:planted_count]
    said = np.mean([1 - found[i].probability for i in counted])
    print(
        f"{graph}: {is_planted[counted].mean():.2f} of {len(counted)} suspects ({said:.2f} said); with light ends, "
        f"{is_planted[: len(false)].mean():.2f} of {len(false)}; {len(found)} in {seconds:.0f} s"
    )


def suppose(graph: str) -> None:
    """Take entities out of the graph, give back two thirds of their facts, and rank the other third from their end."""
    whole = kelpie_sem.load(*GRAPHS[graph].files)
    random = np.random.default_rng(SEED)
    degrees = whole.stated.degrees
    entities = random.permutation(np.flatnonzero((degrees >= 4) & (degrees <= 100)))[: min(200, len(degrees) // 20)]
    is_new = np.isin(whole.facts[:, ::2], entities).any(1)
    ends = np.sort(whole.facts[:, ::2])
    pairs = np.unique(ends[:, 0] * len(degrees) + ends[:, 1], return_inverse=True)[1]
    is_asked = is_new & (random.random(pairs.max() + 1) < 1 / 3)[pairs]
    touches_the_rest = np.isin(whole.facts[:, ::2], whole.facts[~is_new][:, ::2]).any(1)
    is_rooted = np.isin(whole.facts[:, ::2], whole.facts[touches_the_rest & ~is_asked][:, ::2]).all(1)
    is_rooted &= np.isin(whole.facts[:, 1], whole.facts[~is_new, 1])
    with tempfile.TemporaryDirectory() as folder:
        old, new, asked = (Path(folder, f"{name}.tsv") for name in ("old", "new", "asked"))
        for path, chosen in ((old, ~is_new), (new, is_new & ~is_asked & is_rooted), (asked, is_asked)):
            path.write_text("".join("\t".join(whole.triple(fact)) + "\n" for fact in whole.facts[chosen]), "utf-8")
        before = kelpie_sem.load(old, test=asked)
        model = kelpie_sem.train(before, fit_confidence=False)
        started = time.monotonic()
        kg, supposed = kelpie_sem.suppose(before, model, new)
        seconds = time.monotonic() - started
    retrained = supposed.recipe(kg, seed=1).fit(kg.facts)
    rows = both_rows(kg.test)
    rows = rows[[kg.entities[entity] not in before.entities.ids for entity in rows[:, 0]]]
    ours, theirs = (np.mean(1 / rank_rows(each, rows, kg.known)[0]) for each in (supposed.network, retrained))
    number = len(kg.entities) - len(before.entities)
    print(
        f"{graph}: MRR {ours:.3f} against {theirs:.3f} ({ours / theirs:.0%}) over {len(rows)} facts; "
        f"{number} entities in {seconds:.2f} s"
    )


if __name__ == "__main__":
    part, *graphs = sys.argv[1:]
    for each_graph in graphs:
        {"links": links, "audit": audit, "suppose": suppose}[part](each_graph)
