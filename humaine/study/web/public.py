"""Pages for anyone: the leaderboard if it is public, the API's reference, and a health check."""

from fastapi import APIRouter, Request, Response
from sqlalchemy import Connection, select

from humaine.study.overview import latest_fit
from humaine.study.refusals import Refusal
from humaine.study.storage.schema import raters
from humaine.study.web.participant import key_in_cookie
from humaine.study.web.rendering import page

router = APIRouter()


@router.get("/leaderboard")
async def leaderboard(request: Request) -> Response:
    store = request.app.state.store
    if not store.study.report.public:
        raise Refusal(404, "This study has no public leaderboard.")
    # The names and the standings could sway the votes that a participant has yet to cast.
    if await store.read(_is_voting, key_in_cookie(request)):
        raise Refusal(403, "The leaderboard opens once you have finished the study.")
    return page(request, "leaderboard.html", fit=await store.read(latest_fit))


def _is_voting(db: Connection, key: str) -> bool:
    voting = select(raters.c.id).filter_by(key=key, status="active")
    return db.scalar(voting.where(raters.c.source != "preview")) is not None


@router.get("/docs")
async def reference(request: Request) -> Response:
    return page(request, "reference.html", schema=request.app.openapi())


@router.get("/health")
async def health(request: Request) -> dict[str, str]:
    await request.app.state.store.run(lambda work: None)
    return {"status": "ok"}
