"""Names for people: the label that a term is shown by, and the term that a typed name means."""

import difflib
import itertools
import re
import unicodedata
from collections import defaultdict
from collections.abc import Collection, Iterable, Mapping
from functools import cached_property
from urllib.parse import unquote

from kelpie_sem.errors import KelpieError
from kelpie_sem.kg.statements import Value
from kelpie_sem.kg.vocabulary import LABEL, PREF_LABEL, PREFIXES
from kelpie_sem.wording import some_of

_IRI = re.compile(r"[A-Za-z][\w+.-]*:/|urn:")


_NAMING = {
    "name": 2,
    "hasname": 2,
    "label": 3,
    "preflabel": 3,
    "fullname": 3,
    "displayname": 3,
    "title": 4,
    "hastitle": 4,
    "headline": 4,
}


def is_iri(term: str) -> bool:
    return bool(_IRI.match(term))


def local_name(term: str) -> str:
    """Return the last part of an IRI. A name from a table is all local."""
    if not is_iri(term):
        return term
    if "/resource/" in term and "dbpedia.org" in term:  # AC/DC is one name
        return term.partition("/resource/")[2] or term
    trimmed = term.rstrip("/#")
    if "#" in trimmed:
        return trimmed.rpartition("#")[2]
    return trimmed.rpartition(":" if term.startswith("urn:") else "/")[2] or term


def _name_from_iri(term: str) -> str:
    if not is_iri(term):
        return term
    name = local_name(term)
    if "+" in name:
        name = re.sub(r"(?<=\w)\+(?=\w)", " ", name)
    return unquote(name.replace("_", " "))


class Names:
    """The labels and prefixes of a graph."""

    def __init__(
        self, values: Collection[Value], prefixes: Iterable[tuple[str, str]], label_property: str | None = None
    ) -> None:
        self._values = values
        self.prefixes = sorted({*prefixes, *PREFIXES.items()})
        self.label_property = label_property
        self._first = self._named_property(label_property) if label_property else None
        self.has_label_property = self._first is not None

    @cached_property
    def labels(self) -> dict[str, list[str]]:
        """Every label of each term, the best first: by the user's property, in English or untagged, by the property."""
        order = {
            p: rank
            for p in self._predicates
            if (rank := _NAMING.get(_folded_property(p))) and self._names_things(p, rank)
        }
        order |= {LABEL: 0, PREF_LABEL: 1} | ({self._first: -1} if self._first else {})
        ranked = sorted(
            (
                order[p] >= 0,
                language.partition("-")[0] not in {"en", "", "mul"},
                order[p],
                language != "en",
                language,
                text,
                s,
            )
            for s, p, text, language, _ in self._values
            if p in order and text.strip()
        )
        labels = defaultdict(list)
        for *_, text, subject in ranked:
            labels[subject].append(text.strip())
        return dict(labels)

    def _named_property(self, name: str) -> str | None:
        """With no literals of it, the name may be that of a table's column, which has given labels."""
        forms = {name, name.removeprefix("<").removesuffix(">"), *self.expansions(name)}
        found = sorted(self._predicates & forms) or [
            p for p in sorted(self._predicates) if _folded_property(p) == _folded_property(name)
        ]
        if len(found) > 1:
            raise KelpieError(f"The label property '{name}' could be any of: {some_of(found)}. Give the full IRI.")
        return next(iter(found), None)

    def _names_things(self, predicate: str, rank: int) -> bool:
        """A "title" may also be "Dr". It is a name only if few share one."""
        if rank < _NAMING["title"]:
            return True
        texts = [value.text for value in self._values if value.predicate == predicate]
        return len(set(texts)) > len(texts) / 2 and not predicate.startswith("http://xmlns.com/foaf/")

    def label(self, term: str) -> str:
        labels = self.labels.get(term)
        return labels[0] if labels else _name_from_iri(term)

    @cached_property
    def data_properties(self) -> Terms:
        """The properties that have literals."""
        return Terms("a property", self._predicates, self)

    @cached_property
    def _predicates(self) -> set[str]:
        return {value.predicate for value in self._values}

    def short(self, term: str) -> str:
        """Return the shortest prefixed name of a term, or else the term."""
        forms = [f"{prefix}:{term[len(iri) :]}" for prefix, iri in self.prefixes if term.startswith(iri)]
        return min(forms, key=len, default=term)

    def expansions(self, name: str) -> list[str]:
        """Return the IRIs that a prefixed name may stand for; two files may bind one prefix differently."""
        prefix, colon, local = name.partition(":")
        return [iri + local for known, iri in self.prefixes if colon and known == prefix]


class UnknownTerm(KelpieError):
    """A name fits no term, or several."""


class Terms:
    """The entities, relations or classes of a graph: numbered, shown and looked up by name."""

    def __init__(self, kind: str, terms: Iterable[str], names: Names, aliases: Mapping[str, str] | None = None) -> None:
        self.kind = kind
        self.terms = sorted(terms)
        self.ids = dict(zip(self.terms, itertools.count()))
        self._names = names
        self._aliases = aliases or {}

    def __len__(self) -> int:
        return len(self.terms)

    def __getitem__(self, number: int) -> str:
        return self.terms[number]

    def labelled(self, label: str) -> list[str]:
        """Return the terms that are shown by this label."""
        is_own_label = label in self.ids and self._names.label(label) == label
        return sorted({*self._by_label.get(label, ()), *[label] * is_own_label})

    def matches(self, name: str) -> list[str]:
        """Return the terms that a full IRI, a prefixed name, a local name or a label may mean."""
        name = str(name)  # an rdflib term equals no plain string
        for forms in ([name], [name.strip().removeprefix("<").removesuffix(">"), *self._names.expansions(name)]):
            if found := {term for form in forms if (term := self._aliases.get(form, form)) in self.ids}:
                return sorted(found)
        return sorted(self._by_name.get(name) or self._by_folded_name.get(_folded(name)) or ())

    def find(self, name: str, suggest: bool = True) -> int:
        """Return the id of the one term that `name` means."""
        found = self.matches(name)
        if len(found) == 1:
            return self.ids[found[0]]
        if found:
            raise UnknownTerm(f"'{name}' could be any of: {some_of(found, 20)}. Give the full IRI.")
        hint = ""
        if suggest:
            wanted = _folded(local_name(next(iter(self._names.expansions(name)), str(name))))
            close = difflib.get_close_matches(wanted, self._by_folded_name, n=3, cutoff=0.7)
            terms = dict.fromkeys(min(self._by_folded_name[match]) for match in close)
            hint = " Check its spelling, or give the full IRI."
            if terms:
                hint = f" Did you mean {' or '.join(map(self._described, terms))}?"
        raise UnknownTerm(f"'{name}' is not {self.kind} of the graph.{hint}")

    def _described(self, term: str) -> str:
        label, short = self._names.label(term), self._names.short(term)
        return short if _folded(label) in _folded(short) else f"{label} ({short})"

    @cached_property
    def _by_label(self) -> dict[str, list[str]]:
        """A name from a table that has no label is shown as it is, and needs no entry."""
        index, labels = defaultdict(list), self._names.labels
        for term in [term for term in self.terms if ":" in term or term in labels]:
            index[self._names.label(term)].append(term)
        return dict(index)

    @cached_property
    def _by_name(self) -> dict[str, set[str]]:
        index = defaultdict(set)
        for term in self.terms:
            for name in (local_name(term), *self._names.labels.get(term, ())):
                index[name].add(term)
        for alias, term in self._aliases.items():
            if term in self.ids and local_name(alias) not in index:
                index[local_name(alias)].add(term)
        return dict(index)

    @cached_property
    def _by_folded_name(self) -> dict[str, set[str]]:
        index: dict[str, set[str]] = defaultdict(set)
        for name, terms in self._by_name.items():
            index[_folded(name)] |= terms
        return dict(index)


def _folded(name: str) -> str:
    return unicodedata.normalize("NFC", unquote(name)).replace("_", " ").replace("\xa0", " ").strip().casefold()


def _folded_property(predicate: str) -> str:
    return local_name(predicate).rpartition(":")[2].replace("_", "").casefold()
