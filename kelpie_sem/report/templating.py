"""The one set of templates. A page loads nothing, and a content security policy holds it to that."""

import base64
import hashlib
from collections.abc import Callable, Iterator, Sequence
from importlib.resources import files
from typing import Any

import jinja2

from kelpie_sem.kg.vocabulary import TYPE
from kelpie_sem.records.ontology import metric_described
from kelpie_sem.report import (
    card_sentences,
    conclusions,
    drawing,
    hypothesis_sentences,
    list_sentences,
    phrases,
    reason_sentences,
    rule_sentences,
    sentences,
)
from kelpie_sem.report.evaluation_text import CONDITIONS, figure
from kelpie_sem.report.model_text import about, quality_and_premise
from kelpie_sem.wording import count, printable

_JOINED = 10  # snippets in a piece of a page


class Templates:
    """`address` says where an entity's name leads, if anywhere. A page that is `served` may talk to its own server."""

    def __init__(self, address: Callable[[str], str | None], scripts: Sequence[str], served: bool = False) -> None:
        self._environment = environment = jinja2.Environment(
            loader=jinja2.PackageLoader("kelpie_sem.report"),
            autoescape=True,
            trim_blocks=True,
            lstrip_blocks=True,
            undefined=jinja2.StrictUndefined,
            finalize=lambda value: printable(value) if type(value) is str else value,
            auto_reload=False,
        )
        folder = files("kelpie_sem.report").joinpath("templates")
        script = "".join(folder.joinpath(name).read_text(encoding="utf-8") for name in ("print.js", *scripts))
        digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
        own = "'self'" if served else "'none'"
        policy = f"default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src 'sha256-{digest}'"
        environment.globals.update(
            script=script,
            policy=f"{policy}; connect-src {own}; form-action {own}; base-uri 'none'",
            address=address,
            abduction=hypothesis_sentences,
            cards=card_sentences,
            conclusions=conclusions,
            drawing=drawing,
            lists=list_sentences,
            phrases=phrases,
            reasons=reason_sentences,
            rules=rule_sentences,
            sentences=sentences,
            about=about,
            conditions=CONDITIONS,
            count=count,
            figure=figure,
            metric_described=metric_described,
            quality_and_premise=quality_and_premise,
        )
        environment.tests["typing"] = lambda predicate: predicate == TYPE
        environment.filters["upper_first"] = lambda text: text[:1].upper() + text[1:]

    def share(self, **names: Any) -> None:
        """Give every template these names."""
        self._environment.globals.update(names)

    def render(self, template: str, **context: Any) -> str:
        return "".join(self.pieces(template, **context))

    def pieces(self, template: str, **context: Any) -> Iterator[str]:
        pieces = self._environment.get_template(template).stream(**context)
        pieces.enable_buffering(_JOINED)
        return pieces
