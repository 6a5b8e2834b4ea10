"""What a service's error means, in the shapes that providers send."""

import re
import time
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import Any

from humaine.llm.replies import Cause, NoAnswer, Status

LONGEST_WAIT = 120  # Seconds between attempts. A service that asks for more is not tried again.
REMEDIES = {
    "key": " Check the key.",
    "quota": " Add credit to the account, or raise its quota.",
    "rate_limit": " Wait, or lower the concurrency.",
    "timeout": " Raise the timeout, or lower the concurrency.",
    "connection": " Check the address, and that the service is up.",
    "request": " Check the address, the model's name and its settings.",
}

_OVERFLOW = re.compile(
    r"context.(length|size|window)|prompt is too long|maximum number of tokens", re.IGNORECASE
)
# More than a whole minute's allowance, so that waiting would not help, though OpenAI sends 429.
_TOO_LARGE = re.compile("request too large", re.IGNORECASE)
_FILTERED = re.compile("content_filter|content_policy|invalid_prompt|data_inspection_failed")
# DeepSeek and Alibaba, whose moderation can come under the code of any bad request.
_MODERATED = re.compile("content exists risk|may contain inappropriate content", re.IGNORECASE)
_NO_QUOTA = re.compile("insufficient.(quota|credit|balance)|credit balance|billing_", re.IGNORECASE)
_BAD_KEY = re.compile("api.key", re.IGNORECASE)


class Fault(NoAnswer):
    """An attempt that went wrong.

    Attributes
    ----------
    said
        The whole of the service's message, where it blames the request.
    """

    def __init__(
        self, status: Status, detail: str, cause: Cause = "", said: str = "", wait: float = 0
    ) -> None:
        super().__init__(status, detail, cause, wait)
        self.said = said

    @property
    def passing(self) -> bool:
        """Whether another attempt may do better."""
        causes = ("rate_limit", "timeout", "connection", "service")
        return self.cause in causes and self.wait <= LONGEST_WAIT


def classified(
    body: object, http: int | None, headers: Mapping[str, str], hide: Callable[[str], str]
) -> Fault:
    """The fault in an error body. One inside a 200, without `http`, has its own code as status."""
    error = _unwrapped(body)
    metadata = error["metadata"] if isinstance(error.get("metadata"), dict) else {}
    code = f"{error.get('code')} {error.get('type')} {metadata.get('error_type')}"
    http = http or (int(own) if (own := str(error.get("code"))).isdecimal() else None)
    if http == 401:  # The service's own message may quote part of the key.
        return Fault("failed", "HTTP 401: the key is missing or was not accepted", "key")
    said = str(error.get("message") or error)
    reasons = metadata.get("reasons")
    if isinstance(reasons, list):  # Not `flagged_input`, which is a person's own words.
        said = f"flagged for {', '.join(map(str, reasons))}"
    elif metadata.get("raw"):  # A router's own message is only "Provider returned error".
        said += f": {metadata['raw']}"
    said = " ".join(hide(said).split())
    detail = (f"HTTP {http}: " if http else "") + said[:300].rstrip(".")
    if isinstance(reasons, list) or _FILTERED.search(code) or _MODERATED.search(said):
        return Fault("refused", detail, "filter")
    if "json_validate_failed" in code:
        return _unusable_json(str(error.get("failed_generation") or ""), said)
    return _failure(http, code, said, detail, _retry_after(headers))


def _unusable_json(written: str, said: str) -> Fault:
    """Groq checks the JSON itself, and answers 400 where others send what the model wrote."""
    written = written.strip()
    broken_off = written.count("{") > written.count("}")
    if broken_off or not written or "max completion tokens" in f"{written} {said}":
        return Fault("cut_off", "the reply reached max_tokens before its JSON was whole")
    return Fault("invalid", "the service found that the reply does not fit the schema")


def _failure(http: int | None, code: str, said: str, detail: str, wait: float) -> Fault:
    if http == 402 or _NO_QUOTA.search(f"{code} {said}"):
        return Fault("failed", f"no quota or credit is left: {detail}", "quota")
    overflows = http != 429 and _OVERFLOW.search(f"{code} {said}")
    if http == 413 or overflows or _TOO_LARGE.search(said):
        return Fault("too_long", detail, said=said)
    if wait > LONGEST_WAIT:
        detail += f"; the service asks for a wait of {wait:,.0f} s"
    if http == 429:
        return Fault("failed", f"rate limit: {detail}", "rate_limit", wait=wait)
    if http is None or http in (408, 409) or http >= 500:
        return Fault("failed", detail, "service", wait=wait)
    return Fault("failed", detail, "key" if _BAD_KEY.search(said) else "request", said)


def _unwrapped(body: object) -> Mapping[str, Any]:
    """Gemini puts its error in a list, and some servers give only a sentence."""
    if isinstance(body, list) and body:
        return _unwrapped(body[0])
    if isinstance(body, dict):
        return _unwrapped(body["error"]) if body.get("error") else body
    return {"message": body or "no reason was given"}


def _retry_after(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return float(headers["retry-after-ms"]) / 1000
    with suppress(KeyError, ValueError):
        return float(headers["retry-after"])
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0
