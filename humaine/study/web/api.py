"""The JSON API, for a front end of the researcher's own."""

from collections.abc import Awaitable, Callable
from dataclasses import asdict
from datetime import datetime
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Path, Query, Request, Response
from fastapi.exceptions import RequestValidationError
from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError
from starlette.routing import Route

from humaine.errors import InputError
from humaine.pairing.settled import Question
from humaine.study import assignments, ballot, items
from humaine.study.fields import Axis, Label, Prose, Vote
from humaine.study.refusals import Refusal
from humaine.study.settings import Study
from humaine.study.storage import Work

DESCRIPTION = """\
Ask for a pair, show it, and post the votes. Every call needs the header \
"Authorization: Bearer TOKEN". The API token opens /api/assignments, and the researcher's token \
opens everything. Call from your own server: whoever holds a token can speak for any rater."""


class Problem(BaseModel):
    """Why a request was refused."""

    detail: str


def _problems(reasons: dict[int, str]) -> dict[int | str, dict[str, Any]]:
    return {status: {"model": Problem, "description": why} for status, why in reasons.items()}


router = APIRouter(
    prefix="/api",
    responses=_problems(
        {
            401: "The token is missing or wrong.",
            413: "The request is too large.",
            422: "The request is malformed.",
            429: "Too many requests.",
            503: "The database is away. Send the same request again.",
        }
    ),
)

AssignmentId = Annotated[str, Path(pattern="^[0-9a-zA-Z]{1,64}$")]
_NOT_THEIRS = {404: "The rater has no such assignment."}


class _Body(BaseModel):
    model_config = ConfigDict(extra="forbid", coerce_numbers_to_str=True)


class PairRequest(_Body):
    """Who is asking."""

    rater: Label = Field(description="Your id for the person, exported as rater_id.")
    groups: dict[Axis, Label] = Field(
        {},
        max_length=20,
        description="Their group on each axis. Put first the axis that they were recruited by.",
    )


class Ballot(_Body):
    """A rater's votes on their assignment."""

    rater: Label = Field(description="The rater that the assignment was made for.")
    votes: dict[Label, Vote] = Field(
        description='For each dimension: "a", "b" or "tie", or one of its grades if it has any.'
    )
    prompt_id: Label | None = Field(
        None, description="Your id for the task or prompt, if raters share them. It is exported."
    )


class Pair(BaseModel):
    """An assignment."""

    id: str
    a: str = Field(description="The item to show first, or on the left.")
    b: str = Field(description="The other item.")
    probability: float = Field(description="The chance that this pair had of being chosen.")
    dimensions: list[str] = Field(description="What to vote on.")
    grades: dict[str, dict[int, str]] = Field(
        description="For each graded dimension, its grades and their labels. Positive favours a."
    )
    status: Literal["open", "voted", "expired", "cancelled"]
    votes: dict[str, Vote] | None
    expires_at: datetime


class Receipt(BaseModel):
    """The votes are on the disk."""

    duplicate: bool = Field(description="True if an earlier request had stored them.")


class NewItem(_Body):
    """An item to add."""

    name: Label
    text: Prose | None = Field(None, description="In a study of stimuli: what participants read.")
    model: Label | None = Field(None, description="In a study of conversations: the model.")
    like: Label | None = Field(None, description="The item whose endpoint serves that model.")
    aliases: list[Label] = Field([], description="What else that model calls itself or its maker.")


class ItemState(_Body):
    """An item, and whether it is kept out of new pairs."""

    name: Label
    paused: bool


class Answer(BaseModel):
    """Whether a question is settled."""

    question: Question
    settled: bool
    doubt: float = Field(
        description="A cautious estimate of the chance that the answer is wrong. "
        "At 0.05 or less, the question is settled."
    )
    margin: float = Field(description="Items closer than this in skill may stand in either order.")
    ranks: dict[str, int] = Field(description="The present ranks of the items asked about.")
    open_gaps: list[list[str]] = Field(description="The pairs most in doubt.")
    too_few: list[str] = Field(description='"raters" or "prompts", if the first has very few.')
    independent: list[str] = Field(
        description='"raters" or "prompts", if votes that name none were taken as independent.'
    )
    paused: list[str] = Field(description="The items that the ranks leave out.")
    sentence: str


def _pair(request: Request, assignment: assignments.Assignment) -> Pair:
    sides = {"a": assignment.item_a, "b": assignment.item_b}
    study = request.app.state.study
    grades = {name: ballot.answers(study, name) for name in study.grades}
    asked = {"dimensions": list(study.dimensions), "grades": grades}
    return Pair.model_validate(vars(assignment) | sides | asked)


@router.post(
    "/assignments",
    responses=_problems({409: "A quota is full, the study is paused, or the groups changed."}),
)
async def ask_for_a_pair(request: Request, body: PairRequest) -> Pair:
    """Until it is voted on or expires, asking again gives the same assignment."""
    store = request.app.state.store
    return _pair(request, await store.run(assignments.for_api_rater, body.rater, body.groups))


@router.post(
    "/assignments/{id}/votes",
    responses=_problems(
        _NOT_THEIRS | {409: "Other votes are already stored.", 410: "The assignment expired."}
    ),
)
async def vote(request: Request, id: AssignmentId, body: Ballot) -> Receipt:
    """The same votes sent again count once, so retry whenever an answer does not come."""

    def step(work: Work) -> bool:
        assignment = assignments.owned(work, body.rater, "api", id)
        new = assignments.vote(work, assignment, dict(body.votes), prompt=body.prompt_id)
        if new and body.prompt_id:
            assignments.change(work, assignment, topic=body.prompt_id)
        return new

    return Receipt(duplicate=not await request.app.state.store.run(step))


@router.get("/assignments/{id}", responses=_problems(_NOT_THEIRS))
async def read_an_assignment(
    request: Request, id: AssignmentId, rater: Annotated[Label, Query()]
) -> Pair:
    """An assignment as it stands."""
    return _pair(request, await request.app.state.store.run(assignments.owned, rater, "api", id))


@router.get("/items", response_model=list[ItemState])
async def list_the_items(request: Request) -> Any:
    """Needs the researcher's token."""
    rows = await request.app.state.store.read(items.listed)
    return [{"name": row.name, "paused": row.paused} for row in rows]


@router.post("/items", status_code=201, responses=_problems({409: "The name is taken."}))
async def add_an_item(request: Request, body: NewItem) -> ItemState:
    """Needs the researcher's token. The item is in pairs from now on."""
    study = request.app.state.study
    item = items.new_item(study, **body.model_dump())
    await request.app.state.store.run(items.add, items.row_of(study, item))
    return ItemState(name=item.name, paused=False)


@router.patch("/items", responses=_problems({404: "There is no such item."}))
async def pause_or_resume_an_item(request: Request, body: ItemState) -> ItemState:
    """Needs the researcher's token. Pairs in progress can still be voted on."""
    await request.app.state.store.run(items.set_paused, body.name, body.paused)
    return body


@router.get("/settled")
async def ask_what_is_settled(
    request: Request,
    question: Annotated[Question | None, Query(description="By default, the policy's.")] = None,
    item: Annotated[Label | None, Query(description="An item whose place is asked for.")] = None,
) -> Answer:
    """Needs the researcher's token. It answers from a fit under the study's own spec."""
    state = request.app.state
    placed = [item] if item else []
    try:
        answer = await state.store.read(state.stopping.answer, question, *placed)
    except InputError as error:
        raise Refusal(getattr(error, "status", 422), str(error)) from None
    return Answer(**asdict(answer), sentence=str(answer))


def _direct(path: str, endpoint: Callable[..., Awaitable[BaseModel]], body: type[_Body]) -> Route:
    ids = TypeAdapter(dict[str, AssignmentId])

    async def answer(request: Request) -> Response:
        try:
            given = ids.validate_python(request.path_params)
            sent = body.model_validate_json(await request.body())
        except ValidationError as error:
            problems = [problem | {"loc": ("body", *problem["loc"])} for problem in error.errors()]
            raise RequestValidationError(problems) from None
        result = await endpoint(request, body=sent, **given)
        return Response(result.model_dump_json(), media_type="application/json")

    return Route(router.prefix + path, answer, methods=["POST"])


# The two calls of every vote, routed first and straight to their functions. FastAPI's general way
# of finding a function's arguments would take a third of a vote's time.
direct_routes = [
    _direct("/assignments", ask_for_a_pair, PairRequest),
    _direct("/assignments/{id}/votes", vote, Ballot),
]


def described(schema: dict[str, Any], study: Study) -> dict[str, Any]:
    """The OpenAPI schema with the token, which the guard checks, and this study's examples."""
    schema["security"] = [{"token": []}]
    schema["components"]["securitySchemes"] = {"token": {"type": "http", "scheme": "bearer"}}
    models = schema["components"]["schemas"]
    models["PairRequest"]["examples"] = [{"rater": "r1", "groups": {"age": "55+"}}]
    votes = {name: next(iter(ballot.answers(study, name))) for name in study.dimensions}
    models["Ballot"]["examples"] = [{"rater": "r1", "votes": votes}]
    return schema
