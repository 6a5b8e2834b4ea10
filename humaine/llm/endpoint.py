"""Where a model is served, and how to call it."""

import os
import re
from typing import Literal
from urllib.parse import urlsplit

from pydantic import ConfigDict, Field, JsonValue, field_validator

from humaine.errors import InputError
from humaine.spec.base import Settings


class Endpoint(Settings):
    """A model at an OpenAI-compatible endpoint.

    Attributes
    ----------
    base_url
        The address before ``/chat/completions``. There is no default. Azure's may end in
        ``?api-version=...``.
    model
        The model's name at that address.
    api_key_env
        Name of the environment variable that holds the key. Without it no key is read.
    system
        A system message to put before each conversation.
    temperature
        Left to the service unless given: some models refuse the parameter.
    max_tokens
        The longest reply, thinking included. Unless it is given, a streamed reply may have 4,096
        tokens, and one of OpenAI's reasoning models 16,384. A limit that the service refuses as
        too large is lowered.
    token_parameter
        The name under which that limit is first sent. A service may ask for the other.
    timeout
        Seconds that one attempt may take. In a stream, seconds of silence.
    retries
        Further attempts after a timeout, a rate limit or a server error. There are none if the
        quota is spent, or if the service asks for a wait of over two minutes.
    json_mode
        How JSON is asked for: by ``schema``, as any ``object``, or by the prompt alone (``off``).
        If the service refuses one, the next is tried. Answers are checked against the schema in
        every case.
    send_seed
        False never sends ``seed``. Otherwise it is sent until the service refuses it.
    untagged_thinking
        Whether replies open with thinking that no ``<think>`` announces, as under the templates of
        DeepSeek-R1 and QwQ. Unless it is given, it is learnt from the model's replies.
    extra
        Further fields of the request, such as ``reasoning_effort``. Text in it that could be a key
        is hidden in records and messages.
    """

    # A key pasted into the wrong setting must not come back in the error.
    model_config = ConfigDict(hide_input_in_errors=True)

    base_url: str
    model: str = Field(min_length=1)
    api_key_env: str | None = None
    system: str | None = None
    temperature: float | None = Field(None, ge=0, le=2)
    max_tokens: int = Field(1024, ge=1)
    token_parameter: Literal["max_tokens", "max_completion_tokens"] = "max_tokens"
    timeout: float = Field(120, gt=0)
    retries: int = Field(3, ge=0, le=20)
    json_mode: Literal["schema", "object", "off"] = "schema"
    send_seed: bool = True
    untagged_thinking: bool | None = None
    extra: dict[str, JsonValue] = Field(default_factory=dict, repr=False)

    @field_validator("base_url")
    @classmethod
    def _plain_address(cls, url: str) -> str:
        parts = urlsplit(url.strip())
        if parts.scheme not in ("http", "https") or not parts.hostname or parts.port == 0:
            raise ValueError("give an address that starts with http:// or https://")
        if "@" in parts.netloc or not re.fullmatch(r"(api-version=[\w.-]{1,40})?", parts.query):
            raise ValueError("give the address alone, and any key through api_key_env")
        path = parts.path.rstrip("/").removesuffix("/chat/completions")
        return parts._replace(path=path).geturl()

    @field_validator("api_key_env")
    @classmethod
    def _a_name(cls, name: str | None) -> str | None:
        if name is not None and not re.fullmatch("[A-Z_][A-Z0-9_]*", name):
            raise ValueError("give the name of an environment variable, in capitals, not the key")
        return name

    def api_key(self) -> str | None:
        """The key, read from the environment, or None if the endpoint takes none."""
        if self.api_key_env is None:
            return None
        key = os.environ.get(self.api_key_env, "").strip()
        if not key:
            raise InputError(f"Set the environment variable {self.api_key_env} to the API key.")
        if not (key.isascii() and key.isprintable()):
            raise InputError(f"{self.api_key_env} holds characters that no API key has.")
        return key
