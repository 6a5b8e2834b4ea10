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
from humaine.study.refusals import Refusal
from humaine.study.settings import Study
from humaine.study.storage import Store, Work
from humaine.study.tokens import token
from humaine.study.web import api, dashboard, participant, public
from humaine.study.web.guard import Guard, Keys
from humaine.study.web.rendering import refused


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
            HTTPException: _on_http_error,
            RequestValidationError: _on_bad_request,
            ClientDisconnect: _on_disconnect,
        },
    )
    app.state.study = study
    app.state.keys = Keys(token("researcher", study.folder), token("api", study.folder))
    app.state.store = Store(study)
    app.state.store.do(_warm_up)
    app.router.routes[:0] = api.direct_routes
    app.include_router(api.router)
    for pages in (participant, dashboard, public):
        app.include_router(pages.router, include_in_schema=False)
    app.mount("/static", StaticFiles(directory=Path(__file__).with_name("static")))
    app.add_middleware(Guard, keys=app.state.keys, limits=study.limits)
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
    chores = upkeep.start(store)
    yield
    for chore in chores:
        chore.cancel()
    await asyncio.gather(*chores, *([chat.aclose()] if chat else []), return_exceptions=True)
    store.close()


async def _on_refusal(request: Request, error: Refusal) -> Response:
    return refused(request, error.status, str(error))


async def _on_http_error(request: Request, error: HTTPException) -> Response:
    response = refused(request, error.status_code, error.detail)
    response.headers.update(error.headers or {})
    return response


async def _on_bad_request(request: Request, error: RequestValidationError) -> Response:
    def describe(problem: dict[str, Any]) -> str:
        where = ".".join(map(str, problem["loc"][1:] or problem["loc"]))
        return f"{ascii(where)[1:-1][:100]}: {problem['msg'].removeprefix('Value error, ')}"

    return refused(request, 422, "; ".join(map(describe, error.errors()[:5])) + ".")


async def _on_disconnect(request: Request, error: ClientDisconnect) -> Response:
    return Response(status_code=400)
