"""What is wrong with a request: exactly for a program, and in plain words for a person."""

from collections.abc import Mapping, Sequence
from typing import Any

Problem = Mapping[str, Any]  # as Pydantic reports it

NO_SUCH_PAGE = "There is no page at this address. Please open the study's link again."
UNREADABLE = "Your answer did not reach us in full. Please reload the page, and try again."


def exactly(problems: Sequence[Problem]) -> str:
    def describe(problem: Problem) -> str:
        where = ".".join(map(str, problem["loc"][1:] or problem["loc"]))
        return f"{ascii(where)[1:-1][:100]}: {_message(problem)}"

    return "; ".join(map(describe, problems[:5])) + "."


def plainly(problem: Problem) -> str:
    place = problem["loc"][0]
    field = problem["loc"][-1]
    if place != "body":
        return NO_SUCH_PAGE
    match problem["type"]:
        case "missing" | "string_too_short" if field == "name":
            return "Please give a name."
        case "string_too_long":
            return f"Please keep the {field} to {problem['ctx']['max_length']:,} characters."
        case "value_error":
            return f"The {field} {_message(problem)}."
    return UNREADABLE


def _message(problem: Problem) -> str:
    return problem["msg"].removeprefix("Value error, ")
