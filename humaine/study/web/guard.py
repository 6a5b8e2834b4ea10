"""What every request passes before any route sees it: tokens, rates and sizes.

Two libraries come close. The in-memory store of `limits` starts a thread every 10 ms that walks all
senders, at a tenth of a core or more. Starlette's limit on bodies answers in plain text that names
no limit, where the API promises JSON and a participant needs a page.
"""

import time
from collections import Counter

from fastapi import HTTPException, Request
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from humaine.study import images
from humaine.study.refusals import Refusal
from humaine.study.storage import Store
from humaine.study.tokens import same
from humaine.study.web import sessions
from humaine.study.web.rendering import refused

MOST_BODY_BYTES = 256_000

_HEADERS = {
    b"content-security-policy": b"default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    b"x-content-type-options": b"nosniff",
    b"referrer-policy": b"no-referrer",
    b"cache-control": b"no-store",
}


class Rates:
    """Counts requests by sender, afresh each minute."""

    def __init__(self) -> None:
        self._counts: Counter[tuple[str, str]] = Counter()
        self._since = time.monotonic()

    def check(self, kind: str, sender: str, limit: int) -> None:
        if time.monotonic() - self._since > 60:
            self._counts = Counter()
            self._since = time.monotonic()
        self._counts[kind, sender] += 1
        if self._counts[kind, sender] > limit:
            raise Refusal(429, "Too many requests. Please wait a minute, then try again.")


class Guard:
    """Middleware. Access goes by the start of the path, so a new route cannot be left open."""

    def __init__(self, app: ASGIApp, keys: sessions.Keys, store: Store) -> None:
        self._app = app
        self._keys = keys
        self._store = store
        self._rates = Rates()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            await self._app(scope, receive, send)
            return

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                given = {name for name, _ in message["headers"]}
                message["headers"] += [pair for pair in _HEADERS.items() if pair[0] not in given]
            await send(message)

        request = Request(scope)
        answer = self._app
        try:
            await self._admit(request, scope["path"])
        except Refusal as refusal:
            answer = refused(request, refusal.status, str(refusal))
        upload = images.MOST_BYTES if scope["path"] == "/dashboard/items" else 0
        await answer(scope, _at_most(MOST_BODY_BYTES + upload, receive), send_with_headers)

    async def _admit(self, request: Request, path: str) -> None:
        limits = self._store.study.limits
        private = path.startswith(("/api", "/dashboard"))
        if private and await self._authorised(request, path):
            self._rates.check("token", "", limits.api_requests_per_minute)
            return
        if path.startswith("/p/"):
            self._rates.check("key", path[3:35], limits.participant_requests_per_minute)
        if not path.startswith("/static/"):
            address = request.client.host if request.client else ""
            self._rates.check("address", address, limits.address_requests_per_minute)
        if private:
            header = "Send the study's token, as Authorization: Bearer TOKEN."
            raise Refusal(401, header if path.startswith("/api") else "")

    async def _authorised(self, request: Request, path: str) -> bool:
        scheme, _, offered = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            collecting = path.startswith("/api/assignments") and self._keys.api.matches(offered)
            return collecting or self._keys.researcher.matches(offered)
        session = path.startswith("/dashboard") and self._keys.session(request)
        if not session or await self._store.read(sessions.has_ended, session):
            return False
        # Signing out needs no proof: it does no harm, and has to work from a tab of any age.
        if request.method == "GET" or path == "/dashboard/sign-out":
            return True
        if same(request.query_params.get("proof", ""), self._keys.form_proof(request)):
            return True
        # The sign-in page would suggest that they are signed out.
        raise Refusal(403, "That page is from an earlier sign-in, so nothing was changed.")


def _at_most(limit: int, receive: Receive) -> Receive:
    """Count a body as it arrives: its stated length may be absent, or wrong."""
    size = 0

    async def counted() -> Message:
        nonlocal size
        message = await receive()
        size += len(message.get("body", b""))
        if size > limit:
            raise HTTPException(413, f"That is too much to send: the limit is {limit:,} bytes.")
        return message

    return counted
