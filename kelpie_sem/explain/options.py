"""The methods, each a choice of shared parts, and the options that override those parts."""

import json
import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from kelpie_sem.errors import KelpieError, check_at_least, check_choice

MODES = ("necessary", "sufficient", "improve", "worsen")
PREFILTERS = ("semantic", "topology", "type", "none")
POOLS = ("facts", "graph", "subject", "object", "relation")
SIMILARITIES = ("euclidean", "cosine", "semantic")
SUPPORTS = ("same-object", "strict", "free")


class Method(NamedTuple):
    """`modes` starts with the default. `candidates` are the subject's facts, or hypotheses about it."""

    builder: str
    modes: tuple[str, ...]
    prefilter: str = "topology"
    quotient: str = "none"
    candidates: str = "facts"
    similarity: str = "euclidean"
    keep: int = 20


METHODS = {
    "kelpie++": Method("combinations", MODES, prefilter="semantic", quotient="simulation"),
    "kelpie": Method("combinations", MODES),
    "k1": Method("singles", MODES),
    "imagine": Method("combinations", ("improve", "worsen"), candidates="hypotheses"),
    "adaptive": Method("adaptive", MODES, prefilter="semantic", quotient="simulation", keep=100),
    "data-poisoning": Method("data-poisoning", ("necessary", "sufficient")),
    "criage": Method("criage", ("necessary", "sufficient"), prefilter="none"),
    "random": Method("random", MODES, prefilter="none"),
    "crosse": Method("paths", ("necessary",), prefilter="none"),
    "semantic-crosse": Method("paths", ("necessary",), prefilter="none", similarity="semantic"),
}


@dataclass(frozen=True)
class Options:
    """How to explain. A field that is None takes the method's own value. docs/methods.md describes each."""

    method: str = "kelpie++"
    mode: str | None = None
    prefilter: str | None = None
    quotient: str | None = None
    semantic_score: str = "exact"
    keep: int | None = None
    max_facts: int | None = None
    threshold: float | None = None
    conversions: int = 10
    alternatives: int | None = None
    exclude_facts: Sequence[Sequence[str]] = ()
    exclude_relations: Sequence[str] = ()
    direct_links: bool = True
    rather_than: str | None = None
    pool: str = "facts"
    similarity: str | None = None
    support: str = "same-object"
    clusters: int = 1
    post_steps: int | None = None
    exact: bool = False
    filter: str = "fixed"
    seed: int = 0

    def __post_init__(self) -> None:
        method = METHODS[check_choice("method", self.method, METHODS)]
        choices = {
            "mode": MODES,
            "prefilter": PREFILTERS,
            "quotient": ("simulation", "bisimulation", "depth-1", "none"),
            "semantic_score": ("exact", "jaccard"),
            "pool": POOLS,
            "similarity": SIMILARITIES,
            "support": SUPPORTS,
            "filter": ("fixed", "edited"),
        }
        for name, allowed in choices.items():
            if (value := getattr(self, name)) is not None:
                check_choice(name, value, allowed)
        if self.mode not in {None, *method.modes}:
            fitting = ", ".join(name for name, other in METHODS.items() if self.mode in other.modes)
            raise KelpieError(
                f"The method {self.method} has no {self.mode} mode; it has {', '.join(method.modes)}. "
                f"For {self.mode}, use one of: {fitting}."
            )
        if self.pool != "facts" and self.mode == "sufficient":
            raise KelpieError("A sufficient explanation copies facts of the subject, so its pool must be 'facts'.")
        if self.quotient not in {None, "none"} and method.builder in {"data-poisoning", "criage", "random", "paths"}:
            raise KelpieError(
                f"The method {self.method} does not search over groups of facts, so it takes no quotient."
            )
        if self.rather_than is not None and self.mode == "sufficient":
            raise KelpieError("A contrastive question is about the subject itself, so it has no sufficient mode.")
        if self.threshold is not None and method.builder == "adaptive":
            raise KelpieError(
                "The adaptive method stops on its confidence, so it takes no threshold. Use --method kelpie++."
            )
        if self.threshold is not None and not math.isfinite(self.threshold):
            raise KelpieError("threshold must be a finite number.")
        check_at_least(1, keep=self.keep, max_facts=self.max_facts, conversions=self.conversions)
        check_at_least(1, clusters=self.clusters, post_steps=self.post_steps)
        check_at_least(0, alternatives=self.alternatives, seed=self.seed)

    @property
    def parts(self) -> Method:
        """The method's row of the table, with these options laid over it and the chosen mode alone."""
        method = METHODS[self.method]
        return method._replace(
            modes=(self.mode or method.modes[0],),
            prefilter=self.prefilter or method.prefilter,
            keep=self.keep or method.keep,
            quotient=self.quotient or method.quotient,
            similarity=self.similarity or method.similarity,
        )

    @property
    def changed(self) -> dict[str, Any]:
        """The method, and the options that are not at their defaults, as JSON would give them back."""
        values = {
            name: value
            for name, value in vars(self).items()
            if name == "method" or value not in (getattr(Options, name), [])
        }
        return dict(json.loads(json.dumps(values)))

    @property
    def goal(self) -> str:
        return self.parts.modes[0]

    @property
    def alternative_count(self) -> int:
        return 3 if self.alternatives is None else self.alternatives

    @property
    def uses_classes(self) -> bool:
        parts = self.parts
        semantic = "semantic" in (parts.prefilter, parts.similarity)
        return semantic or parts.quotient != "none" or parts.candidates == "hypotheses"

    def check_model(self, name: str, dot_product: bool) -> None:
        """Refuse a model that the method cannot work with."""
        if self.method == "criage" and not dot_product:
            raise KelpieError(
                f"Criage needs a score that is a dot product with the object's vector, and that of {name} is not. "
                "Use a model such as complex, or the method data-poisoning."
            )
