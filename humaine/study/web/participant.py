"""The participant's pages. Nothing rendered here is given an item's name."""

import asyncio
import json
import time
from collections.abc import AsyncIterator, Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Form, Path, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from humaine.study import ballot, journey, turns, wording
from humaine.study.chat import Piece
from humaine.study.fields import storable
from humaine.study.images import media_type
from humaine.study.journey import Comparing, Ended
from humaine.study.masking import Mask, Screen
from humaine.study.monitor import WARNINGS
from humaine.study.raters import Rater
from humaine.study.refusals import Refusal
from humaine.study.settings import Study
from humaine.study.web.markdown import rendered
from humaine.study.web.rendering import go_to, page

KEY_COOKIE = "humaine_participant"
RENDERING_SHARE = 0.01  # of the processor's time, for each reply under way

router = APIRouter()

Secret = Annotated[str, Path(pattern="^[0-9a-zA-Z]{1,64}$")]


def key_in_cookie(request: Request) -> str:
    key = request.cookies.get(KEY_COOKIE, "")
    return key if key.isalnum() else ""


def _own_page(request: Request, template: str, rater: Rater, **values: Any) -> Response:
    who = {"rater_id": rater.name, "source": rater.source, "home": f"/p/{rater.key}"}
    return page(request, template, 200, **who, **values)


def end_page(request: Request, ended: Ended) -> Response:
    """The last page. Only a participant from Prolific sees a code: anyone can open a preview."""
    prolific = request.app.state.study.prolific
    rater = ended.rater
    codes = dict.fromkeys(("finished", "excused"), prolific.code(rater.study_id))
    code = (codes | {"full": prolific.full_code}).get(ended.status)
    code = code if rater.source == "prolific" else None
    values = {"ending": ended.status, "code": code, "removed_by": rater.removed_by}
    return _own_page(request, "end.html", rater, **values)


@router.get("/p/{key}")
async def resume(request: Request, key: Secret) -> Response:
    study = request.app.state.study
    state = await request.app.state.store.run(journey.visit, key)
    if isinstance(state, Ended):
        return end_page(request, state)
    values = {"here": f"/p/{key}/{state.assignment.id}", "done": state.done, "lost": state.lost}
    values["answers"] = {name: ballot.answers(study, name) for name in study.dimensions}
    values["asked"] = wording.fingerprint(study, "dimension")
    if study.mode == "stimuli":
        pair = {"a": state.assignment.item_a, "b": state.assignment.item_b}
        texts = {side: state.catalogue[name].text for side, name in pair.items()}
        return _own_page(request, "stimuli.html", state.rater, texts=texts, **values)
    if state.assignment.topic is None:
        return _own_page(request, "topic.html", state.rater, **values)
    values |= await asyncio.to_thread(_conversation, study, state)
    return _own_page(request, "conversation.html", state.rater, **values)


def _conversation(study: Study, state: Comparing) -> Mapping[str, Any]:
    mask = Mask(state.catalogue.values())
    said = []
    exchanges = []
    for turn in turns.answered(state.transcript):
        said.append(turn.text)
        shown = {side: Screen(mask, said).whole(turns.reply(turn, side)) for side in "ab"}
        replies = {side: rendered(text) for side, text in shown.items()}
        cut = {"a": turn.cut_a, "b": turn.cut_b}
        exchanges.append({"text": turn.text, "replies": replies, "cut": cut})
    last = state.transcript[-1] if state.transcript else None
    status = last.status if last and not last.overruled else None
    warned = last if status == "flagged" else None
    counts = warned and (study.monitor.rules_remove or warned.judged_by == "judge")
    return {
        "topic": state.assignment.topic,
        "exchanges": exchanges,
        "after": len(state.transcript),
        "waiting_for": last.text if last and status == "pending" else None,
        "setback": (last.setback or "fault") if last and status == "failed" else None,
        "warning": warned and WARNINGS[warned.verdict],
        "strikes": state.strikes if counts else 0,
        "draft": state.draft,
        "can_write": state.can_write,
        "awaits_a_model": state.awaits_a_model and state.can_write,
        "keeps_declining": turns.keeps_declining(state.transcript),
    }


@router.post("/p/{key}/{id}/votes")
async def vote(request: Request, key: Secret, id: Secret) -> Response:
    study = request.app.state.study
    form = await request.form(max_files=0)
    if form.get("asked") not in (None, wording.fingerprint(study, "dimension")):
        raise Refusal(409, wording.CHANGED)
    votes = {
        name: vote
        for name in study.dimensions
        for vote in ballot.answers(study, name)
        if str(vote) == form.get(f"vote-{name}")
    }
    if len(votes) < len(study.dimensions):
        raise Refusal(422, "Please answer every question about the pair.")
    try:
        await request.app.state.store.run(journey.vote, key, id, votes)
    except Refusal as refusal:
        if refusal.status != 410:  # The next page tells of an expired pair.
            raise
    return go_to(f"/p/{key}")


@router.get("/p/{key}/{id}/image/{side}")
async def image(
    request: Request, key: Secret, id: Secret, side: Annotated[str, Path(pattern="^[ab]$")]
) -> Response:
    data = await request.app.state.store.run(journey.image, key, id, side)
    return Response(data, media_type=media_type(data))


@router.post("/p/{key}/{id}/topic")
async def choose_topic(
    request: Request, key: Secret, id: Secret, topic: Annotated[str, Form()] = ""
) -> Response:
    await request.app.state.store.run(turns.choose_topic, key, id, topic)
    return go_to(f"/p/{key}")


@router.post("/p/{key}/{id}/give-up")
async def give_up(request: Request, key: Secret, id: Secret) -> Response:
    try:
        await request.app.state.store.run(turns.give_up, key, id)
    except Refusal as refusal:
        if refusal.status != 410:  # A double tap finds the pair over, as it should be.
            raise
    return go_to(f"/p/{key}")


class Message(BaseModel):
    """A participant's message, how many came before it, and how much of it was pasted."""

    text: str
    after: int
    pasted: int = Field(0, ge=0, le=10**9)


@router.post("/p/{key}/{id}/messages")
async def write(request: Request, key: Secret, id: Secret, body: Message) -> Response:
    """Streams lines of JSON, each a side and more of its reply. The page then shows the outcome."""
    state = request.app.state
    if state.chat is None:
        raise Refusal(404, "This study has no conversations.")
    text = storable(body.text.strip())
    if not text:
        raise Refusal(422, "Please write a message.")
    if len(text) > (limit := state.study.limits.message_characters):
        raise Refusal(
            413, f"Please keep your message to {limit:,} characters. It has {len(text):,}."
        )
    turn = await state.store.run(turns.begin, key, id, body.after, text, body.pasted)
    if turn is None:
        return Response()
    lines = _lines(state.chat.answer(turn))
    unbuffered = {"X-Accel-Buffering": "no"}  # or nginx would hold the reply back until it ends
    return StreamingResponse(lines, media_type="application/x-ndjson", headers=unbuffered)


async def _lines(pieces: AsyncIterator[Piece]) -> AsyncIterator[str]:
    """Now and then a line also has the whole reply as HTML: the longer that takes, the seldomer."""
    whole = {"a": "", "b": ""}
    due = {"a": 0.0, "b": 0.0}
    async for side, text in pieces:
        line = {"side": side, "text": text}
        whole[side] += text
        if (began := time.monotonic()) >= due[side]:
            line["html"] = await asyncio.to_thread(rendered, whole[side])
            due[side] = began + (time.monotonic() - began) / RENDERING_SHARE
        yield json.dumps(line) + "\n"
