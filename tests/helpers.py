import http.server
import re
import threading
from contextlib import contextmanager
from pathlib import Path

import rdflib

import kelpie_sem
from kelpie_sem.evaluation.lp_dixit.verifier import Reply
from kelpie_sem.relevance.engine import RelevanceEngine

ROOT = Path(__file__).parent.parent
EX = "http://example.org/"
PREFIXES = f"""@prefix : <{EX}> . @prefix owl: <http://www.w3.org/2002/07/owl#> .
@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> . @prefix rdfs: <http://www.w3.org/2000/01/rdf-schema#> .
@prefix skos: <http://www.w3.org/2004/02/skos/core#> .
"""


def parsed(turtle):
    return rdflib.Graph().parse(data=PREFIXES + turtle, format="turtle")


def graph(turtle):
    return kelpie_sem.load(parsed(turtle))


def reasoner(turtle):
    return kelpie_sem.Reasoner(graph(turtle))


def engine_of(kg, network, **settings):
    return RelevanceEngine(kg, network, kelpie_sem.PostTraining(kg, network, **settings))


def short(terms):
    return " ".join(term.rpartition("/")[2].rpartition("#")[2] for term in terms)


def facts_of(kg, facts=None):
    return {short(kg.triple(fact)) for fact in (kg.facts if facts is None else facts)}


class Oracle:
    """Knows the towns' countries, and so answers rightly just when it is told the birthplace."""

    name = identity = "oracle"

    def __init__(self):
        self.asked = 0

    def ask(self, prompts):
        for prompt in prompts:
            self.asked += 1
            town = re.search(r'"born in", "town(\d+)"', prompt.messages[-1]["content"])
            yield Reply(f" Country{int(town[1]) % 4}." if town else "no idea")


@contextmanager
def server(respond=lambda request: (200, {}, b"")):
    """Serve on loopback. Yields the URL and the list of requests, each with its `body`."""
    requests = []

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            requests.append(self)
            status, headers, body = respond(self)
            try:
                self.send_response(status)
                for name, value in {"Content-Length": str(len(body)), **headers}.items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(b"" if self.command == "HEAD" else body)
            except ConnectionError:  # the client has given up waiting
                pass

        do_POST = do_HEAD = do_GET

        def log_message(self, *_arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{running.server_port}", requests
        finally:
            running.shutdown()
