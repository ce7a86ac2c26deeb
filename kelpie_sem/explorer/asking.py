"""The views of one prediction: why, why not another answer, and what if."""

from collections.abc import Sequence
from functools import partial
from itertools import islice

from starlette.responses import RedirectResponse, Response

from kelpie_sem.errors import KelpieError, check_choice
from kelpie_sem.explain.options import Options
from kelpie_sem.explain.what_if import edit_of
from kelpie_sem.explorer import addresses
from kelpie_sem.explorer.lookup import words_of
from kelpie_sem.explorer.requests import Asked
from kelpie_sem.explorer.workspace import Workspace
from kelpie_sem.kg.index import Fact, Row
from kelpie_sem.kg.roles import Side, asks_for_subject, role_of
from kelpie_sem.kg.terms import Triple
from kelpie_sem.relevance.edits import Edit
from kelpie_sem.report.phrases import link

# An address cannot name any other method, since `module:Class` would import code.
METHODS = {
    Options.method: "Why?",
    "imagine": "What would bring it to first place?",
    "abductive": "What would prove it?",
}

_MOST_SWITCHES = 40
_MOST_CHOICES = 12


def why(asked: Asked) -> Response:
    work, row = asked.work, asked.row()
    method = check_choice("method", asked.fields.get("method") or Options.method, METHODS)
    other = None
    if (typed := asked.fields.get("rather", "")).strip():
        if len(choices := _entities_named(work, typed)) > 1:
            return _choose(asked, "rather", choices)
        other = choices[0]
    return asked.page("why", e=work.explanation(row, method, other), methods=METHODS, method=method)


def what_if(asked: Asked) -> Response:
    work, kg, row = asked.work, asked.work.kg, asked.row()
    off, supposed = (
        list(dict.fromkeys(map(addresses.unpacked, asked.fields.getlist(name)))) for name in ("off", "add")
    )
    if (typed := asked.fields.get("other", "")).strip():
        if len(choices := _entities_named(work, typed)) > 1:
            return _choose(asked, "other", choices)
        role = role_of(kg.relations.find(asked.text("relation")), asks_for_subject(asked.text("place")))
        supposed.append(kg.triple(Row(row.entity, role, kg.entity(choices[0])).fact))
        edit_of(kg, row, off, supposed)  # a wrong one is refused before it enters the address
        added = list(map(addresses.packed, supposed))
        return RedirectResponse(asked.here(add=added, other=None, relation=None, place=None), 303)

    edit, prediction, side = edit_of(kg, row, off, supposed), kg.triple(row.fact), Side.of(row.role)
    if asked.method == "POST":
        return _retrain(asked, row, edit)
    off, supposed = (list(map(kg.triple, facts)) for facts in (edit.removed, edit.added))
    switches, of_reasons, more = _switches(work, row, edit.removed, asked.fields.get("find", ""))
    return asked.page(
        "what-if",
        prediction=prediction,
        side=side,
        asker=kg.entities[row.entity],
        answer=kg.entities[row.answer],
        found=work.explainer.what_if(prediction, off, supposed, side),
        off=off,
        supposed={each: work.reasoner.entails(each) for each in supposed},
        switches=switches,
        of_reasons=of_reasons,
        more=more,
        job=work.jobs.find((row, edit)),
    )


def _retrain(asked: Asked, row: Row, edit: Edit) -> Response:
    if not edit.facts:
        raise KelpieError("Switch a fact off or suppose one first.")
    asked.work.jobs.start((row, edit), partial(asked.work.slow.retrained, row, edit, asked.work.retrain))
    return RedirectResponse(asked.here(), 303)


def _switches(work: Workspace, row: Row, off: Sequence[Fact], wanted: str) -> tuple[list[Triple], set[Triple], int]:
    """Return the facts to offer, with the explanation's first; those that are reasons; and how many more there are."""
    kg, words = work.kg, words_of(wanted)
    reasons: list[Triple] = []
    cited: list[Triple] = []
    if explanation := work.explained(row):
        reasons = list(explanation.enough.facts if explanation.enough else ())
        cited = [*reasons, *(each.triple for each in explanation.facts)]

    def has_the_words(fact: Fact) -> bool:
        text = " ".join(words_of(link(kg.triple(fact), work.label)))
        return all(word in text for word in words)

    own = kg.stated.facts_about(row.entity)
    offered = dict.fromkeys(filter(has_the_words, own) if words else [*map(kg.fact, cited), *own])
    shown = dict.fromkeys([*islice(offered, _MOST_SWITCHES), *off])
    return list(map(kg.triple, shown)), set(reasons), len(offered.keys() - shown.keys())


def _entities_named(work: Workspace, typed: str) -> list[str]:
    entities = work.kg.entities
    found = entities.matches(typed) or [entities[each] for each in work.lookup.find(typed, _MOST_CHOICES)[0]]
    return found[:_MOST_CHOICES] or [entities[entities.find(typed)]]


def _choose(asked: Asked, field: str, choices: list[str]) -> Response:
    return asked.page(
        "choose", typed=asked.fields[field], choices={each: asked.here(**{field: each}) for each in choices}
    )
