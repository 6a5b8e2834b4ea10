"""The researcher's pages. The guard lets nobody else into /dashboard."""

import asyncio
from typing import Annotated, Any
from urllib.parse import urlencode

from fastapi import APIRouter, Form, Path, Query, Request, Response, UploadFile
from fastapi.responses import HTMLResponse

from humaine.errors import InputError
from humaine.study import ballot, items, monitor, overview, participants, reviews, turns
from humaine.study.fields import Label, storable
from humaine.study.refusals import Refusal
from humaine.study.settings import Item
from humaine.study.web import sessions
from humaine.study.web.rendering import go_to, page, remember
from humaine.study.web.sessions import SESSION_COOKIE, SESSION_SECONDS

router = APIRouter()

Field = Annotated[str, Form()]
Line = Annotated[str, Form(max_length=200)]
Name = Annotated[Label, Form()]
YesOrNo = Annotated[bool, Form()]
PageNumber = Annotated[int, Query(alias="page", ge=1, le=10**6)]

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
async def sign_out(request: Request) -> Response:
    if session := request.app.state.keys.session(request):
        await request.app.state.store.run(sessions.end, session)
    response = go_to("/dashboard")
    response.delete_cookie(SESSION_COOKIE, path="/dashboard")
    return response


@router.get("/dashboard")
async def show(request: Request, number: PageNumber = 1) -> Response:
    state = request.app.state
    now = await state.store.read(overview.overview, state.study, number)
    more = number * overview.FLAGGED_PER_PAGE < now.flagged_in_all
    proof = state.keys.form_proof(request)
    # The sentences that were stored with the leaderboard cannot contradict it.
    settled = now.fit.settled or await state.store.read(state.stopping.sentences)
    return page(
        request, "dashboard.html", now=now, settled=settled, proof=proof, page=number, more=more
    )


@router.get("/dashboard/report")
async def report(request: Request) -> Response:
    html = await request.app.state.store.read(overview.report_page)
    if html is None:
        raise Refusal(404, "There is no report yet.")
    return HTMLResponse(html, headers={"Content-Security-Policy": _REPORT_POLICY})


async def _item(request: Request, name: str) -> Item:
    found = await request.app.state.store.read(items.catalogue, [name])
    if not found:
        raise Refusal(404, "The study has no item of that name.")
    return found[name]


def _item_form(
    request: Request, form: dict[str, Any], refusal: InputError | None = None
) -> Response:
    status = getattr(refusal, "status", 422) if refusal else 200
    proof = request.app.state.keys.form_proof(request)
    return page(request, "item.html", status, form=form, problem=refusal, proof=proof)


async def _try(request: Request, item: Item) -> None:
    """Refuse a model that does not answer, before it costs a participant their time."""
    chat = request.app.state.chat
    if chat and (why := await chat.models.trial(item)):
        raise Refusal(422, f"The model was tried, and did not answer: {why}.")


@router.get("/dashboard/items")
async def show_item(request: Request, name: Annotated[Label, Query()]) -> Response:
    item = await _item(request, name)
    form = {"name": name, "text": item.text or "", "aliases": ", ".join(item.aliases)}
    form["model"] = item.endpoint.model if item.endpoint else ""
    form["like"] = items.served_like(request.app.state.study, item) or ""
    return _item_form(request, form | {"correct": True})


@router.post("/dashboard/items")
async def add_item(
    request: Request,
    name: Name,
    text: Annotated[str, Form(max_length=20_000)] = "",
    model: Line = "",
    like: Line = "",
    aliases: Line = "",
    image: UploadFile | None = None,
    correct: YesOrNo = False,
) -> Response:
    state = request.app.state
    data = await image.read() if image else b""
    form = {"text": text.replace("\r\n", "\n").strip(), "model": storable(model), "like": like}
    others = [" ".join(alias.split()) for alias in aliases.split(",") if alias.strip()]
    try:
        picture = "The file" if data else None
        item = items.new_item(state.study, name, image=picture, aliases=others, **form)
        row = await asyncio.to_thread(items.row_of, state.study, item, data)
        await _try(request, item)
        await state.store.run(items.correct if correct else items.add_once, row)
    except InputError as refusal:
        typed = form | {"name": name, "aliases": aliases, "correct": correct}
        return _item_form(request, typed, refusal)
    return go_to("/dashboard#items")


@router.post("/dashboard/pause")
async def pause(request: Request, name: Name, paused: YesOrNo) -> Response:
    store = request.app.state.store
    if not paused and (await store.read(items.paused)).get(name):
        await _try(request, await _item(request, name))
    await store.run(items.set_paused, name, paused)
    return go_to("/dashboard#items")


@router.post("/dashboard/flags/{turn}")
async def overrule(
    request: Request,
    turn: Annotated[int, Path(ge=1, lt=2**31)],
    overruled: YesOrNo,
    number: PageNumber = 1,
) -> Response:
    await request.app.state.store.run(reviews.overrule, turn, overruled)
    return go_to(f"/dashboard?page={number}#flagged")


@router.get("/dashboard/participants")
async def list_participants(
    request: Request, search: Annotated[str, Query(max_length=200)] = "", number: PageNumber = 1
) -> Response:
    search = storable(search.strip())
    people, more = await request.app.state.store.read(participants.listed, search, number)
    return page(request, "participants.html", people=people, search=search, page=number, more=more)


@router.get("/dashboard/participant")
async def show_participant(request: Request, name: Annotated[Label, Query()]) -> Response:
    state = request.app.state
    record = await state.store.read(participants.record, name)
    values = {
        "rater": record.rater,
        "pairs": record.pairs,
        "answers": {name: ballot.answers(state.study, name) for name in state.study.dimensions},
        "flags": monitor.WARNINGS,
        "reply": turns.reply,
        "proof": state.keys.form_proof(request),
    }
    # Long conversations take a while to render, and participants must not wait for that.
    return await asyncio.to_thread(lambda: page(request, "participant.html", 200, **values))


@router.post("/dashboard/participants")
async def decide(
    request: Request, name: Name, removed: YesOrNo, stay: YesOrNo = False, number: PageNumber = 1
) -> Response:
    await request.app.state.store.run(reviews.decide, name, removed)
    if stay:
        return go_to("/dashboard/participant?" + urlencode({"name": name}))
    return go_to(f"/dashboard?page={number}#flagged")
