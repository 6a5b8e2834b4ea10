"""Why a request is not met. Participants may read these messages, so they name no item."""

from humaine.errors import InputError


class Refusal(InputError):
    """A request that the study turns down, with the HTTP status that says so."""

    def __init__(self, status: int, message: str) -> None:
        super().__init__(message)
        self.status = status


class Full(Refusal):
    """The study, or the rater's group, has all the raters that it needs."""

    def __init__(self) -> None:
        super().__init__(409, "The study has all the participants that it needs from this group.")


class SentBack(Refusal):
    """Someone is not enrolled, because the study is `full` or because they `declined`."""

    def __init__(self, reason: str) -> None:
        super().__init__(409, "You cannot take part in the study by this link.")
        self.reason = reason


class Paused(Refusal):
    """Fewer than two items are in play."""

    def __init__(self) -> None:
        super().__init__(409, "The study is paused. Please try again in a few minutes.")


class Unavailable(Refusal):
    """A fault that will pass. Sending the same request again is safe."""

    def __init__(self) -> None:
        super().__init__(503, "The study is briefly unavailable. Please try again in a moment.")
