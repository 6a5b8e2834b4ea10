"""What ``study.toml`` can say. ``docs/study.md`` describes each setting."""

from collections.abc import Callable, Iterable
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, PrivateAttr, model_validator

from humaine.errors import InputError, listing
from humaine.llm import Endpoint
from humaine.pairing import PairSettings
from humaine.pairing.settings import MAX_ITEMS
from humaine.spec import Settings, Spec, as_spec
from humaine.study.fields import Axis, Label, Prose
from humaine.tables.labels import UNKNOWN, column_key, label_key

Code = Annotated[str, Field(pattern=r"^[A-Za-z0-9_-]{1,64}$")]
Places = Annotated[int, Field(ge=0)]


class Item(Settings):
    """What is ranked, and how it is shown: as a text, an image or a model's replies."""

    name: Label
    text: Prose | None = None
    image: str | None = None
    endpoint: Endpoint | None = None
    aliases: tuple[Label, ...] = ()


class Question(Settings):
    """An intake question. Its answer is the participant's group on `axis`."""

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
    """One study on Prolific, whose screeners fix its participants' groups."""

    groups: dict[Axis, Label] = Field(default_factory=dict)
    completion_code: Code | None = None


class Prolific(Settings):
    """How participants come from Prolific and go back."""

    required: bool = False
    completion_code: Code | None = None
    full_code: Code | None = None
    declined_code: Code | None = None
    completion_url: str = Field(
        "https://app.prolific.com/submissions/complete", pattern=r"^https?://[^\s?#]+$"
    )
    studies: dict[Code, Recruitment] = Field(default_factory=dict)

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
    """How a participant talks to the two models."""

    topics: tuple[Label, ...] = Field(("Anything you like",), min_length=1, max_length=50)
    min_turns: int = Field(3, ge=1)
    max_turns: int = Field(10, ge=1, le=100)
    reply_seconds: float = Field(180, gt=0, le=1800)
    concurrency: int = Field(32, ge=1, le=1000)


class Monitor(Settings):
    """What makes a message low-effort or pasted, and how many are forgiven."""

    warnings: int = Field(3, ge=0, le=100)
    min_words: int = Field(3, ge=0)
    allow_paste: bool = False
    judge: Endpoint | None = None
    judge_seconds: float = Field(10, gt=0, le=120)


class Limits(Settings):
    """What one request, one participant and the whole study may use."""

    participants: Places | None = None
    assignment_minutes: float = Field(30, gt=0, le=100_000)
    message_characters: int = Field(4000, ge=10, le=10_000)
    participant_requests_per_minute: int = Field(300, ge=1)
    address_requests_per_minute: int = Field(1200, ge=1)
    api_requests_per_minute: int = Field(120_000, ge=1)
    llm_calls_per_participant: int = Field(100, ge=1)
    llm_calls_per_study: int = Field(50_000, ge=1, le=10**9)
    failed_turns: int = Field(6, ge=1)


class Report(Settings):
    """The fit that is kept up to date while the study runs."""

    public: bool = False
    refit_seconds: float = Field(60, ge=0)
    spec: str | None = None


class Study(Settings):
    """Everything about a study but its keys."""

    version: Literal[1] = 1
    title: Label
    mode: Literal["stimuli", "conversation", "api"] = "stimuli"
    consent: Prose | None = None
    instructions: Prose | None = None
    comparisons: int = Field(5, ge=1, le=1000)
    database: str = "study.db"
    dimensions: dict[Label, Prose] = Field(
        {"overall": "Which do you prefer?"}, min_length=1, max_length=20
    )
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
