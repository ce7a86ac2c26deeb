"""Finding entities by the words of their names."""

import bisect
import heapq
import re
import unicodedata
from collections import defaultdict

from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.names import local_name

_MARKS = re.compile("[\u0300-\u036f]")
_MOST_WORDS = 12  # of a query


def words_of(text: str) -> list[str]:
    return re.findall(r"[^\W_]+", _MARKS.sub("", unicodedata.normalize("NFKD", text)).casefold())


class Lookup:
    """Case and accents are ignored. A whole name goes first, then whole words, then their beginnings."""

    def __init__(self, kg: KnowledgeGraph) -> None:
        self._kg = kg
        self._with_word: dict[str, list[int]] = defaultdict(list)
        self._with_name: dict[str, list[int]] = defaultdict(list)
        for entity, term in enumerate(kg.entities.terms):
            names = {" ".join(words_of(name)) for name in (kg.names.label(term), *kg.names.labels.get(term, ()))}
            for name in names:
                self._with_name[name].append(entity)
            for word in {*words_of(local_name(term)), *" ".join(names).split()}:
                self._with_word[word].append(entity)
        self._words = sorted(self._with_word)

    def find(self, query: str, most: int) -> tuple[list[int], int]:
        """Return the best matches, of equal ones those with the most facts, and how many there are in all."""
        kg, words = self._kg, words_of(query)[:_MOST_WORDS]
        exact = set(self._with_name.get(" ".join(words), ()) if words else ())
        exact.update(kg.entities.ids[term] for term in kg.entities.matches(query))
        whole = set.intersection(*(set(self._with_word.get(word, ())) for word in words)) if words else set()
        found = exact.union(set.intersection(*map(self._beginning_with, words)) if words else ())
        degrees = kg.stated.degrees
        best = heapq.nsmallest(
            most, found, key=lambda each: (each not in exact, each not in whole, -degrees[each], each)
        )
        return best, len(found)

    def _beginning_with(self, start: str) -> set[int]:
        first, last = (bisect.bisect_left(self._words, bound) for bound in (start, start + "\U0010ffff"))
        return set().union(*map(self._with_word.__getitem__, self._words[first:last]))
