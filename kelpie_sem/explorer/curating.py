"""The views of the lists of `predict`, `audit` and `rules`, and of the user's decisions."""

from functools import partial

from starlette.responses import JSONResponse, RedirectResponse, Response

from kelpie_sem.errors import KelpieError, check_choice
from kelpie_sem.explorer.browsing import PAGE
from kelpie_sem.explorer.decisions import as_table
from kelpie_sem.explorer.requests import Asked
from kelpie_sem.kg.terms import Triple
from kelpie_sem.report.formats import render

_DECISIONS = {"yes": True, "no": False, "undecided": None}


def listing(name: str, asked: Asked) -> Response:
    """A list is made when it is first looked at. One that failed or was stopped is made again by a POST."""
    work, number = asked.work, asked.page_number()
    relation = asked.fields.get("relation") or None
    relation = relation and work.kg.relations[work.kg.relations.find(relation)]
    job = work.jobs.find((name, relation))
    if job is None or asked.method == "POST":
        job = work.jobs.start((name, relation), partial(getattr(work.slow, name), relation))
    if asked.method == "POST":
        return RedirectResponse(asked.here(), 303)
    items = list(job.result or ()) if name != "rules" else []
    if asked.fields.get("undecided"):
        decided = work.decisions.all()
        items = [each for each in items if decided.get(each.triple) is None]
    shown = items[(number - 1) * PAGE : number * PAGE]
    return asked.page("list", name=name, job=job, relation=relation, items=shown, has_more=len(items) > number * PAGE)


def job(asked: Asked) -> Response:
    """Tell how far a job is, or with POST, stop it."""
    if (found := asked.work.jobs.named(asked.text("name"))) is None:
        raise KelpieError("There is no such work. The server may have been started again.")
    if asked.method == "POST":
        found.stop()
        return _back(asked)
    return JSONResponse({"doing": found.doing, "share": found.share, "finished": found.is_finished})


def decide(asked: Asked) -> Response:
    work = asked.work
    triple = Triple(*(asked.text(name) for name in "spo"))
    if triple not in work.decisions.all():  # one that is may be of terms that the graph has lost
        triple = work.kg.triple(work.kg.fact(triple))
    work.decisions.decide(triple, _DECISIONS[check_choice("decision", asked.text("correct"), _DECISIONS)], work.label)
    return _back(asked)


def decisions(asked: Asked) -> Response:
    return asked.page("decisions", decided=asked.work.decisions.all())


def decisions_csv(asked: Asked) -> Response:
    return _download(as_table(asked.work.decisions.all(), asked.work.label), "text/csv", asked)


def decisions_turtle(is_correct: bool, asked: Asked) -> Response:
    triples = [triple for triple, decision in asked.work.decisions.all().items() if decision is is_correct]
    return _download(render("review", "turtle", triples), "text/turtle", asked)


def _download(text: str, kind: str, asked: Asked) -> Response:
    disposition = {"Content-Disposition": f'attachment; filename="{asked.path.lstrip("/")}"'}
    return Response(text.encode(errors="backslashreplace"), headers=disposition, media_type=kind)


def _back(asked: Asked) -> Response:
    """Return to the view that the form was on, if that is one of ours."""
    back = asked.fields.get("back", "")
    return RedirectResponse(back if back[:1] == "/" and back[1:2].isalpha() else "/", 303)
