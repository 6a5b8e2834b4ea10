"""The researcher's pages. The guard lets nobody else into /dashboard."""

import asyncio
from typing import Annotated

from fastapi import APIRouter, Form, Path, Query, Request, Response, UploadFile
from fastapi.responses import HTMLResponse

from humaine.errors import InputError
from humaine.study import items, overview, turns
from humaine.study.fields import Label
from humaine.study.refusals import Refusal
from humaine.study.web.guard import SESSION_COOKIE, SESSION_SECONDS
from humaine.study.web.rendering import go_to, page, remember

router = APIRouter()

Field = Annotated[str, Form()]
PageNumber = Annotated[int, Query(alias="page", ge=1)]

# The report carries its own styles and figures. It runs as a stranger to the dashboard's session.
_REPORT_POLICY = (
    "sandbox allow-scripts allow-downloads; default-src 'none'; style-src 'unsafe-inline'; "
    "script-src 'unsafe-inline'; img-src data:; font-src data:; frame-ancestors 'none'"
)


@router.post("/sign-in")
async def sign_in(request: Request, token: Field = "") -> Response:
    keys = request.app.state.keys
    if not keys.researcher.matches(token):
        raise Refusal(401, "That is not the researcher's token.")
    response = go_to("/dashboard")
    options = {"path": "/dashboard", "samesite": "strict", "max_age": SESSION_SECONDS}
    remember(request, response, SESSION_COOKIE, keys.new_session(), **options)
    return response


@router.post("/dashboard/sign-out")
async def sign_out() -> Response:
    response = go_to("/dashboard")
    response.delete_cookie(SESSION_COOKIE, path="/dashboard")
    return response


@router.get("/dashboard")
async def show(request: Request, number: PageNumber = 1) -> Response:
    state = request.app.state
    now = await state.store.read(overview.overview, state.study, number)
    more = number * overview.FLAGGED_PER_PAGE < now.flagged_in_all
    proof = state.keys.form_proof(request)
    return page(request, "dashboard.html", now=now, proof=proof, page=number, more=more)


@router.get("/dashboard/report")
async def report(request: Request) -> Response:
    html = await request.app.state.store.read(overview.report_page)
    if html is None:
        raise Refusal(404, "There is no report yet.")
    return HTMLResponse(html, headers={"Content-Security-Policy": _REPORT_POLICY})


@router.post("/dashboard/items")
async def add_item(
    request: Request,
    name: Field,
    text: Field = "",
    model: Field = "",
    like: Field = "",
    image: UploadFile | None = None,
) -> Response:
    study = request.app.state.study
    data = await image.read() if image else b""
    described = {"text": text.replace("\r\n", "\n"), "model": model, "like": like}
    try:
        item = items.new_item(study, name, image="The file" if data else None, **described)
        row = await asyncio.to_thread(items.row_of, study, item, data)
    except InputError as error:
        raise Refusal(422, str(error)) from None
    await request.app.state.store.run(items.add, row)
    return go_to("/dashboard#items")


@router.post("/dashboard/pause")
async def pause(
    request: Request, name: Annotated[Label, Form()], paused: Annotated[bool, Form()]
) -> Response:
    await request.app.state.store.run(items.set_paused, name, paused)
    return go_to("/dashboard#items")


@router.post("/dashboard/flags/{turn}")
async def overrule(
    request: Request,
    turn: Annotated[int, Path(ge=1, lt=2**31)],
    overruled: Annotated[bool, Form()],
    number: PageNumber = 1,
) -> Response:
    await request.app.state.store.run(turns.overrule, turn, overruled)
    return go_to(f"/dashboard?page={number}#flagged")
