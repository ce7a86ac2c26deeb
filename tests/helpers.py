import http.server
import threading
from contextlib import contextmanager

import rdflib

import kelpie_sem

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


def short(terms):
    return " ".join(term.rpartition("/")[2].rpartition("#")[2] for term in terms)


def facts_of(kg, facts=None):
    return {short(kg.triple(fact)) for fact in (kg.facts if facts is None else facts)}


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
                self.wfile.write(body)
            except ConnectionError:  # the client has given up waiting
                pass

        do_POST = do_GET

        def log_message(self, *_arguments):
            pass

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"http://127.0.0.1:{running.server_port}", requests
        finally:
            running.shutdown()
