"""The options that every method takes. Each method declares its further ones itself."""

import inspect
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from kelpie_sem.errors import LARGEST_SEED, KelpieError, check_choice, check_range, member_of
from kelpie_sem.explain.context import Exclusions
from kelpie_sem.explain.methods.base import Method, options_of
from kelpie_sem.explain.methods.registry import METHODS, method_named, name_of
from kelpie_sem.kg.graph import KnowledgeGraph
from kelpie_sem.kg.index import as_array
from kelpie_sem.models.registry import MODELS
from kelpie_sem.models.settings import MOST_POST_STEPS
from kelpie_sem.reasons.finder import MOST_REASONS
from kelpie_sem.relevance.question import Filter, Mode
from kelpie_sem.rules.restrictions import Restrictions
from kelpie_sem.semantics.reasoner import Reasoner
from kelpie_sem.storage import file_hash
from kelpie_sem.wording import some_of

_USUAL_ALTERNATIVES = 3


@dataclass(frozen=True, init=False)
class Options:
    """How to explain. docs/methods.md describes each field, and each method's own options.

    `method` is a name, a `module:Class` reference, or a subclass of `Method`. Its own options are further
    keywords, and end up in `method_options`. A keyword that is None counts as not given.
    """

    method: str = "kelpie++"
    mode: Mode | None = None  # None is the method's first
    reasons: int = 3
    through: Sequence[str] = ()
    not_through: Sequence[str] = ()
    max_facts: int | None = None
    conversions: int = 10
    alternatives: int | None = None
    exclude_facts: Sequence[Sequence[str]] = ()
    exclude_relations: Sequence[str] = ()
    direct_links: bool = True
    rather_than: str | None = None
    as_published: bool = False
    post_steps: int | None = None
    exact: bool = False
    filter: Filter = Filter.FIXED
    seed: int = 0
    method_options: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def __init__(self, method: str | type[Method] | Method = "kelpie++", **keywords: Any) -> None:
        given = {name: value for name, value in keywords.items() if value is not None}
        own = dict(given.pop("method_options", {}))
        if isinstance(method, Method):
            own = vars(method) | own
        for name in [name for name in given if name not in shared_names()]:
            own[name] = given.pop(name)
        for name, kind in (("mode", Mode), ("filter", Filter)):
            if name in given:
                given[name] = member_of(kind, name, given[name])
        for name in ("through", "not_through"):
            if isinstance(given.get(name), str):
                given[name] = [given[name]]
        vars(self).update(given, method=name_of(method), method_options=own)
        self._check()

    @property
    def chosen_mode(self) -> Mode:
        return self.mode or Mode(method_named(self.method).modes[0])

    @property
    def alternative_count(self) -> int:
        return _USUAL_ALTERNATIVES if self.alternatives is None else self.alternatives

    @property
    def changed(self) -> dict[str, Any]:
        """The method, and the options that are not at their defaults, as JSON would give them back."""
        defaults = {name: getattr(Options, name) for name in shared_names()} | options_of(method_named(self.method))
        values = {name: getattr(self, name) for name in shared_names()} | dict(self.method_options)
        changed = {name: value for name, value in values.items() if value != defaults[name] and value != []}
        return dict(to_jsonable_python({"method": self.method} | changed, fallback=repr))

    @property
    def own_code(self) -> str | None:
        """A hash of the file of a user's own method, so that work is done again after an edit. None if it has none."""
        kind = method_named(self.method)
        if kind.__module__.startswith("kelpie_sem."):
            return ""
        file = getattr(inspect.getmodule(kind), "__file__", None)
        return file_hash(Path(file)) if file and Path(file).is_file() else None

    def make_method(self) -> Method:
        return method_named(self.method)(**self.method_options)

    def updated(self, **keywords: Any) -> Options:
        """Return these options with some changed. A new method keeps those of the old one's that it has too."""
        method = keywords.pop("method", self.method)
        fitting = options_of(method_named(name_of(method)))
        own = {name: value for name, value in self.method_options.items() if name in fitting}
        return Options(method, **{name: getattr(self, name) for name in shared_names()} | own | keywords)

    def without_reasons(self) -> Options:
        return self.updated(reasons=0, through=None, not_through=None)

    def exclusions(self, kg: KnowledgeGraph) -> Exclusions:
        facts = frozenset(map(kg.fact, self.exclude_facts))
        relations = frozenset(map(kg.relations.find, self.exclude_relations))
        return Exclusions(facts, relations, links_between_ends=not self.direct_links)

    def restrictions(self, reasoner: Reasoner) -> Restrictions:
        """Return what the reasons may cite."""
        kg, exclusions = reasoner.kg, self.exclusions(reasoner.kg)
        return Restrictions(
            excluded_facts=kg.index_of(as_array(exclusions.facts)) if exclusions.facts else None,
            excluded_relations=tuple(exclusions.relations),
            direct_links=self.direct_links,
            through=reasoner.members(*self.through) if self.through else None,
            not_through=reasoner.members(*self.not_through) if self.not_through else None,
        )

    def check_terms(self, reasoner: Reasoner) -> None:
        """Refuse a name that the graph lacks. An `Explainer` does so too, but needs a trained model first."""
        self.restrictions(reasoner)
        if self.rather_than is not None:
            reasoner.kg.entity(self.rather_than)

    def check_model(self, name: str) -> None:
        """Refuse, before it is trained, a kind of model that the method cannot work with."""
        if name in MODELS:
            self.make_method().check_model(name, MODELS[name])

    def _check(self) -> None:
        kind = method_named(self.method)
        for name in self.method_options:
            self._check_applies(name, kind)
        if self.chosen_mode not in kind.modes:
            fitting = ", ".join(name for name, other in METHODS.items() if self.mode in other.modes)
            raise KelpieError(
                f"The method {self.method} has no {self.mode} mode; it has {', '.join(kind.modes)}. "
                f"For {self.mode}, use one of: {fitting}."
            )
        if self.conversions != Options.conversions and Mode.SUFFICIENT not in kind.modes:
            raise KelpieError(f"The method {self.method} has no sufficient mode, so it takes no option conversions.")
        if self.rather_than is not None and self.chosen_mode is Mode.SUFFICIENT:
            raise KelpieError("A contrastive question is about the subject itself, so it has no sufficient mode.")
        if self.rather_than is not None and self.chosen_mode is Mode.ENTAIL:
            raise KelpieError("A proof is of one answer, so the mode entail takes no rather_than.")
        if isinstance(self.exclude_relations, str):
            raise KelpieError(f"exclude_relations takes a list, as in [{self.exclude_relations!r}].")
        check_range(1, max_facts=self.max_facts, conversions=self.conversions)
        check_range(1, MOST_POST_STEPS, post_steps=self.post_steps)
        check_range(0, alternatives=self.alternatives)
        check_range(0, MOST_REASONS, reasons=self.reasons)
        if not self.reasons and (self.through or self.not_through):
            raise KelpieError("through and not_through choose among the reasons, and reasons is 0.")
        check_range(0, LARGEST_SEED, seed=self.seed)
        self.make_method().check(self.chosen_mode)

    def _check_applies(self, name: str, kind: type[Method]) -> None:
        if name in options_of(kind):
            return
        if takers := [method for method, other in METHODS.items() if name in options_of(other)]:
            raise KelpieError(
                f"The method {self.method} takes no option {name} (--{name.replace('_', '-')}). "
                f"Leave it out, or use one of: {some_of(takers)}."
            )
        check_choice("option", name, [*shared_names(), *options_of(kind)])


def shared_names() -> list[str]:
    """Return the options that are not a method's own."""
    return [each.name for each in fields(Options) if each.name not in {"method", "method_options"}]
