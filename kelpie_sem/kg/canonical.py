"""A form of some triples that depends neither on their order nor on the names of their blank nodes."""

from collections import defaultdict
from collections.abc import Collection, Mapping

from kelpie_sem.cache import digest
from kelpie_sem.kg.links import Link
from kelpie_sem.kg.vocabulary import BLANK, is_blank


def canonical(groups: Mapping[str, Collection[Link]]) -> dict[str, list[Link]]:
    """Return each group sorted, with its blank nodes named after what is said of them in all the groups."""
    names = _blank_names(groups)
    return {
        group: sorted((names.get(s, s), p, names.get(o, o)) for s, p, o in links) for group, links in groups.items()
    }


def _blank_names(groups: Mapping[str, Collection[Link]]) -> dict[str, str]:
    """Name each node after its neighbours' names, until that tells no more apart (Weisfeiler and Leman, 1968)."""
    around = defaultdict(list)
    for group, links in groups.items():
        for s, p, o in links:
            if is_blank(s):
                around[s].append((group, "to", p, o))
            if is_blank(o):
                around[o].append((group, "from", p, s))
    names = dict.fromkeys(around, BLANK)
    while True:
        finer = {
            node: BLANK + digest([names[node], sorted((*how, names.get(other, other)) for *how, other in steps)])
            for node, steps in around.items()
        }
        if len(set(finer.values())) == len(set(names.values())):
            return finer
        names = finer
