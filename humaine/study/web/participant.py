"""The participant's pages. Nothing rendered here is given an item's name."""

import json
import re
from collections.abc import AsyncIterator, Mapping
from typing import Annotated, Any

from fastapi import APIRouter, Form, Path, Request, Response
from fastapi.responses import StreamingResponse
from pydantic import BaseModel, Field

from humaine.study import journey, raters, turns
from humaine.study.fields import Prose
from humaine.study.images import media_type
from humaine.study.journey import Comparing, Ended
from humaine.study.masking import Mask
from humaine.study.monitor import WARNINGS
from humaine.study.raters import Arrival
from humaine.study.refusals import Full, Refusal
from humaine.study.settings import Question, Study
from humaine.study.web.rendering import go_to, page, remember
from humaine.tables.labels import UNKNOWN

KEY_COOKIE = "humaine_participant"

router = APIRouter()

Secret = Annotated[str, Path(pattern="^[0-9a-zA-Z]{1,64}$")]


def key_in_cookie(request: Request) -> str:
    key = request.cookies.get(KEY_COOKIE, "")
    return key if key.isalnum() else ""


def _arrival(request: Request) -> Arrival:
    study = request.app.state.study
    if study.mode == "api":
        raise Refusal(404, "This study has no pages of its own. It collects votes by its API.")
    given = {name.upper(): value.strip() for name, value in request.query_params.items()}
    ids = [given.get(name, "") for name in ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")]
    if not all(len(id) <= 200 and id.isprintable() for id in ids):
        raise Refusal(400, "This link is damaged. Please open the study from Prolific again.")
    pid, study_id, session_id = ids
    if study.prolific.required and not pid:
        raise Refusal(403, "Please open this study from Prolific.")
    # A study id goes into a file's name in the export.
    study_id = re.sub("[^A-Za-z0-9_-]", "_", study_id)[:64]
    return Arrival(pid.lower(), study_id, session_id, key_in_cookie(request))


def _questions(study: Study, arrival: Arrival) -> list[Question]:
    fixed = study.prolific.recruitment(arrival.study_id).groups
    return [question for question in study.questions if question.axis not in fixed]


def _enter(request: Request, rater: raters.Rater) -> Response:
    response = go_to(f"/p/{rater.key}")
    remember(request, response, KEY_COOKIE, rater.key, max_age=30 * 86_400)
    return response


def _turn_away(request: Request, arrival: Arrival, why: str) -> Response:
    prolific = request.app.state.study.prolific
    code = prolific.full_code if why == "full" else prolific.declined_code
    sent = bool(arrival.pid)
    code = code if sent else None
    return page(request, "end.html", ending=why, rater_id=None, code=code, from_prolific=sent)


def _consent(request: Request, arrival: Arrival, status: int = 200, **values: Any) -> Response:
    values = {"answers": {}, "missing": False, "preview": arrival.source == "preview"} | values
    questions = _questions(request.app.state.study, arrival)
    return page(request, "consent.html", status, questions=questions, unknown=UNKNOWN, **values)


@router.api_route("/", methods=["GET", "HEAD"])
async def arrive(request: Request) -> Response:
    arrival = _arrival(request)
    try:
        rater = await request.app.state.store.run(raters.greet, arrival)
    except Full:
        return _turn_away(request, arrival, "full")
    return _enter(request, rater) if rater else _consent(request, arrival)


@router.post("/")
async def consent(request: Request) -> Response:
    arrival, form = _arrival(request), await request.form(max_files=0)
    if form.get("consent") != "yes":
        return _turn_away(request, arrival, "declined")
    questions = _questions(request.app.state.study, arrival)
    answers = {
        question.axis: answer
        for question in questions
        if (answer := form.get(f"group-{question.axis}")) in (*question.options, UNKNOWN)
    }
    if len(answers) < len(questions):
        return _consent(request, arrival, 422, answers=answers, missing=True)
    try:
        return _enter(request, await request.app.state.store.run(raters.join, arrival, answers))
    except Full:
        return _turn_away(request, arrival, "full")


def _code(study: Study, ended: Ended) -> str | None:
    if ended.status == "removed" or ended.rater.source == "link":
        return None
    return study.prolific.code(ended.rater.study_id)


@router.get("/p/{key}")
async def resume(request: Request, key: Secret) -> Response:
    study = request.app.state.study
    state = await request.app.state.store.run(journey.visit, key)
    values = {"preview": state.rater.source == "preview"}
    if isinstance(state, Ended):
        values |= {"rater_id": state.rater.name, "from_prolific": state.rater.source != "link"}
        return page(request, "end.html", ending=state.status, code=_code(study, state), **values)
    values |= {"here": f"/p/{key}/{state.assignment.id}", "done": state.done, "lost": state.lost}
    if study.mode == "stimuli":
        pair = {"a": state.assignment.item_a, "b": state.assignment.item_b}
        texts = {side: state.catalogue[name].text for side, name in pair.items()}
        return page(request, "stimuli.html", texts=texts, **values)
    if state.assignment.topic is None:
        return page(request, "topic.html", **values)
    return page(request, "conversation.html", **values, **_conversation(state))


def _conversation(state: Comparing) -> Mapping[str, Any]:
    mask = Mask(state.catalogue.values())
    last = state.transcript[-1] if state.transcript else None
    unsent = last if last and (last.status == "failed" or last.overruled) else None
    return {
        "topic": state.assignment.topic,
        "exchanges": [
            (turn.text, mask.hide(turn.reply_a), mask.hide(turn.reply_b))
            for turn in turns.answered(state.transcript)
        ],
        "after": len(state.transcript),
        "waiting_for": last.text if last and last.status == "pending" else None,
        "failed": bool(last and last.status == "failed"),
        "warning": WARNINGS.get(last.verdict) if last and not last.overruled else None,
        "draft": unsent.text if unsent else "",
        "strikes": state.strikes,
        "can_write": state.can_write,
    }


@router.post("/p/{key}/{id}/votes")
async def vote(request: Request, key: Secret, id: Secret) -> Response:
    study, form = request.app.state.study, await request.form(max_files=0)
    votes = {name: form.get(f"vote-{name}") for name in study.dimensions}
    if any(outcome not in ("a", "b", "tie") for outcome in votes.values()):
        raise Refusal(422, "Please answer every question about the pair.")
    try:
        ended = await request.app.state.store.run(journey.vote, key, id, votes)
    except Refusal as refusal:
        if refusal.status != 410:  # The next page tells of an expired pair.
            raise
        ended = None
    return go_to((ended and study.prolific.link(_code(study, ended))) or f"/p/{key}")


@router.get("/p/{key}/{id}/image/{side}")
async def image(
    request: Request, key: Secret, id: Secret, side: Annotated[str, Path(pattern="^[ab]$")]
) -> Response:
    data = await request.app.state.store.run(journey.image, key, id, side)
    return Response(data, media_type=media_type(data))


@router.post("/p/{key}/{id}/topic")
async def choose_topic(
    request: Request, key: Secret, id: Secret, topic: Annotated[str, Form()]
) -> Response:
    await request.app.state.store.run(turns.choose_topic, key, id, topic)
    return go_to(f"/p/{key}")


class Message(BaseModel):
    """A participant's message, how many came before it, and how much of it was pasted."""

    text: Prose
    after: int
    pasted: int = Field(0, ge=0, le=10**9)


@router.post("/p/{key}/{id}/messages")
async def write(request: Request, key: Secret, id: Secret, body: Message) -> Response:
    """Streams lines of JSON, each a side and more of its reply. The page then shows the outcome."""
    state = request.app.state
    if state.chat is None:
        raise Refusal(404, "This study has no conversations.")
    if len(body.text) > (limit := state.study.limits.message_characters):
        raise Refusal(413, f"Please keep your message to {limit:,} characters.")
    turn = await state.store.run(turns.begin, key, id, body.after, body.text, body.pasted)
    if turn is None:
        return Response()
    pieces = state.chat.answer(turn)

    async def lines() -> AsyncIterator[str]:
        async for side, text in pieces:
            yield json.dumps({"side": side, "text": text}) + "\n"

    unbuffered = {"X-Accel-Buffering": "no"}  # or nginx would hold the reply back until it ends
    return StreamingResponse(lines(), media_type="application/x-ndjson", headers=unbuffered)
