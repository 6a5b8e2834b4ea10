"""What ``study.toml`` can say."""

from collections.abc import Callable, Iterable
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, HttpUrl, PrivateAttr, model_validator

from humaine.errors import InputError, listing
from humaine.llm import Endpoint
from humaine.pairing import PairSettings
from humaine.pairing.settings import MAX_ITEMS
from humaine.spec import Settings, Spec, as_spec
from humaine.study.fields import Axis, Label, Prose
from humaine.tables.labels import UNKNOWN, column_key, find_column, label_key

Code = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Places = Annotated[int, Field(ge=0)]
Answers = Annotated[tuple[Label, ...], Field(min_length=2, max_length=11)]


class Item(Settings):
    """``[[items]]``: what is ranked, and how it is shown.

    Attributes
    ----------
    name
        Its name in the results, which participants do not see. In ``api`` mode it is enough.
    text, image
        In ``stimuli`` mode, one of these: a text, or the path of a still PNG, JPEG, WebP or GIF
        of at most 10 MB and 25 megapixels.
    endpoint
        In ``conversation`` mode, the model: a `humaine.llm.Endpoint`.
    aliases
        Other names of the model or of its maker, to be hidden from participants.
    """

    name: Label
    text: Prose | None = None
    image: str | None = None
    endpoint: Endpoint | None = None
    aliases: tuple[Label, ...] = ()


class Question(Settings):
    """``[[questions]]``: an intake question.

    Attributes
    ----------
    axis
        The column of the export that holds the answer, which is the participant's group.
    text
        The question.
    options
        The answers. "Prefer not to say" is added, and stored as ``unknown``.
    """

    axis: Axis
    text: Prose
    options: tuple[Label, ...] = Field(min_length=2, max_length=50)

    @model_validator(mode="after")
    def _declining_is_offered_once(self) -> Self:
        for option in self.options:
            if label_key(option) in (UNKNOWN, label_key("Prefer not to say")):
                raise ValueError(f'take out {option!r}: "Prefer not to say" is always offered')
        return self


class Recruitment(Settings):
    """``[prolific.studies.ID]``: one study on Prolific.

    Attributes
    ----------
    groups
        The group that its screeners fix, for each axis. Those intake questions are skipped.
    completion_code
        Its own code, in place of ``prolific.completion_code``.
    """

    groups: dict[Axis, Label] = Field(default_factory=dict)
    completion_code: Code | None = None


class Signed(Settings):
    """``[prolific.signed]``: admit a Prolific id only with Prolific's signature on its link.

    Attributes
    ----------
    address
        The study's address, as given to Prolific. A token made for another host is refused.
    workspace_id
        Your workspace on Prolific. If given, a token from any other is refused.
    keys_url
        Where Prolific publishes its public keys.
    """

    address: HttpUrl
    workspace_id: Code | None = None
    keys_url: HttpUrl = HttpUrl("https://api.prolific.com/.well-known/study/jwks.json")


class Prolific(Settings):
    """``[prolific]``: how participants come from Prolific and go back.

    Attributes
    ----------
    required
        Turn away anyone who comes without a Prolific id.
    completion_code, full_code, declined_code
        The codes for those who finish, find their group full, or do not consent.
    completion_url
        Where a code is handed in, as ``?cc=CODE``.
    studies
        A `Recruitment` for each id of a Prolific study.
    signed
        If given, links are verified as `Signed` says.
    """

    required: bool = False
    completion_code: Code | None = None
    full_code: Code | None = None
    declined_code: Code | None = None
    completion_url: str = Field(
        "https://app.prolific.com/submissions/complete", pattern=r"^https?://[^\s?#]+$"
    )
    studies: dict[Code, Recruitment] = Field(default_factory=dict)
    signed: Signed | None = None

    def link(self, code: str | None) -> str | None:
        """Where a participant hands in `code`."""
        return code and f"{self.completion_url}?cc={code}"

    def code(self, study_id: str | None) -> str | None:
        """The completion code of a participant of that Prolific study."""
        return self.recruitment(study_id).completion_code or self.completion_code

    def recruitment(self, study_id: str | None) -> Recruitment:
        """What a Prolific study id stands for. One that is not listed fixes nothing."""
        return self.studies.get(study_id or "", Recruitment())


class Conversation(Settings):
    """``[conversation]``: how a participant talks to the two models.

    Attributes
    ----------
    topics
        What a participant chooses from.
    min_turns, max_turns
        The fewest and most answered messages before the vote.
    silence_seconds
        How long a model may send nothing before it has failed, unless its endpoint gives a
        ``timeout``. Give one to a model that thinks in silence for longer.
    reply_seconds
        How long a whole reply may take. It is then cut or, if nothing was shown, has failed.
    wait_seconds
        How long a participant waits for a provider that is busy, or for a paused model when the
        study has no other pair.
    concurrency
        Calls at once to each model, for each worker.
    """

    topics: tuple[Label, ...] = Field(("Anything you like",), min_length=1, max_length=50)
    min_turns: int = Field(3, ge=1)
    max_turns: int = Field(10, ge=1, le=100)
    silence_seconds: float = Field(20, gt=0, le=1800)
    reply_seconds: float = Field(180, gt=0, le=1800)
    wait_seconds: float = Field(60, ge=0, le=1800)
    concurrency: int = Field(32, ge=1, le=1000)


class Monitor(Settings):
    """``[monitor]``: which messages are flagged, and what follows.

    Attributes
    ----------
    warnings
        How many warnings are forgiven. The next removes the participant. Only the judge's
        warnings count, unless `rules_remove` is set.
    rules_remove
        Enforce the rules, which otherwise only flag a message for review. One that breaks a rule is
        then held back with a warning, even at the first paste or repeat. Honest people do both.
    min_words
        Flag a message with fewer words than this. By default no message is too short.
    allow_paste
        Do not flag messages that are mostly pasted, or copied from a reply.
    judge
        The `humaine.llm.Endpoint` of a model that reads each message before the two models do.
    judge_seconds
        How long to wait for the judge, before the message goes through unread.
    """

    warnings: int = Field(3, ge=0, le=100)
    rules_remove: bool = False
    min_words: int = Field(0, ge=0)
    allow_paste: bool = False
    judge: Endpoint | None = None
    judge_seconds: float = Field(10, gt=0, le=120)


class Limits(Settings):
    """``[limits]``: what one request, one participant and the whole study may use.

    Attributes
    ----------
    participants
        The most participants to admit to the whole study.
    assignment_minutes
        How long a participant may be idle before their pair expires and their place is freed.
    message_characters
        The length of one message.
    participant_requests_per_minute, address_requests_per_minute, api_requests_per_minute
        Requests by one participant, by one network address without a token, and by all who have
        a token. Each worker counts by itself.
    llm_calls_per_participant
        A turn is two calls, or three with a judge. Retries, and trials of a model, are not counted.
    llm_calls_per_study
        Once these are spent, nobody new is let in.
    failed_turns
        Failures that one participant has to sit through, before they are excused with full credit.
    declined_turns
        Messages of one participant that providers' filters may refuse. Their part then ends
        without a code, and it is for you to decide on their pay.
    """

    participants: Places | None = None
    assignment_minutes: float = Field(30, gt=0, le=100_000)
    message_characters: int = Field(4000, ge=10, le=10_000)
    participant_requests_per_minute: int = Field(300, ge=1)
    address_requests_per_minute: int = Field(1200, ge=1)
    api_requests_per_minute: int = Field(120_000, ge=1)
    llm_calls_per_participant: int = Field(100, ge=1)
    llm_calls_per_study: int = Field(50_000, ge=1, le=10**9)
    failed_turns: int = Field(6, ge=1)
    declined_turns: int = Field(20, ge=1)


class Report(Settings):
    """``[report]``: the fit that is kept up to date while the study runs.

    Attributes
    ----------
    public
        Show anyone the items' names and scores at ``/leaderboard``.
    refit_seconds
        The pause between one fit and the next. 0 turns the fits off.
    spec
        A spec file. Unless it names axes, they are those of the questions and Prolific studies.
    """

    public: bool = False
    refit_seconds: float = Field(60, ge=0)
    spec: str | None = None


class Study(Settings):
    """Everything about a study but its keys.

    Attributes
    ----------
    version
        The format of this file.
    title, consent, instructions
        Plain text for participants. `consent` is required, except in ``api`` mode.
    mode
        ``stimuli`` compares two texts or images, ``conversation`` two models that the participant
        writes to, and ``api`` serves no pages to participants.
    markdown
        Show the items' texts as Markdown. Models' replies always are.
    comparisons
        Pairs for each participant.
    database
        A SQLite file, or a PostgreSQL URL without its password.
    dimensions
        A name and a question for each vote on a pair, 20 at most.
    grades
        For a dimension that asks how much better: the number of answers, from 2 to 7, or up to 11
        answers in your own words, from A's best to B's best. An odd number has a middle.
    items
        An `Item` for each.
    questions
        A `Question` for each axis, 20 at most.
    quotas
        For an axis, the most participants to admit from each group.
    pairing
        The settings of `humaine.PairSelector`. The first dimension steers, unless ``dimension``
        names another.
    prolific, conversation, monitor, limits, report
        See `Prolific`, `Conversation`, `Monitor`, `Limits` and `Report`.
    """

    version: Literal[1] = 1
    title: Label
    mode: Literal["stimuli", "conversation", "api"] = "stimuli"
    consent: Prose | None = None
    instructions: Prose | None = None
    markdown: bool = False
    comparisons: int = Field(5, ge=1, le=1000)
    database: str = "study.db"
    dimensions: dict[Label, Prose] = Field(
        {"overall": "Which do you prefer?"}, min_length=1, max_length=20
    )
    grades: dict[Label, Annotated[int, Field(ge=2, le=7)] | Answers] = Field(default_factory=dict)
    items: tuple[Item, ...] = Field(min_length=2, max_length=MAX_ITEMS)
    questions: tuple[Question, ...] = Field((), max_length=20)
    quotas: dict[Axis, dict[Label, Places]] = Field(default_factory=dict)
    prolific: Prolific = Prolific()
    pairing: PairSettings = PairSettings()
    conversation: Conversation = Conversation()
    monitor: Monitor = Monitor()
    limits: Limits = Limits()
    report: Report = Report()

    _path: Path = PrivateAttr(Path("study.toml"))
    _spec: Spec = PrivateAttr(Spec())

    @classmethod
    def load(cls, path: str | PathLike[str]) -> Self:
        """Read a settings file, or the ``study.toml`` of a folder. Paths in it start from there."""
        file = Path(path) / "study.toml" if Path(path).is_dir() else Path(path)
        study = cls.from_toml(file)
        study._path = file.absolute()
        study._spec = as_spec(study.report.spec and study.folder / study.report.spec)
        return study

    @property
    def path(self) -> Path:
        return self._path

    @property
    def folder(self) -> Path:
        return self._path.parent

    @property
    def spec(self) -> Spec:
        return self._spec

    @property
    def driver(self) -> str:
        """The dimension that drives pair selection: the one named, or else the first."""
        named = self.pairing.given().get("dimension")
        return named or next(iter(self.dimensions))

    @property
    def selection(self) -> PairSettings:
        """The selector's settings. Its priors are the spec's, unless it has its own."""
        return PairSettings.parse({"priors": self.spec.priors.given()} | self.pairing.given())

    @property
    def calls_per_turn(self) -> int:
        return 2 if self.monitor.judge is None else 3

    @property
    def known_groups(self) -> dict[str, list[str]]:
        """Each axis that the settings speak of, with its groups."""
        known = {question.axis: list(question.options) for question in self.questions}
        for recruitment in self.prolific.studies.values():
            for axis, group in recruitment.groups.items():
                if group not in known.setdefault(axis, []):
                    known[axis].append(group)
        return known

    def check_item(self, item: Item) -> None:
        """Refuse an item that this kind of study cannot show."""
        if self.mode == "stimuli" and (item.text is None) == (item.image is None):
            raise InputError(f"the item {item.name!r} needs either a text or an image")
        if self.mode == "conversation" and item.endpoint is None:
            raise InputError(f"the item {item.name!r} needs an endpoint")

    def check_axes(self, axes: Iterable[str]) -> None:
        """Refuse an axis that would be taken for the grades."""
        if self.grades and (axis := find_column(axes, "grade")):
            raise InputError(f"{axis!r} is a column of the export: give this axis another name")

    @model_validator(mode="after")
    def _parts_agree(self) -> Self:
        for item in self.items:
            self.check_item(item)
        _once("item", (item.name for item in self.items))
        _once("dimension", self.dimensions)
        _once("axis", self.known_groups, column_key)
        _once("axis", (question.axis for question in self.questions))
        for axis, groups in self.known_groups.items():
            _once(f"{axis} group", groups)
        if self.mode != "api" and self.consent is None:
            raise ValueError("consent is missing: write what participants agree to")
        if self.driver not in self.dimensions:
            raise ValueError(f"pairing.dimension is {self.driver!r}, which is not in [dimensions]")
        return self

    @model_validator(mode="after")
    def _grades_have_a_place(self) -> Self:
        for name in self.grades:
            if name not in self.dimensions:
                raise ValueError(f"[grades] has {name!r}, which is not in [dimensions]")
        self.check_axes(self.known_groups)
        return self

    @model_validator(mode="after")
    def _prolific_studies_answer_the_questions(self) -> Self:
        for (id, recruitment), question in product(self.prolific.studies.items(), self.questions):
            group = recruitment.groups.get(question.axis)
            if group is not None and group not in question.options:
                raise ValueError(
                    f"the Prolific study {id} has the {question.axis} {group!r}, which is not "
                    f"among that question's options: {listing(question.options)}"
                )
        return self

    @model_validator(mode="after")
    def _quotas_can_fill(self) -> Self:
        known = self.known_groups
        for axis, places in self.quotas.items():
            groups = (*known[axis], UNKNOWN) if axis in known else ()
            strangers = [group for group in places if group not in groups]
            if strangers and self.mode != "api":
                raise ValueError(
                    f"the quota for {axis} {strangers[0]!r} matches no question's option "
                    "and no Prolific study's group"
                )
        return self

    @model_validator(mode="after")
    def _a_conversation_can_finish(self) -> Self:
        if self.conversation.min_turns > self.conversation.max_turns:
            raise ValueError("conversation.min_turns is above conversation.max_turns")
        needed = self.comparisons * self.conversation.min_turns * self.calls_per_turn
        if self.mode == "conversation" and needed > self.limits.llm_calls_per_participant:
            raise ValueError(
                f"a participant needs {needed} LLM calls to finish: "
                "raise limits.llm_calls_per_participant"
            )
        return self


def _once(kind: str, names: Iterable[str], key: Callable[[str], str] = label_key) -> None:
    seen = set()
    for name in names:
        if key(name) in seen:
            raise ValueError(f"the {kind} {name!r} is listed twice")
        seen.add(key(name))
