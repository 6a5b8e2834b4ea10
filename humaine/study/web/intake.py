"""The study's link: who has come by it, their consent and their groups."""

import asyncio
import re
import secrets
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from urllib.parse import urlencode

from fastapi import APIRouter, Request, Response

from humaine.study import arrivals, texts, wording
from humaine.study.arrivals import Arrival
from humaine.study.journey import Ended
from humaine.study.raters import Rater
from humaine.study.refusals import Refusal, SentBack, Unavailable
from humaine.study.settings import Question, Study
from humaine.study.tokens import same
from humaine.study.web.participant import KEY_COOKIE, end_page, key_in_cookie
from humaine.study.web.rendering import go_to, page, remember
from humaine.tables.labels import UNKNOWN

_IDS = ("PROLIFIC_PID", "STUDY_ID", "SESSION_ID")

router = APIRouter()


def _parameters(request: Request) -> dict[str, str]:
    return {name.upper(): value.strip() for name, value in request.query_params.items()}


def _ids(request: Request) -> dict[str, str]:
    ids = {name: _parameters(request).get(name, "") for name in _IDS}
    if not all(len(id) <= 200 and id.isprintable() for id in ids.values()):
        raise Refusal(400, "This link is damaged. Please open the study from Prolific again.")
    return ids


def _pass(request: Request) -> str:
    """Our own signature on a link. Prolific's runs out before the consent form has been read."""
    return request.app.state.keys.researcher.sign(f"link {urlencode(_ids(request))}")


def _arrival(request: Request) -> Arrival:
    if request.app.state.study.mode == "api":
        raise Refusal(404, "This study has no pages of its own. It collects votes by its API.")
    pid, study_id, session_id = _ids(request).values()
    return Arrival(
        pid.lower(),
        re.sub("[^A-Za-z0-9_-]", "_", study_id)[:64],  # It goes into a file's name in the export.
        session_id,
        key_in_cookie(request),
        signed=same(_parameters(request).get("PASS", ""), _pass(request)),
    )


def _questions(study: Study, arrival: Arrival) -> list[Question]:
    fixed = study.prolific.recruitment(arrival.study_id).groups
    return [question for question in study.questions if question.axis not in fixed]


def _remembered(request: Request, rater: Rater, response: Response) -> Response:
    if rater.source != "preview":
        remember(request, response, KEY_COOKIE, rater.key, max_age=30 * 86_400)
    return response


async def turn_away(request: Request, sent_back: SentBack) -> Response:
    """The last page of someone who was not enrolled."""
    prolific = request.app.state.study.prolific
    source = _arrival(request).source
    code = prolific.full_code if sent_back.reason == "full" else prolific.declined_code
    return page(
        request,
        "end.html",
        ending=sent_back.reason,
        code=code if source == "prolific" else None,
        source=source,
        consent_form=f"/?{request.url.query}",
    )


def _consent(
    request: Request, arrival: Arrival, answers: Mapping[str, str], problem: str | None = None
) -> Response:
    study = request.app.state.study
    return page(
        request,
        "consent.html",
        422 if problem else 200,
        consent=texts.consent(study),
        answers=answers,
        problem=problem,
        source=arrival.source,
        questions=_questions(study, arrival),
        unknown=UNKNOWN,
        ticket=arrival.ticket or secrets.token_hex(16),
        asked=wording.fingerprint(study, "axis"),
    )


async def _is_signed(request: Request, arrival: Arrival) -> bool:
    """Whether the link has Prolific's own signature."""
    state = request.app.state
    token = state.signatures and _parameters(request).get("PROLIFIC_TOKEN")
    if not token:
        return False
    try:
        return await asyncio.to_thread(state.signatures.vouch_for, token, _ids(request))
    except Unavailable:
        # Someone who is enrolled has other proof, and need not wait for Prolific's keys.
        with suppress(Refusal):
            if await state.store.run(arrivals.returning, arrival):
                return False
        raise


def _welcome(request: Request, arrival: Arrival, rater: Rater) -> Response:
    """Take someone to their own page. At the bare address, the browser may have changed hands."""
    by_cookie_alone = rater.key == arrival.key and rater.key != arrival.new_key
    if arrival.source == "link" and by_cookie_alone:
        return page(request, "returning.html", by_prolific=rater.source == "prolific")
    if rater.status == "full":
        return _remembered(request, rater, end_page(request, Ended(rater, "full")))
    return _remembered(request, rater, go_to(f"/p/{rater.key}"))


@router.api_route("/", methods=["GET", "HEAD"])
async def arrive(request: Request) -> Response:
    arrival = _arrival(request)
    if await _is_signed(request, arrival):
        return go_to("/?" + urlencode(_ids(request) | {"pass": _pass(request)}))
    rater = await request.app.state.store.run(arrivals.greet, arrival)
    if rater is None:
        return _consent(request, arrival, {})
    return _welcome(request, arrival, rater)


@router.post("/")
async def consent(request: Request) -> Response:
    study = request.app.state.study
    store = request.app.state.store
    form = await request.form(max_files=0)
    arrival = replace(_arrival(request), ticket=ascii(form.get("ticket", ""))[1:-1][:64])
    if form.get("consent") not in ("yes", "not yet"):
        rater = await store.run(arrivals.decline, arrival)
        return end_page(request, Ended(rater, "agreed before"))
    if form.get("asked") not in (None, wording.fingerprint(study, "axis")):
        return _consent(request, arrival, {}, wording.CONSENT_CHANGED)
    questions = _questions(study, arrival)
    answers = {
        question.axis: answer
        for question in questions
        if (answer := form.get(f"group-{question.axis}")) in (*question.options, UNKNOWN)
    }
    if missing := [question.text for question in questions if question.axis not in answers]:
        return _consent(request, arrival, answers, f"Please answer this question: {missing[0]}")
    if form.get("consent") != "yes":
        return _consent(request, arrival, answers, 'To take part, please press "I agree, start".')
    rater = await store.run(arrivals.join, arrival, answers)
    return _welcome(request, arrival, rater)


@router.post("/same-person")
async def carry_on(request: Request) -> Response:
    """Go on where this browser's participant left off. One from Prolific needs their own link."""
    rater = await request.app.state.store.run(arrivals.returning, _arrival(request))
    return go_to(f"/p/{rater.key}" if rater and rater.source == "link" else "/")


@router.post("/someone-else")
async def hand_over(request: Request) -> Response:
    """Let the next person at a shared browser start. The last one's own address still works."""
    await request.app.state.store.run(arrivals.check_hand_over, key_in_cookie(request))
    response = go_to("/")
    response.delete_cookie(KEY_COOKIE)
    return response
