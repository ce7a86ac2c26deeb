"""The explorer's views, each the median of whole HTTP requests that were not made before."""

import statistics
import subprocess
import sys
import time
import urllib.request
from collections.abc import Iterable
from urllib.parse import urlencode

import numpy as np
from graphs import DATA, GRAPHS

import kelpie_sem
from kelpie_sem.explorer.addresses import fields, packed

from .harness import WORK, Timing, row, unit
from .inputs import saved_model

_ASKED = 30


def explorer() -> None:
    graph, labels, p = GRAPHS["fb15k237"], DATA / "fb15k237" / "labels.tsv.gz", unit("P", "fb15k237")
    kg = kelpie_sem.load(*graph.files, labels, valid=graph.valid, test=graph.test)
    folder = saved_model("fb15k237")
    links = kelpie_sem.Explainer(kg, kelpie_sem.load_model(folder), seed=3).sample(_ASKED)
    random = np.random.default_rng(0)
    own = [kg.triple(random.permutation(kg.stated.facts_about(kg.entity(link.subject)))[0]) for link in links]
    command = [sys.executable, "-m", "kelpie_sem", "serve", labels, *graph.arguments(), "--model", folder]
    started = time.perf_counter()
    with subprocess.Popen([*command, "--no-browser"], cwd=WORK, stdout=subprocess.PIPE, text=True) as server:
        url = server.stdout.readline().strip()
        row("explorer, fb15k237: until it is ready", "command", Timing(time.perf_counter() - started), p)

        def timed(what: str, path: str, requests: Iterable[dict[str, str]]) -> None:
            seconds = []
            for each in requests:
                started = time.perf_counter()
                urllib.request.urlopen(url.replace("/?", f"{path}?{urlencode(each)}&")).read()
                seconds.append(time.perf_counter() - started)
            row(
                f"explorer, fb15k237: {what}",
                "HTTP",
                Timing(statistics.median(seconds)),
                p,
                f"at most {max(seconds):.2g} s",
            )

        try:
            timed("a search", "/search", ({"q": kg.names.label(link.subject)[:6]} for link in links))
            timed("an entity with its new links", "/entity", ({"id": link.subject} for link in links))
            timed(
                "a what-if",
                "/what-if",
                (fields(link) | {"off": packed(fact)} for link, fact in zip(links, own, strict=True)),
            )
            timed("an explanation", "/why", map(fields, links))
            timed("a query", "/sparql", ({"query": f"SELECT * {{ ?s ?p ?o }} LIMIT {n}"} for n in range(1, 6)))
        finally:
            server.terminate()
