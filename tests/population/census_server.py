"""A stand-in for the Census API on loopback, which the real `census` client talks to."""

import json
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

import requests
from requests.adapters import HTTPAdapter

KEY = "0123456789abcdef0123456789abcdef01234567"
PAGES = {
    "/invalid_key.html": "<html><head><title>Invalid Key</title></head></html>",
    "/missing_key.html": "<html><head><title>Missing Key</title></head></html>",
}


class Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        url = urlsplit(self.path)
        status, body = self.server.answer(url.path, dict(parse_qsl(url.query)))
        with suppress(ConnectionError):  # A client that has timed out is gone.
            self.send_response(status)
            if status == 302:
                self.send_header("Location", body)
            self.end_headers()
            self.wfile.write(body.encode())

    def log_message(self, *_):
        pass


class CensusServer(ThreadingHTTPServer):
    """Serves `values` by variable. Set `script` to a function of the query to answer otherwise."""

    def __init__(self, values):
        super().__init__(("127.0.0.1", 0), Handler)
        self.values = values
        self.script = None
        self.queries = []

    def answer(self, path, query):
        if path in PAGES:
            return 200, PAGES[path]
        if query.get("key") != KEY:
            return 302, "/invalid_key.html"
        self.queries.append((path, query))
        if self.script:
            return self.script(query)
        names = query["get"].split(",")
        if len(names) > 50:
            return 400, "error: 'get' is limited to 50 variables"
        if unknown := [name for name in names if name not in self.values]:
            return 400, f"error: unknown variable '{unknown[0]}'"
        level, code = query["for"].split(":")
        row = [None if self.values[name] is None else str(self.values[name]) for name in names]
        return 200, json.dumps([[*names, level], [*row, code]])

    def session(self):
        """A session whose every request comes here, whatever host it names."""
        session = requests.Session()
        session.trust_env = False
        for scheme in ("https://", "http://"):
            session.mount(scheme, ToLoopback(self.server_port))
        return session


class ToLoopback(HTTPAdapter):
    def __init__(self, port):
        super().__init__()
        self.port = port

    def send(self, request, **options):
        request.url = f"http://127.0.0.1:{self.port}{request.path_url}"
        return super().send(request, **options)


@contextmanager
def serving(values):
    with CensusServer(values) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()
