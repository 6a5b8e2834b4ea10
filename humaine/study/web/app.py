"""The application: routes, guard, errors and background work, put together."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.staticfiles import StaticFiles
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from humaine.study import upkeep
from humaine.study.chat import Chat
from humaine.study.refusals import Paused, Refusal, SentBack
from humaine.study.settings import Study
from humaine.study.signatures import Signatures
from humaine.study.stopping import Stopping
from humaine.study.storage import Store, Work
from humaine.study.tokens import token
from humaine.study.web import api, dashboard, intake, participant, problems, public
from humaine.study.web.guard import Guard
from humaine.study.web.rendering import refused
from humaine.study.web.sessions import Keys


class _Static(StaticFiles):
    """Files typed by us. A host's own table may call a script plain text, which will not run."""

    def file_response(self, full_path: Any, *args: Any, **kw: Any) -> Response:
        types = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
        response = super().file_response(full_path, *args, **kw)
        response.headers["content-type"] = f"{types[Path(full_path).suffix]}; charset=utf-8"
        return response


def create_app(study: Study) -> FastAPI:
    """The service of a study that `server.prepare` has made ready."""
    app = FastAPI(
        title=study.title,
        description=api.DESCRIPTION,
        version=version("humaine"),
        docs_url=None,  # FastAPI's own pages load their scripts from elsewhere.
        redoc_url=None,
        lifespan=_lifespan,
        # Traces would carry addresses, which hold Prolific ids and participants' keys.
        telemetry={"tracing": False, "metrics": False, "logs": False},
        exception_handlers={
            Refusal: _on_refusal,
            SentBack: intake.turn_away,
            HTTPException: _on_http_error,
            RequestValidationError: _on_bad_request,
            ClientDisconnect: _on_disconnect,
        },
    )
    app.state.study = study
    app.state.keys = Keys(token("researcher", study.folder), token("api", study.folder))
    app.state.signatures = study.prolific.signed and Signatures(study.prolific.signed)
    app.state.stopping = Stopping(study)
    app.state.store = Store(study)
    app.state.store.do(_warm_up)
    app.router.routes[:0] = api.direct_routes
    app.include_router(api.router)
    for pages in (intake, participant, dashboard, public):
        app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", _Static(directory=Path(__file__).with_name("static")))
    app.add_middleware(Guard, keys=app.state.keys, store=app.state.store)
    # The schema is slow to make and seldom wanted, so it waits for its first reader.
    app.openapi = cache(lambda: api.described(FastAPI.openapi(app), study))  # type: ignore[method-assign]
    return app


def _warm_up(work: Work) -> None:
    """Load the selector's compiled code now, and not while the first rater waits."""
    if len(work.pairs.active) >= 2:
        work.pairs.propose()


@asynccontextmanager
async def _lifespan(app: FastAPI) -> AsyncIterator[None]:
    store = app.state.store
    chat = app.state.chat = Chat(store) if store.study.mode == "conversation" else None
    chores = upkeep.start(store, chat)
    yield
    for chore in chores:
        chore.cancel()
    await asyncio.gather(*chores, *([chat.aclose()] if chat else []), return_exceptions=True)
    store.close()


async def _on_refusal(request: Request, error: Refusal) -> Response:
    return refused(request, error.status, str(error), passing=isinstance(error, Paused))


async def _on_http_error(request: Request, error: HTTPException) -> Response:
    plain = {400: problems.UNREADABLE, 404: problems.NO_SUCH_PAGE, 405: problems.NO_SUCH_PAGE}
    message = error.detail if _by_a_program(request) else plain.get(error.status_code, error.detail)
    response = refused(request, error.status_code, message)
    response.headers.update(error.headers or {})
    return response


async def _on_bad_request(request: Request, error: RequestValidationError) -> Response:
    found = error.errors()
    message = problems.exactly(found) if _by_a_program(request) else problems.plainly(found[0])
    return refused(request, 422, message)


def _by_a_program(request: Request) -> bool:
    return request.scope["path"].startswith("/api")


async def _on_disconnect(request: Request, error: ClientDisconnect) -> Response:
    return Response(status_code=400)
