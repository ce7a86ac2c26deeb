"""Making one entity of several names: those that owl:sameAs joins, and those of a table that only look alike."""

import logging
import unicodedata
from collections import Counter, defaultdict

import numpy as np

from kelpie_sem.kg.names import is_iri
from kelpie_sem.kg.roles import ENDS
from kelpie_sem.kg.sorting import Parts
from kelpie_sem.kg.vocabulary import SAME_AS, is_user_term
from kelpie_sem.wording import count, some_of

_log = logging.getLogger(__name__)


def merge_same_individuals(parts: Parts) -> None:
    """Of the names of one individual, the one with the most facts stands for all."""
    same = defaultdict(list)
    declared = [(s, o) for s, p, o in parts.schema if p == SAME_AS and is_user_term(s) and is_user_term(o)]
    for one, other in [*declared, *_look_alikes(parts)]:
        same[one].append(other)
        same[other].append(one)
    if not same:
        return
    facts = parts.facts
    uses = np.bincount(facts.ids[:, ENDS].ravel(), minlength=len(facts.terms)).tolist()
    degrees = Counter({term: number for term, number in zip(facts.terms, uses, strict=True) if term in same})
    aliases = parts.aliases
    for chosen in sorted(same, key=lambda name: (-degrees[name], name)):
        waiting = [chosen]
        while waiting:
            if (name := waiting.pop()) not in aliases:
                aliases[name] = chosen
                waiting += same[name]

    def standing_for(name: str) -> str:
        return aliases.get(name, name)

    parts.facts = facts.with_ends(standing_for).without_repeats()
    if merged := len(facts) - len(parts.facts):
        parts.left_out["facts that owl:sameAs makes duplicates"] += merged
    parts.blank_links = list(dict.fromkeys((standing_for(s), p, standing_for(o)) for s, p, o in parts.blank_links))
    parts.types = [(standing_for(s), p, o) for s, p, o in parts.types]
    parts.values = [
        value._replace(subject=aliases[value.subject]) if value.subject in aliases else value for value in parts.values
    ]


def _look_alikes(parts: Parts) -> list[tuple[str, str]]:
    """Return the pairs of names that differ only in how an accent or a space is coded. Such IRIs are only reported."""
    names = {*parts.facts.terms_in(*ENDS), *(s for s, _, _ in parts.types)}
    by_look: dict[str, set[str]] = defaultdict(set)
    for name in names:
        if not name.isascii():
            look = unicodedata.normalize("NFC", name).replace("\xa0", " ")
            by_look[look] |= {name, *([look] if look in names else [])}
    groups = [sorted(group) for _, group in sorted(by_look.items()) if len(group) > 1]
    of_iris, of_tables = ([group for group in groups if is_iri(group[0]) == wanted] for wanted in (True, False))
    for found, outcome in ((of_tables, "Each is read as one entity"), (of_iris, "Join them with owl:sameAs")):
        if found:
            spelt, examples = count(len(found), "name"), some_of([group[0] for group in found], 3)
            _log.warning("Two codings of an accent or a space are used for %s: %s. %s.", spelt, examples, outcome)
    return [(first, other) for first, *others in of_tables for other in others]
